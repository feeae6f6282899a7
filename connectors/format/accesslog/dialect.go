package accesslog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

// dialect is one kind of line: how it is cut into values, and the columns that those give.
type dialect struct {
	// what names it in messages.
	what    string
	escapes escapes
	// values counts those of a line. If fewest is set, cut may be asked for only so many.
	values, fewest int
	cut            func(line string, values []string) error
	columns        []valueColumn
}

// valueColumn is a part of the value at an index.
type valueColumn struct {
	part
	value int
}

func dialectOf(what string, t *template) *dialect {
	d := &dialect{what: what, escapes: t.escapes, cut: func(line string, values []string) error {
		_, err := t.match(line, values)
		return err
	}}
	for _, f := range t.fields {
		d.add(f.variable)
	}
	return d
}

// add appends a value, and returns its index. If a name repeats, its first column counts.
func (d *dialect) add(v variable) int {
	for _, p := range v.parts {
		p.Name = cmp.Or(p.Name, v.name)
		if !slices.ContainsFunc(d.columns, func(c valueColumn) bool { return c.Name == p.Name }) {
			d.columns = append(d.columns, valueColumn{p, d.values})
		}
	}
	d.values++
	return d.values - 1
}

// fields returns the columns that are hidden, or those that are not.
func (d *dialect) fields(hidden bool) (fields []column.Field) {
	for _, c := range d.columns {
		if c.hidden == hidden {
			fields = append(fields, c.Field)
		}
	}
	return fields
}

func (d *dialect) names() string {
	return xslices.Join(d.fields(false), ", ", func(c column.Field) string { return c.Name })
}

func (d *dialect) recognize(sample format.Sample) bool {
	values := make([]string, d.values)
	return sample.Mostly(func(line string) bool { return d.cut(line, values) == nil })
}

func (d *dialect) open(s format.Schema) (format.Format, error) {
	all := xslices.Map(d.columns, func(c valueColumn) column.Field { return c.Field })
	sources := make([]valueColumn, len(s.Columns))
	for i, c := range s.Columns {
		at := fieldname.Find(all, c.Name)
		if at < 0 {
			return nil, fmt.Errorf("%s has no column %s; it has %s", d.what, column.QuoteName(c.Name), d.names())
		}
		if sources[i] = d.columns[at]; sources[i].reduce != nil && c.Type.Kind != column.String {
			sources[i].pick = sources[i].reduce
		}
	}
	s.Locale.Decimal = '.'
	needed := d.values
	if d.fewest > 0 && xslices.Every(s.Wanted, func(c int) bool { return sources[c].value < d.fewest }) {
		needed = d.fewest
	}
	newSplitter := func(arena *column.Arena) format.Splitter {
		values := make([]string, needed)
		return func(record string, cells []format.Cell) error {
			if err := d.cut(record, values); err != nil {
				return err
			}
			for _, c := range s.Wanted {
				source := &sources[c]
				value := values[source.value]
				if source.pick != nil {
					value = source.pick(value)
				}
				if value != "" && value != "-" {
					cells[c] = format.Cell{Text: d.escapes.undo(value, arena), Present: true}
				}
			}
			return nil
		}
	}
	return format.FieldFormat{Framing: format.Lines{}, Schema: s, NewSplitter: newSplitter}, s.CheckFlat(d.what)
}
