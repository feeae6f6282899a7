package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Metadata is a column that describes where a record came from.
type Metadata uint8

// The metadata columns. Those from Path to Modified are the ones that Flink has for files.
const (
	Path Metadata = iota
	Name
	Size
	Modified
	File
	Line
	RecordText
)

var metadataFields = [...]column.Field{
	Path:     {Name: "file.path", Type: column.Type{Kind: column.String}},
	Name:     {Name: "file.name", Type: column.Type{Kind: column.String}},
	Size:     {Name: "file.size", Type: column.Type{Kind: column.BigInt}},
	Modified: {Name: "file.modification-time", Type: column.Type{Kind: column.TimestampLTZ, Precision: 3}},
	File:     {Name: "_file", Type: column.Type{Kind: column.String}},
	Line:     {Name: "_line", Type: column.Type{Kind: column.BigInt}},

	RecordText: {Name: "_raw", Type: column.Type{Kind: column.String}},
}

// String returns the column's metadata key, or the name of its hidden column.
func (m Metadata) String() string { return metadataFields[m].Name }

// PartitionKey is a column whose value is in the name of a folder, as in dt=2026-03-01.
type PartitionKey struct {
	column.Field
	// At is its index among the table's columns. If that is past the end, it comes last.
	At int
}

// Layout is the columns of a table of records: the decoded columns and partition keys, and then the metadata.
type Layout struct {
	codec   *Codec
	columns []layoutColumn
	hidden  int
}

// layoutColumn is a column, and where its values come from.
type layoutColumn struct {
	column.Field
	from  columnSource
	index int // among the decoded columns, the partition keys or the metadata
}

type columnSource uint8

const (
	fromRecord columnSource = iota
	fromKey
	fromMetadata
)

// Layout returns the table's columns, with the given hidden ones, if its format can read them. keys must be sorted by At.
func (c *Codec) Layout(keys []PartitionKey, hidden ...Metadata) (*Layout, error) {
	c, err := c.override(keys)
	if err != nil {
		return nil, err
	}
	c.addRest()
	c.req.InferenceCache.Keys = xslices.Map(keys, func(k PartitionKey) string { return k.Name })
	l := &Layout{codec: c}
	if _, err := l.Project(nil); err != nil {
		return nil, err
	}
	for i, f := range c.req.Columns {
		l.columns = append(l.columns, layoutColumn{f, fromRecord, i})
	}
	for i, k := range keys {
		// If records have a column with the key's name, the folder's value wins.
		if same := l.find(k.Name); same >= 0 {
			l.columns[same] = layoutColumn{k.Field, fromKey, i}
		} else {
			l.columns = slices.Insert(l.columns, min(k.At, len(l.columns)), layoutColumn{k.Field, fromKey, i})
		}
	}
	for _, m := range c.req.Metadata {
		l.add(m.Name, Metadata(slices.IndexFunc(metadataFields[:], func(f column.Field) bool { return f.Name == m.Key })))
	}
	l.addHidden()
	for _, metadata := range hidden {
		if l.find(metadata.String()) < 0 && (metadata != RecordText || c.Format.Container == nil) {
			l.add(metadata.String(), metadata)
			l.hidden++
		}
	}
	return l, nil
}

// addHidden adds the format's own hidden columns to a table that declares none.
func (l *Layout) addHidden() {
	c := l.codec
	if c.Format.Hidden == nil || c.declared {
		return
	}
	for _, f := range c.Format.Hidden(c.Values) {
		if l.find(f.Name) < 0 {
			l.columns = append(l.columns, layoutColumn{f, fromRecord, len(c.req.Columns)})
			c.req.Columns = append(c.req.Columns, f)
			l.hidden++
		}
	}
}

func (l *Layout) find(name string) int {
	return slices.IndexFunc(l.columns, func(c layoutColumn) bool { return strings.EqualFold(c.Name, name) })
}

func (l *Layout) add(name string, metadata Metadata) {
	l.columns = append(l.columns, layoutColumn{column.Field{Name: name, Type: metadataFields[metadata].Type}, fromMetadata, int(metadata)})
}

// Describe returns what the planner knows of the table.
func (l *Layout) Describe(label string, finite bool) engine.TableInfo {
	info := engine.TableInfo{Label: label, Hidden: l.hidden, Finite: finite, Updating: l.codec.Format.Updating, Guess: l.codec.standing()}
	info.Columns = xslices.Map(l.columns, func(c layoutColumn) column.Field { return c.Field })
	if unchanged := l.codec.Format.Unchanged; unchanged != nil {
		own := xslices.Filter(l.columns, func(c layoutColumn) bool { return c.from != fromMetadata })
		info.Partial = &engine.PartialRows{Columns: len(own), Unchanged: unchanged}
	}
	return info
}

// override returns the codec with the types that the user gave.
func (c *Codec) override(keys []PartitionKey) (*Codec, error) {
	o := *c
	o.req.Columns, o.inferred = slices.Clone(c.req.Columns), slices.Clone(c.inferred)
	o.cacheInference(keys)
	for _, given := range c.req.Types {
		i := fieldname.Find(o.req.Columns, given.Name)
		switch {
		case i >= 0:
			o.req.Columns[i].Type = given.Type
			if i < len(o.inferred) {
				o.inferred[i] = false
			}
		case slices.ContainsFunc(keys, func(k PartitionKey) bool { return strings.EqualFold(k.Name, given.Name) }):
		case c.Format.Sparse:
			c.notify(fmt.Sprintf("types adds the column %s, which no record of the sample has", column.QuoteName(given.Name)))
			o.req.Columns = append(o.req.Columns, given)
		default:
			return nil, fmt.Errorf("%s: types names %s, but the columns are %s", c.label, column.QuoteName(given.Name), namesOf(c.req.Columns))
		}
	}
	return &o, nil
}

func namesOf(columns []column.Field) string {
	return xslices.Join(columns, ", ", func(c column.Field) string { return column.QuoteName(c.Name) })
}
