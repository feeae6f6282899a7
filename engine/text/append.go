package text

import (
	"strconv"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/variant"
)

// Append appends a row of v as CAST to STRING spells it. A NULL is spelled NULL,
// and a TIMESTAMP_LTZ shows the time in the zone.
func Append(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	return formatter{zone: zone}.append(dst, v, row)
}

// AppendZoned is Append for text that will be read again. A TIMESTAMP_LTZ ends with its offset from UTC, or Z.
func AppendZoned(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	return formatter{zone: zone, offsets: true}.append(dst, v, row)
}

type formatter struct {
	zone    *time.Location
	offsets bool
}

func (s formatter) append(dst []byte, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "NULL"...)
	}
	switch t := &v.Type; t.Kind {
	case column.Boolean:
		if v.Bools[row] {
			return append(dst, "TRUE"...)
		}
		return append(dst, "FALSE"...)
	case column.TinyInt, column.SmallInt, column.Int, column.BigInt:
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case column.Decimal:
		return AppendDecimal(dst, v.Decimals[row], t.Scale)
	case column.Float, column.Double:
		return AppendFloat(dst, v.Floats[row], t.Kind)
	case column.String, column.Bytes:
		return append(dst, v.Strings[row]...)
	case column.Variant:
		return AppendVariant(dst, variant.Value(v.Strings[row]), t.Sample)
	case column.Date:
		return appendDate(dst, v.Ints[row])
	case column.Time:
		return appendTime(dst, v.Ints[row], shownPrecision(t, v.Ints[row]))
	case column.Timestamp:
		return appendTimestamp(dst, v.Ints[row], shownPrecision(t, v.Ints[row]))
	case column.TimestampLTZ:
		if s.offsets {
			return appendInstant(dst, v.Ints[row], shownPrecision(t, v.Ints[row]), s.zone)
		}
		return appendTimestamp(dst, WallClock(v.Ints[row], s.zone), shownPrecision(t, v.Ints[row]))
	case column.Interval:
		return appendInterval(dst, v.Ints[row])
	case column.MonthInterval:
		return appendMonthInterval(dst, v.Ints[row])
	case column.Array:
		return appendList(dst, "[]", ", ", v.Spans[row], func(dst []byte, i int) []byte { return s.append(dst, v.Children[0], i) })
	case column.Map:
		return appendList(dst, "{}", ", ", v.Spans[row], func(dst []byte, i int) []byte {
			return s.append(append(s.append(dst, v.Children[0], i), '='), v.Children[1], i)
		})
	case column.Row:
		if value, ok := inPlaceOfObject(v, row); ok {
			return append(dst, value...)
		}
		return appendList(dst, "()", ", ", shownFields(v, row), func(dst []byte, i int) []byte { return s.append(dst, v.Children[i], row) })
	}
	return append(dst, "NULL"...)
}

// appendList appends an item for each index in a span, within a pair of brackets.
func appendList(dst []byte, brackets, separator string, span column.Span, item func(dst []byte, i int) []byte) []byte {
	dst = append(dst, brackets[0])
	for i := span.Start; i < span.End; i++ {
		if i > span.Start {
			dst = append(dst, separator...)
		}
		dst = item(dst, int(i))
	}
	return append(dst, brackets[1])
}

// inPlaceOfObject returns the JSON in a ROW's column.Rest, if that is no object and so stands for the whole ROW.
func inPlaceOfObject(v *column.Vector, row int) (json string, ok bool) {
	if n := len(v.Children); n > 0 && v.Type.Fields[n-1].IsRest() && !v.Children[n-1].IsNull(row) {
		json = v.Children[n-1].Strings[row]
	}
	return json, json != "" && json[0] != '{'
}

// shownFields returns the span of a ROW's fields, less a column.Rest that is NULL.
func shownFields(v *column.Vector, row int) column.Span {
	n := len(v.Children)
	if n > 0 && v.Type.Fields[n-1].IsRest() && v.Children[n-1].IsNull(row) {
		n--
	}
	return column.Span{End: int32(n)}
}
