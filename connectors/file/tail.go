package file

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/tail"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

var (
	start = option.Enum(option.Spec{
		Name: "start", Default: "beginning", Doc: "Where to begin reading the files that already exist when the query starts.",
	}, "beginning", "end")
	monitorInterval = option.Duration(option.Spec{
		Name: "source.monitor-interval", Doc: "Follows the files as `tail()` does, checking for new data this often. The table is then endless.",
	})
)

// samplePeriod is how often inference looks for a first line.
const samplePeriod = 50 * time.Millisecond

func tailOptions() []option.Spec {
	return slices.Concat(readOptions(), []option.Spec{start.Spec})
}

// Tail declares tail().
func Tail() connectors.Connector {
	return connectors.Connector{
		Function: "tail", Positional: []string{pathOption.Name}, Options: tailOptions(),
		Identity: connectors.Identity{pathOption.Name: connectors.FilePath},
		Declared: []option.Given{{Name: "connector", Value: "filesystem"}, {Name: monitorInterval.Name, Value: "250ms"}},
		New: func(req connectors.Request) (connectors.Table, error) {
			t, err := newTable(req, tailOptions())
			if err != nil {
				return connectors.Table{}, err
			}
			return connectors.Table{Reader: t.tail}, nil
		},
	}
}

// tailTable is the endless table of the files that are, and will be, at a location.
type tailTable struct {
	*table
	schema schema
}

func (t *table) tail() (engine.Table, error) {
	if t.piped() {
		return nil, t.at.Errorf("is a pipe, which is followed anyway; read it with file()")
	} else if bucket, _, _ := t.at.Bucket(); t.at.Remote() && bucket == nil {
		return nil, t.at.Errorf("a URL cannot be followed; read it with file(), or reload it with a table's 'refresh'")
	}
	s, err := t.infer(t.awaitedSample(), t.at.Present)
	return &tailTable{t, s}, err
}

// uploading reports whether a file's upload has yet to bring anything that can be read.
func (t *table) uploading(in *store.Input) bool {
	if in.Remote() { // it appears whole
		return false
	}
	f, err := in.Open()
	if err != nil {
		return false // the sample reports it
	}
	defer f.Close()
	if !records.IsCompressed(f.Head(records.StartBytes)) {
		return records.IncompleteContainer(f.SectionReader)
	}
	text, err := t.codec.Text(f)
	if err == nil {
		_, err = bufio.NewReader(text).ReadSlice('\n')
	}
	return records.IsTruncated(err)
}

// awaitedSample is that of the files, once they have a whole line or one is a whole container.
func (t *table) awaitedSample() records.Sample {
	now := sampleWithout(t.uploading, t.at, t.at.Present)
	sample := now
	sample.Finite, sample.Scan, sample.Grows = false, nil, t.mayWait()
	sample.Excerpts = func(codec *records.Codec) (windows []format.Excerpt, err error) {
		err = t.waitFor("a first line", func() (bool, error) {
			windows, err = now.Excerpts(codec)
			if !t.at.Remote() {
				windows = wholeLines(windows)
			}
			return len(windows) > 0, err
		})
		return windows, err
	}
	if t.codec.Format.Container != nil {
		sample.Columns = func(read func(format.File) ([]column.Field, error)) (all []column.Field, err error) {
			err = t.waitFor("a whole file", func() (bool, error) {
				all, err = now.Columns(read)
				return len(all) > 0, err
			})
			return all, err
		}
	}
	return sample
}

func (t *table) mayWait() bool { return !t.req.Once && t.req.ManualClock == nil }

// waitFor tries until it finds something, unless the query may not wait.
func (t *table) waitFor(what string, try func() (found bool, _ error)) error {
	period := samplePeriod
	if t.at.Remote() {
		period = prefixInterval
	}
	for waited := false; ; waited = true {
		if found, err := try(); found || err != nil || !t.mayWait() {
			return err
		} else if !waited {
			t.req.Notify("Waiting for " + what + " in " + t.at.Shown + ".")
		}
		if !outage.Sleep(t.req.Context, period) {
			return context.Cause(t.req.Context)
		}
	}
}

// wholeLines leaves out what is half written.
func wholeLines(windows []format.Excerpt) []format.Excerpt {
	for i, w := range windows {
		if end := bytes.LastIndexByte(w.Data, '\n') + 1; !tail.IsJSONObject(w.Data[end:]) {
			windows[i].Data, windows[i].AtEnd = w.Data[:end], false
		}
	}
	return slices.DeleteFunc(windows, func(w format.Excerpt) bool { return len(w.Data) == 0 })
}

func (t *tailTable) Describe() engine.TableInfo { return t.schema.layout.Describe(t.at.Shown, false) }

func (t *tailTable) Open(columns []int) (engine.Source, error) {
	projection, err := t.schema.layout.Project(columns)
	if err != nil {
		return nil, err
	}
	interval, fromEnd := monitorInterval.Of(t.codec.Values), start.Of(t.codec.Values) == "end"
	if t.at.Remote() {
		objects := (&finiteTable{schema: t.schema, at: t.at}).newSource(projection)
		return newPrefixTail(objects, t.req.Env, cmp.Or(interval, prefixInterval), fromEnd), nil
	}
	return tail.NewSource(tail.Config{
		Env: t.req.Env, At: t.at, KeysOf: t.schema.keys.of,
		Interval: interval, FromEnd: fromEnd,
	}, projection), nil
}
