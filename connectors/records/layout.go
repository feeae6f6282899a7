package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Fact is something known of a record that the record does not hold.
type Fact uint8

// The facts. Those from Path to Modified are Flink's metadata of a file.
const (
	Path Fact = iota
	Name
	Size
	Modified
	File
	Line
)

var facts = [...]column.Field{
	Path:     {Name: "file.path", Type: column.Type{Kind: column.String}},
	Name:     {Name: "file.name", Type: column.Type{Kind: column.String}},
	Size:     {Name: "file.size", Type: column.Type{Kind: column.BigInt}},
	Modified: {Name: "file.modification-time", Type: column.Type{Kind: column.TimestampLTZ, Precision: 3}},
	File:     {Name: "_file", Type: column.Type{Kind: column.String}},
	Line:     {Name: "_line", Type: column.Type{Kind: column.BigInt}},
}

// String returns the fact's metadata key, or the name of its hidden column.
func (f Fact) String() string { return facts[f].Name }

// Layout is the columns of a table of records: those that its format decodes, then facts.
type Layout struct {
	codec  *Codec
	fields []column.Field
	facts  []Fact // of the last fields
	hidden int
}

// Layout returns the table's columns, with the given hidden ones, if its format can read them.
func (c *Codec) Layout(hidden ...Fact) (*Layout, error) {
	if len(c.req.Columns) == 0 {
		return nil, fmt.Errorf("reading %s needs its columns; declare them, as in %s", c.Format.Name, c.withColumns())
	}
	if _, err := c.Format.Open(c.schema(nil), c.Values); err != nil {
		return nil, err
	}
	l := &Layout{codec: c, fields: slices.Clone(c.req.Columns)}
	for _, m := range c.req.Metadata {
		l.add(m.Name, Fact(slices.IndexFunc(facts[:], func(f column.Field) bool { return f.Name == m.Key })))
	}
	for _, fact := range hidden {
		if !slices.ContainsFunc(l.fields, func(f column.Field) bool { return strings.EqualFold(f.Name, fact.String()) }) {
			l.add(fact.String(), fact)
			l.hidden++
		}
	}
	return l, nil
}

// withColumns shows a call that declares columns.
func (c *Codec) withColumns() string {
	return strings.TrimSuffix(c.req.Owner, "()") + "(..., columns => 'id BIGINT, name STRING')"
}

func (l *Layout) add(name string, fact Fact) {
	l.fields = append(l.fields, column.Field{Name: name, Type: facts[fact].Type})
	l.facts = append(l.facts, fact)
}

// Describe returns what the planner knows of the table.
func (l *Layout) Describe(label string, finite bool) engine.TableInfo {
	return engine.TableInfo{Label: label, Columns: l.fields, Hidden: l.hidden, Finite: finite, Updating: l.codec.Format.Updating}
}

// Projection reads some of a layout's columns. It is safe for concurrent use.
type Projection struct {
	format.Framing
	format format.Format
	facts  []Fact
	// order gives each column's index among the decoded ones, or for fact i, ^i.
	order []int
}

// Project returns the projection of the columns at the given indexes.
func (l *Layout) Project(columns []int) (*Projection, error) {
	p, physical := &Projection{}, len(l.codec.req.Columns)
	var wanted []int
	for _, i := range columns {
		if i >= physical {
			p.order = append(p.order, ^len(p.facts))
			p.facts = append(p.facts, l.facts[i-physical])
			continue
		}
		if !slices.Contains(wanted, i) {
			wanted = append(wanted, i)
		}
		p.order = append(p.order, slices.Index(wanted, i))
	}
	opened, err := l.codec.Format.Open(l.codec.schema(wanted), l.codec.Values)
	p.Framing, p.format = opened, opened
	return p, err
}

// NeedsLines reports whether a Run must have its Line.
func (p *Projection) NeedsLines() bool { return slices.Contains(p.facts, Line) }
