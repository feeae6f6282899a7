package pgtypes

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// AppendText appends a value that is not NULL as PostgreSQL prints it by default. A TIMESTAMP_LTZ shows the time in the zone.
func AppendText(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	switch kind := v.Type.Kind; kind {
	case column.Boolean:
		return appendBool(dst, v.Bools[row])
	case column.Float:
		return appendFloat(dst, v.Floats[row], 32)
	case column.Double:
		return appendFloat(dst, v.Floats[row], 64)
	case column.String:
		return appendString(dst, v.Strings[row])
	case column.Bytes:
		return hex.AppendEncode(append(dst, `\x`...), column.AsBytes(v.Strings[row]))
	case column.Time:
		return appendClock(dst, uint64(v.Ints[row]))
	case column.Date, column.Timestamp, column.TimestampLTZ:
		return appendMoment(dst, v.Ints[row], kind, zone)
	case column.Interval:
		return appendInterval(dst, v.Ints[row])
	case column.MonthInterval:
		return appendMonths(dst, v.Ints[row])
	case column.Variant:
		return appendVariant(dst, variant.Value(v.Strings[row]), v.Type)
	case column.Array, column.Map, column.Row:
		if OID(v.Type) == pgtype.JSONOID {
			return text.JSON{Zone: zone}.Append(dst, v, row)
		}
		return appendArray(dst, v, row, zone)
	}
	return text.Append(dst, v, row, zone)
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 't')
	}
	return append(dst, 'f')
}

func appendString(dst []byte, s string) []byte { return append(dst, ValidText(s)...) }

// ValidText replaces what PostgreSQL's text cannot hold, and drivers would fail on: NUL, and bytes that are not UTF-8.
func ValidText(s string) string {
	const replacement = string(utf8.RuneError)
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ToValidUTF8(s, replacement), "\x00", replacement)
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	format, plainBelow := byte('f'), 1e15
	if bits == 32 {
		plainBelow = 1e6
	}
	switch size := math.Abs(f); {
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case size >= plainBelow, size != 0 && size < 1e-4:
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}

func appendVariant(dst []byte, v variant.Value, t column.Type) []byte {
	switch class, oid := v.Class(), OID(t); {
	case class == variant.Boolean && oid == pgtype.BoolOID:
		return appendBool(dst, v.Bool())
	case class == variant.Text, class == variant.Document:
		return appendString(dst, v.Text())
	case class == variant.Integer:
		return strconv.AppendInt(dst, v.Int(), 10)
	case class != variant.Float:
		return text.AppendVariant(dst, v, nil)
	case oid == pgtype.NumericOID && !math.IsInf(v.Float(), 0):
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
	}
	return appendFloat(dst, v.Float(), 64)
}

// appendClock appends 08:00:00, with a fraction as long as it needs to be.
func appendClock(dst []byte, micros uint64) []byte {
	seconds, fraction := micros/1e6, micros%1e6
	dst = append(text.AppendPadded(dst, seconds/3600, 2), ':')
	dst = text.AppendPadded(append(text.AppendPadded(dst, seconds/60%60, 2), ':'), seconds%60, 2)
	if fraction == 0 {
		return dst
	}
	return bytes.TrimRight(text.AppendPadded(append(dst, '.'), fraction, 6), "0")
}

func appendMoment(dst []byte, value int64, kind column.Kind, zone *time.Location) []byte {
	days, clock, offset := value, int64(0), int64(0)
	if kind == column.TimestampLTZ {
		offset = text.WallClock(value, zone) - value
	}
	if kind != column.Date {
		days, clock = text.FloorDiv(value+offset, text.Day)
	}
	year, month, day := text.Civil(days)
	era := ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	dst = append(text.AppendPadded(dst, year, 4), '-')
	dst = text.AppendPadded(append(text.AppendPadded(dst, month, 2), '-'), day, 2)
	if kind != column.Date {
		dst = appendClock(append(dst, ' '), uint64(clock))
	}
	if kind == column.TimestampLTZ { // +01, +05:30 or +00:09:21
		sign := byte('+')
		if offset < 0 {
			sign, offset = '-', -offset
		}
		dst = appendClock(append(dst, sign), uint64(offset))
		dst = bytes.TrimSuffix(bytes.TrimSuffix(dst, []byte(":00")), []byte(":00"))
	}
	return append(dst, era...)
}

// appendInterval appends 1 day 02:00:00, or -1 days -02:00:00.
func appendInterval(dst []byte, micros int64) []byte {
	days, clock := micros/text.Day, micros%text.Day
	if days != 0 {
		if dst = appendAmount(dst, days, "day"); clock == 0 {
			return dst
		}
		dst = append(dst, ' ')
	}
	if clock < 0 {
		dst, clock = append(dst, '-'), -clock
	}
	return appendClock(dst, uint64(clock))
}

// appendMonths appends 1 year 2 mons.
func appendMonths(dst []byte, months int64) []byte {
	switch years, rest := months/12, months%12; {
	case months == 0:
		return appendClock(dst, 0)
	case years == 0:
		return appendAmount(dst, rest, "mon")
	case rest == 0:
		return appendAmount(dst, years, "year")
	default:
		return appendAmount(append(appendAmount(dst, years, "year"), ' '), rest, "mon")
	}
}

func appendAmount(dst []byte, n int64, unit string) []byte {
	if dst = append(append(strconv.AppendInt(dst, n, 10), ' '), unit...); n != 1 {
		dst = append(dst, 's')
	}
	return dst
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArray(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	elements, span := v.Children[0], v.Spans[row]
	dst = append(dst, '{')
	for i := int(span.Start); i < int(span.End); i++ {
		if i > int(span.Start) {
			dst = append(dst, ',')
		}
		if IsNull(elements, i) {
			dst = append(dst, "NULL"...)
			continue
		}
		start := len(dst)
		dst = AppendText(dst, elements, i, zone)
		if element := dst[start:]; len(element) == 0 || bytes.ContainsAny(element, "{},\"\\ \t\n\r\v\f") || bytes.EqualFold(element, []byte("null")) {
			escaped := arrayEscapes.Replace(string(element))
			dst = append(append(append(dst[:start], '"'), escaped...), '"')
		}
	}
	return append(dst, '}')
}

// IsNull reports whether a value is sent as NULL.
func IsNull(v *column.Vector, row int) bool { return v.IsNull(row) || v.Type.Kind == column.Null }
