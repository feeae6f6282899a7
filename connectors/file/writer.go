package file

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/parts"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

var (
	overwrite   = option.Bool(option.Spec{Name: "overwrite", Default: "false", Doc: "Whether a result may replace what is at the path."})
	partitionBy = option.Text(option.Spec{
		Name: "partition_by", Doc: "For `COPY`: the columns whose values name partition folders, separated by commas.",
	})
	rollSize = option.Size(option.Spec{
		Name: "sink.rolling-policy.file-size", Aliases: []string{"roll_size"}, Default: "128MiB",
		Doc: "Starts a new part after the batch that brings a part to this size.",
	})
	rollAge = option.Duration(option.Spec{
		Name: "sink.rolling-policy.rollover-interval", Aliases: []string{"roll_interval"}, Default: "1m",
		Doc: "In an endless query, starts new parts when the oldest open part reaches this age.",
	})
	rollIdle = option.Duration(option.Spec{
		Name: "sink.rolling-policy.inactivity-interval", Doc: "In an endless query, completes a part that has had no row for this long.",
	})
	rollCheck = option.Duration(option.Spec{
		Name: "sink.rolling-policy.check-interval", Doc: "How often to check the age and the inactivity of parts. The default is after each batch.",
	})
)

func rollingOptions() []option.Spec {
	return []option.Spec{rollSize.Spec, rollAge.Spec, rollIdle.Spec, rollCheck.Spec}
}

func writeOptions() []option.Spec {
	return append([]option.Spec{overwrite.Spec, format.Compression.Spec, partitionBy.Spec}, rollingOptions()...)
}

// writer takes the set of single files that are being written, by path.
func (t *table) writer(written *sync.Map) (connectors.Writer, error) {
	if bucket, _, _ := t.at.Bucket(); t.at.Remote() && bucket == nil {
		return connectors.Writer{}, t.at.Errorf("a URL can only be read; write to s3://, or post rows to it with the http connector")
	}
	if strings.ContainsAny(t.at.Written, "*?") {
		return connectors.Writer{}, t.at.Errorf("a glob cannot be written to; name one file or folder")
	}
	if err := records.CheckName(t.at.Abs); err != nil {
		return connectors.Writer{}, t.at.Errorf("%w", err)
	}
	if t.guessed {
		return connectors.Writer{}, t.at.Errorf("the name does not tell which format to write; give one, as in %s", records.Example(t.req, "format", "csv"))
	}
	t, err := t.forWriting()
	if err != nil {
		return connectors.Writer{}, err
	}
	c, err := t.sinkConfig()
	if err != nil {
		return connectors.Writer{}, err
	}
	open := func(w connectors.Write) (engine.Sink, error) { return t.open(c, w, written) }
	f := t.codec.Format
	variants := f.Container == nil || f.Container.TakesVariants
	return connectors.Writer{Label: t.at.Shown, TakesRemovals: f.Updating, TakesVariants: variants, TakesRest: f.Sparse, Open: open}, nil
}

// forWriting returns the table with what reading would find for itself: its partitions, and a TSV file's delimiter.
func (t *table) forWriting() (_ *table, err error) {
	req := t.req
	if partitionBy.In(t.codec.Values) {
		if req.PartitionedBy, err = t.partitionColumns(); err != nil {
			return nil, err
		}
	}
	delimiter := option.Spec{Name: "csv.field-delimiter", Aliases: []string{"delimiter"}}
	_, given := delimiter.Find(req.Options)
	if !given && t.codec.Format.Name == t.at.Format() && strings.EqualFold(filepath.Ext(records.Uncompressed(t.at.Abs)), ".tsv") {
		req.Options = append(slices.Clip(req.Options), option.Given{Name: delimiter.Name, Value: "\t"})
	}
	return newTable(req, fileOptions())
}

func (t *table) partitionColumns() (indexes []int, err error) {
	values := t.codec.Values
	if t.req.Table != "" {
		return nil, partitionBy.Errorf(values, "is for COPY; declare the table PARTITIONED BY those columns")
	}
	for name := range strings.SplitSeq(partitionBy.Of(values), ",") {
		i := slices.IndexFunc(t.req.Columns, func(c column.Field) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
		if i < 0 || slices.Contains(indexes, i) {
			return nil, partitionBy.Errorf(values, "must name columns of the result, each once")
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// sinkConfig says how to write, and leaves where to open.
func (t *table) sinkConfig() (c parts.Config, err error) {
	f, values := t.codec.Format, t.codec.Values
	c = parts.Config{
		Disk: t.req.Disk, Folder: t.at.Abs, Shown: t.at.Shown, Extension: ".json",
		HowToOverwrite: records.Example(t.req, overwrite.Name, "true"),
		Rolling:        parts.Rolling{Size: rollSize.Of(values), Age: rollAge.Of(values), Idle: rollIdle.Of(values), Check: rollCheck.Of(values)},
	}
	if c.Encoding, err = t.codec.FileEncoding(); err != nil {
		return c, err
	}
	if !f.Sparse {
		c.Shape = fmt.Sprintf("%q %q", withoutKeys(t.req).Columns, c.Encoding.Header)
	}
	for i, field := range t.req.Columns {
		if f.Container != nil && field.Type.HoldsVariant() { // it is named as its sample's type, but encoded in another way
			c.Shape += fmt.Sprint(" variant ", i)
		}
	}
	suffix, err := t.codec.CompressionSuffix(t.at.Abs)
	if err == nil {
		c.Encoding, err = records.Compressed(c.Encoding, suffix)
	}
	if err != nil {
		return c, t.at.Errorf("%w", err)
	}
	if len(f.Extensions) > 0 {
		c.Extension = f.Extensions[0]
	}
	c.Format, c.Extension = f.Name+suffix, c.Extension+suffix
	if keys := t.req.PartitionedBy; len(keys) > 0 {
		c.Partitioning = &parts.Partitioning{Columns: keys, Zone: t.req.Zone}
		for _, i := range keys {
			if key := t.req.Columns[i]; len(key.Type.Fields) > 0 {
				return c, t.at.Errorf("column %s: a folder's name cannot hold %s; partition by one of its values", column.QuoteName(key.Name), key.Type)
			}
			c.Partitioning.Names = append(c.Partitioning.Names, t.req.Columns[i].Name)
		}
	}
	return c, nil
}

func (t *table) open(c parts.Config, w connectors.Write, written *sync.Map) (engine.Sink, error) {
	c.Write = w
	c.Overwrite = w.Overwrite || overwrite.Of(t.codec.Values)
	if t.at.Remote() {
		return t.openBucket(c, written)
	}
	info, err := os.Stat(t.at.Abs)
	exists, partitioned := err == nil, c.Partitioning != nil
	switch {
	case exists && info.IsDir(), !exists && (partitioned || filepath.Ext(t.at.Abs) == "" || strings.HasSuffix(t.at.Written, "/")):
		return openParts(c)
	case partitioned:
		return nil, t.at.Errorf("is a file, but partitions need a folder")
	case t.rolls():
		return nil, t.errCannotRoll()
	case exists && !info.Mode().IsRegular():
		return nil, t.at.Errorf("is neither a file nor a folder; to print a result, run its SELECT")
	}
	path := t.at.Abs
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved // what is replaced is the file, not the link to it
	}
	c.Folder, c.File = filepath.Dir(path), filepath.Base(path)
	return t.openFile(c, path, written)
}

func (t *table) rolls() bool {
	return slices.ContainsFunc(rollingOptions(), func(s option.Spec) bool { _, given := s.Find(t.req.Options); return given })
}

func (t *table) errCannotRoll() error {
	return t.at.Errorf("one file cannot roll; name a folder, with no extension")
}

// openFile opens the sink of one file, unless another has it.
func (t *table) openFile(c parts.Config, path string, written *sync.Map) (engine.Sink, error) {
	if _, taken := written.LoadOrStore(path, true); taken {
		return nil, t.at.Errorf("another INSERT or COPY is writing this file; join the two with UNION ALL, or write to a folder")
	}
	c.Release = func() { written.Delete(path) }
	sink, err := openParts(c)
	if err != nil {
		c.Release()
	}
	return sink, err
}

func openParts(c parts.Config) (engine.Sink, error) {
	sink, err := parts.Open(c)
	if err != nil {
		return nil, err
	}
	return sink, nil
}
