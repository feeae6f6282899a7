package typed

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// checkConversion returns an error if a stored type cannot be read as a declared one.
func checkConversion(from, to column.Type) error {
	switch a, b := from.Kind, to.Kind; {
	case a == column.Row && b == column.Row:
		for i, at := range match(to.Fields, from.Fields) {
			if at == Absent {
				continue
			}
			if err := checkConversion(from.Fields[at].Type, to.Fields[i].Type); err != nil {
				return format.InColumn(to.Fields[i].Name, err)
			}
		}
	case a == b:
		for i, f := range to.Fields {
			if err := checkConversion(from.Fields[i].Type, f.Type); err != nil {
				return err
			}
		}
	case a == column.Null, b == column.String, a == column.String && text.NewParser(to, time.UTC) != nil:
	case a.IsNumeric() && b.IsNumeric(), isDated(a) && b.IsTimestamp():
	default:
		return fmt.Errorf("the file holds %s, which cannot be read as %s; declare the column as the file has it, or as STRING", from, to)
	}
	return nil
}

func isDated(k column.Kind) bool { return k == column.Date || k.IsTimestamp() }

// sameRepresentation reports whether vectors of one flat type can be read as another without changing any value.
func sameRepresentation(from, to column.Type, zone *time.Location) bool {
	switch a, b := from.Kind, to.Kind; {
	case a.IsInteger() && b.IsInteger(), a.Layout() == column.Floats && b.Layout() == column.Floats:
		return a <= b
	case a.Layout() == column.Strings:
		return b == column.String || b == column.Bytes
	}
	return len(from.Fields) == 0 && sameScale(from, to, zone) && from.Precision <= to.Precision
}

// sameScale reports whether two types differ at most in their number of digits.
func sameScale(from, to column.Type, zone *time.Location) bool {
	inUTC := from.Kind.IsTimestamp() && to.Kind.IsTimestamp() && cmp.Or(zone, time.UTC) == time.UTC
	return inUTC || from.Kind == to.Kind && from.Scale == to.Scale
}

// converter returns src as another type, valid until the next call, and rejects the rows that do not fit.
type converter func(src *column.Vector, reject func(row int, cause error)) *column.Vector

// newConverter takes types that have passed checkConversion.
func newConverter(from, to column.Type, zone *time.Location) converter {
	switch a, b := from.Kind, to.Kind; {
	case a == column.Null:
		nulls := column.NewVector(to, 0)
		return func(src *column.Vector, _ func(int, error)) *column.Vector { return allNull(nulls, src.Len) }
	case from.Equal(to) || sameRepresentation(from, to, zone):
		view := new(column.Vector)
		return func(src *column.Vector, _ func(int, error)) *column.Vector { return retype(view, src, to) }
	case b == column.Row:
		return rowConverter(from, to, zone)
	case b.Layout() == column.Lists:
		return listConverter(from, to, zone)
	}
	return valueConverter(to, directConversionOf(from, to, zone), zone)
}

func allNull(v *column.Vector, rows int) *column.Vector {
	if v.Len != rows {
		v.Reset(rows)
		v.SetNulls(column.AllRows(rows))
	}
	return v
}

func retype(view, src *column.Vector, to column.Type) *column.Vector {
	*view = *src
	view.Type = to
	return view
}

// fieldConverter converts the columns of a table, or the fields of a ROW.
type fieldConverter struct {
	wanted     []column.Field
	from       []int
	converters []converter
	out        []*column.Vector
}

func newFieldConverter(stored, wanted []column.Field, from []int, zone *time.Location) fieldConverter {
	c := fieldConverter{wanted, from, make([]converter, len(wanted)), make([]*column.Vector, len(wanted))}
	for i, at := range from {
		if at == Absent {
			c.out[i] = column.NewVector(wanted[i].Type, 0)
		} else {
			c.converters[i] = newConverter(stored[at].Type, wanted[i].Type, zone)
		}
	}
	return c
}

func (c *fieldConverter) convert(src []*column.Vector, rows int, reject func(int, error)) []*column.Vector {
	var name string
	named := func(row int, cause error) { reject(row, format.InColumn(name, cause)) }
	for i, at := range c.from {
		name = c.wanted[i].Name
		if at == Absent {
			allNull(c.out[i], rows)
		} else {
			c.out[i] = c.converters[i](src[at], named)
		}
	}
	return c.out
}

func rowConverter(from, to column.Type, zone *time.Location) converter {
	fields, view := newFieldConverter(from.Fields, to.Fields, match(to.Fields, from.Fields), zone), new(column.Vector)
	return func(src *column.Vector, reject func(int, error)) *column.Vector {
		retype(view, src, to).Children = fields.convert(src.Children, src.Len, reject)
		return view
	}
}

// listConverter needs ascending spans, even at NULL rows, to find the row of a rejected element.
func listConverter(from, to column.Type, zone *time.Location) converter {
	converters, children, view := make([]converter, len(to.Fields)), make([]*column.Vector, len(to.Fields)), new(column.Vector)
	for i, f := range to.Fields {
		converters[i] = newConverter(from.Fields[i].Type, f.Type, zone)
	}
	return func(src *column.Vector, reject func(int, error)) *column.Vector {
		rejectOwner := func(element int, cause error) {
			reject(sort.Search(src.Len, func(row int) bool { return int(src.Spans[row].End) > element }), cause)
		}
		for i, convert := range converters {
			children[i] = convert(src.Children[i], rejectOwner)
		}
		retype(view, src, to).Children = children
		return view
	}
}

// valueConverter formats each value and parses it as the new type, as if it came from CSV, unless direct can convert it.
func valueConverter(to column.Type, direct directConversion, zone *time.Location) converter {
	out, parse := column.NewVector(to, 0), text.NewParser(to, zone)
	var arena column.Arena
	return func(src *column.Vector, reject func(int, error)) *column.Vector {
		arena.Reset()
		out.Reset(src.Len)
		out.Nulls = append(out.Nulls, src.Nulls...)
		for row := range src.Len {
			if src.IsNull(row) || direct != nil && direct(out, src, row) {
				continue
			}
			if err := parse(out, row, arena.Keep(formatValue(arena.Tail(), src, row, zone))); err != nil {
				reject(row, err)
			}
		}
		return out
	}
}

func formatValue(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	if len(v.Children) > 0 {
		return text.JSON{Zone: zone}.Append(dst, v, row)
	}
	return text.Append(dst, v, row, zone)
}

// directConversion converts one row, and reports whether it fits.
type directConversion func(out, src *column.Vector, row int) bool

// directConversionOf returns the conversion for the commonest differences between a file and its table, or nil.
func directConversionOf(from, to column.Type, zone *time.Location) directConversion {
	switch a, b := from.Kind, to.Kind; {
	case a.IsInteger() && b.IsInteger():
		return func(out, src *column.Vector, row int) bool {
			out.Ints[row] = src.Ints[row]
			return b.Holds(src.Ints[row])
		}
	case a.IsInteger() && b == column.Double:
		return func(out, src *column.Vector, row int) bool {
			out.Floats[row] = float64(src.Ints[row])
			return true
		}
	case !sameScale(from, to, zone):
		return nil
	case a == column.Decimal:
		return func(out, src *column.Vector, row int) bool {
			out.Decimals[row] = src.Decimals[row]
			return src.Decimals[row].Fits(to.Precision)
		}
	}
	return func(out, src *column.Vector, row int) bool {
		out.Ints[row] = text.Truncate(src.Ints[row], to.Precision)
		return true
	}
}
