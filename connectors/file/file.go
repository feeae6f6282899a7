// Package file reads and writes files and folders, and reads standard input and other pipes.
//
// This package declares the connectors, and has the source of files that do not grow. Beside it, package store lists and
// opens files, scan cuts them into the parts of a range, tail follows them as they grow and rotate, and parts writes them.
package file

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/pipe"
	"github.com/streamsql/streamsql/connectors/file/tail"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

var pathOption = option.Text(option.Spec{Name: "path", Required: true, Doc: "A file, a folder or a glob, which may be local or in `s3://`; or an `https://` URL."})

func readOptions() []option.Spec {
	format := records.FormatOption("Inferred unless given. For writing, the default follows the file's extension.")
	return []option.Spec{pathOption.Spec, format.Spec}
}

func fileOptions() []option.Spec {
	return append(append(readOptions(), monitorInterval.Spec), writeOptions()...)
}

// Connectors declares the filesystem connector with file(), and the stdin connector with
// stdin(). They come together because both can name the same pipe.
func Connectors() (files, stdin connectors.Connector) {
	p, written := &pipes{}, &sync.Map{}
	files = connectors.Connector{
		Name: "filesystem", Function: "file", Positional: []string{pathOption.Name}, Options: fileOptions(),
		Identity: connectors.Identity{pathOption.Name: connectors.FilePath}, Sink: connectors.Staging,
		Metadata:    []string{records.Path.String(), records.Name.String(), records.Size.String(), records.Modified.String()},
		Partitioned: true,
		New: func(req connectors.Request) (connectors.Table, error) {
			t, err := newTable(req, fileOptions())
			return connectors.Table{
				Reader: func() (engine.Table, error) { return t.reader(p) },
				Writer: func() (connectors.Writer, error) { return t.writer(written) },
			}, err
		},
	}
	stdin = connectors.Connector{
		Name: "stdin", Function: "stdin", Options: stdinOptions(),
		New: func(req connectors.Request) (connectors.Table, error) { return newStdin(req, p) },
	}
	return files, stdin
}

// table is a path with a format.
type table struct {
	req   connectors.Request
	at    store.Location
	codec *records.Codec
	// guessed is set if nothing named the format, which will do for reading lines but not for writing.
	guessed bool
}

func newTable(req connectors.Request, specs []option.Spec) (*table, error) {
	given, _ := pathOption.Find(req.Options)
	at, err := store.Locate(req.Env, given)
	if err != nil {
		return nil, err
	}
	if len(req.PartitionedBy) > 0 && len(req.PartitionedBy) == len(req.Columns) {
		return nil, errors.New("PARTITIONED BY names every column, which leaves none for the files")
	}
	t := &table{req: req, at: at}
	var usual string
	if format, named := records.FormatOption("").Find(req.Options); strings.EqualFold(format.Value, records.Raw) {
		at.AllowPages()
	} else if !named {
		if usual, err = usualFormat(at, req); err != nil {
			return nil, err
		}
		t.guessed = usual == ""
	}
	t.codec, err = records.Bind(withoutKeys(req), specs, usual)
	if err == nil && monitorInterval.In(t.codec.Values) && monitorInterval.Of(t.codec.Values) == 0 {
		err = monitorInterval.Errorf(t.codec.Values, "must be longer than zero")
	}
	return t, err
}

// usualFormat goes by the path's extension, or else by that of every file there. It may find none.
func usualFormat(at store.Location, req connectors.Request) (string, error) {
	if name := at.Format(); name != "" {
		return name, nil
	}
	if err := records.CheckName(at.Abs); err != nil {
		return "", at.Errorf("%w", err)
	}
	var usual string
	files, _ := at.List() // a path that cannot be listed may yet be written, and reading it reports the error
	for i, f := range files {
		name := cmp.Or(f.Format(), store.Location{Abs: tail.WithoutStamp(f.Abs)}.Format())
		if i > 0 && cmp.Or(name, records.Raw) != cmp.Or(usual, records.Raw) {
			return "", at.Errorf("its files differ in format, as %s and %s do; choose some with a glob, or give %s",
				files[0].Shown, f.Shown, records.Example(req, "format", cmp.Or(usual, name)))
		}
		usual = name
	}
	return usual, nil
}

func (t *table) reader(p *pipes) (engine.Table, error) {
	switch {
	case monitorInterval.In(t.codec.Values):
		return t.tail()
	case t.at.Abs == stdinLocation.Abs:
		return stdinTable(t.req, t.codec, p)
	case t.piped():
		return p.table(t.req.Context, t.at, t.codec, func() (io.ReadCloser, error) { return pipe.Open(t.at.Abs) })
	}
	s, err := t.infer(sampleOf(t.at, t.at.List), t.at.List)
	return &finiteTable{s, t.at, t.at.List, t.at.Present}, err
}

func (t *table) piped() bool {
	info, err := os.Stat(t.at.Abs)
	return err == nil && !t.at.Remote() && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0
}

// schema is the columns of some files, with those that their folders give.
type schema struct {
	layout *records.Layout
	keys   keys
	// columnar is as in engine.TableInfo.
	columnar bool
}

// infer infers whatever was not declared. list is nil if there are no folders to take keys from.
func (t *table) infer(sample records.Sample, list lister) (s schema, err error) {
	codec, err := t.codec.Infer(sample)
	if err == nil && list != nil {
		s.keys, err = t.keys(codec, list)
	}
	if err == nil {
		s.columnar = codec.Format.Container != nil && codec.Format.Container.Prunes
		s.layout, err = codec.Layout(s.keys.columns, records.File, records.Line, records.RecordText)
	}
	return s, err
}

// keys lists no files for a declared table, since they may be written before it is read.
func (t *table) keys(inferred *records.Codec, list lister) (keys, error) {
	if t.req.Table != "" {
		return declaredKeys(t.req), nil
	}
	if recalled, ok := inferred.RecalledKeys(); ok {
		k := keys{zone: t.req.Zone}
		for _, f := range recalled {
			k.add(t.req, f)
		}
		return k, nil
	}
	files, err := list()
	return inferKeys(t.req, files), err
}
