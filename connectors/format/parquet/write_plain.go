package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

var littleEndian = binary.LittleEndian

// appendPlain appends rows that are not NULL, in the PLAIN encoding of elementOf's type, except that a boolean takes a byte.
func appendPlain(dst []byte, v *column.Vector, rows []int32) ([]byte, error) {
	dst = slices.Grow(dst, 8*len(rows))
	switch v.Type.Kind {
	case column.Boolean:
		return appendBooleans(dst, v.Bools, rows), nil
	case column.TinyInt, column.SmallInt, column.Int, column.Date:
		for _, row := range rows {
			dst = littleEndian.AppendUint32(dst, uint32(v.Ints[row]))
		}
	case column.BigInt, column.Time, column.Timestamp, column.TimestampLTZ:
		if v.Type.Kind != column.BigInt && v.Type.Precision <= milliDigits {
			return appendMillis(dst, v, rows), nil
		}
		for _, row := range rows {
			dst = littleEndian.AppendUint64(dst, uint64(v.Ints[row]))
		}
	case column.Decimal:
		return appendDecimals(dst, v, rows), nil
	case column.Float:
		for _, row := range rows {
			dst = littleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
		}
	case column.Double:
		for _, row := range rows {
			dst = littleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
		}
	case column.String, column.Bytes, column.Variant:
		return appendStrings(dst, v, rows), nil
	case column.Interval, column.MonthInterval:
		return appendIntervals(dst, v, rows)
	}
	return dst, nil
}

func appendBooleans(dst []byte, values []bool, rows []int32) []byte {
	for _, row := range rows {
		var b byte
		if values[row] {
			b = 1
		}
		dst = append(dst, b)
	}
	return dst
}

func appendMillis(dst []byte, v *column.Vector, rows []int32) []byte {
	for _, row := range rows {
		if millis, _ := text.FloorDiv(v.Ints[row], 1000); v.Type.Kind == column.Time {
			dst = littleEndian.AppendUint32(dst, uint32(millis))
		} else {
			dst = littleEndian.AppendUint64(dst, uint64(millis))
		}
	}
	return dst
}

func appendDecimals(dst []byte, v *column.Vector, rows []int32) []byte {
	for _, row := range rows {
		switch x := v.Decimals[row]; {
		case v.Type.Precision <= int32Digits:
			dst = littleEndian.AppendUint32(dst, uint32(x.Lo))
		case v.Type.Precision <= int64Digits:
			dst = littleEndian.AppendUint64(dst, x.Lo)
		default:
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	}
	return dst
}

func appendStrings(dst []byte, v *column.Vector, rows []int32) []byte {
	start, lengths := len(dst), 0
	for _, row := range rows {
		s := v.Strings[row]
		dst, lengths = append(littleEndian.AppendUint32(dst, uint32(len(s))), s...), lengths|len(s)
	}
	// Short lengths are ASCII, so the strings between them can be checked all at once.
	if v.Type.Kind != column.String || lengths < utf8.RuneSelf && utf8.Valid(dst[start:]) ||
		xslices.Every(rows, func(row int32) bool { return utf8.ValidString(v.Strings[row]) }) {
		return dst
	}
	dst = dst[:start]
	for _, row := range rows {
		s := strings.ToValidUTF8(v.Strings[row], "\ufffd") // other readers would refuse the whole file
		dst = append(littleEndian.AppendUint32(dst, uint32(len(s))), s...)
	}
	return dst
}

func appendIntervals(dst []byte, v *column.Vector, rows []int32) ([]byte, error) {
	for _, row := range rows {
		n := v.Ints[row]
		months, days, micros := n, int64(0), int64(0)
		if v.Type.Kind == column.Interval {
			months, days, micros = 0, n/text.Day, n%text.Day
		}
		if n < 0 || micros%1000 != 0 || months > math.MaxInt32 {
			return dst, fmt.Errorf("a Parquet interval is whole milliseconds and not negative, unlike %s; cast it to STRING", text.Append(nil, v, int(row), nil))
		}
		dst = littleEndian.AppendUint32(littleEndian.AppendUint32(littleEndian.AppendUint32(dst, uint32(months)), uint32(days)), uint32(micros/1000))
	}
	return dst, nil
}
