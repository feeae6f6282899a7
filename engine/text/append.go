package text

import (
	"strconv"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// Append appends a row of v as CAST to STRING spells it. A NULL is spelled NULL,
// and a TIMESTAMP_LTZ shows the time in the zone.
func Append(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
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
	case column.Date:
		return appendDate(dst, v.Ints[row])
	case column.Time:
		return appendTime(dst, v.Ints[row], t.Precision)
	case column.Timestamp:
		return appendTimestamp(dst, v.Ints[row], t.Precision)
	case column.TimestampLTZ:
		return appendTimestamp(dst, WallClock(v.Ints[row], zone), t.Precision)
	case column.Interval:
		return appendInterval(dst, v.Ints[row])
	case column.MonthInterval:
		return appendMonthInterval(dst, v.Ints[row])
	case column.Array:
		return append(appendElements(append(dst, '['), v, row, zone), ']')
	case column.Map:
		return append(appendElements(append(dst, '{'), v, row, zone), '}')
	case column.Row:
		return append(appendFields(append(dst, '('), v, row, zone), ')')
	}
	return append(dst, "NULL"...)
}

func appendElements(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	span := v.Spans[row]
	for i := span.Start; i < span.End; i++ {
		if i > span.Start {
			dst = append(dst, ", "...)
		}
		dst = Append(dst, v.Children[0], int(i), zone)
		if v.Type.Kind == column.Map {
			dst = Append(append(dst, '='), v.Children[1], int(i), zone)
		}
	}
	return dst
}

func appendFields(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	for i, child := range v.Children {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = Append(dst, child, row, zone)
	}
	return dst
}
