package text

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/variant"
)

// JSON spells values as JSON. Numbers, booleans, NULL and nested values are themselves,
// BYTES are base64, and the rest, NaN and Infinity included, are strings as AppendZoned spells them.
type JSON struct {
	Zone *time.Location
	// ISO puts a T between a timestamp's date and time, and shows a TIMESTAMP_LTZ in UTC with a Z.
	ISO bool
	// Millis gives other timestamps at least three digits of a second.
	Millis bool
}

// Append appends a row of v.
func (j JSON) Append(dst []byte, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case column.Null:
		return append(dst, "null"...)
	case column.Boolean:
		return strconv.AppendBool(dst, v.Bools[row])
	case column.TinyInt, column.SmallInt, column.Int, column.BigInt:
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case column.Decimal:
		return AppendDecimal(dst, v.Decimals[row], v.Type.Scale)
	case column.Float, column.Double:
		if f := v.Floats[row]; !math.IsNaN(f) && !math.IsInf(f, 0) {
			return AppendFloat(dst, f, v.Type.Kind)
		}
	case column.String:
		return AppendJSONString(dst, v.Strings[row])
	case column.Variant:
		value, sample := variant.Value(v.Strings[row]), v.Type.Sample
		if value.IsPlainInteger() && sample != nil && sample.Kind == column.BigInt {
			return strconv.AppendInt(dst, value.Int(), 10)
		}
		return appendVariantJSON(dst, value, sample)
	case column.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), column.AsBytes(v.Strings[row])), '"')
	case column.Timestamp, column.TimestampLTZ:
		return append(j.appendTimestamp(append(dst, '"'), v.Ints[row], &v.Type), '"')
	case column.Array:
		return appendList(dst, "[]", ",", v.Spans[row], func(dst []byte, i int) []byte { return j.Append(dst, v.Children[0], i) })
	case column.Map:
		return appendList(dst, "{}", ",", v.Spans[row], func(dst []byte, i int) []byte {
			return j.Append(append(j.appendKey(dst, v.Children[0], i), ':'), v.Children[1], i)
		})
	case column.Row:
		if value, ok := inPlaceOfObject(v, row); ok {
			return append(dst, value...)
		}
		return appendList(dst, "{}", ",", shownFields(v, row), func(dst []byte, i int) []byte {
			if v.Type.Fields[i].IsRest() {
				object := v.Children[i].Strings[row]
				return append(dst, object[1:len(object)-1]...)
			}
			return j.Append(append(AppendJSONString(dst, v.Type.Fields[i].Name), ':'), v.Children[i], row)
		})
	}
	return append(Append(append(dst, '"'), v, row, j.Zone), '"')
}

func (j JSON) appendTimestamp(dst []byte, micros int64, t *column.Type) []byte {
	precision := shownPrecision(t, micros)
	if j.Millis {
		precision = max(precision, 3)
	}
	switch {
	case j.ISO:
		return appendISO(dst, micros, t)
	case t.Kind == column.TimestampLTZ:
		return appendInstant(dst, micros, precision, j.Zone)
	}
	return appendTimestamp(dst, micros, precision)
}

func appendISO(dst []byte, micros int64, t *column.Type) []byte {
	days, clock := FloorDiv(micros, Day)
	dst = appendTime(append(appendDate(dst, days), 'T'), clock, shownPrecision(t, micros))
	if t.Kind == column.TimestampLTZ {
		return append(dst, 'Z')
	}
	return dst
}

// appendKey appends a MAP's key, which has to be a string whatever its type.
func (j JSON) appendKey(dst []byte, v *column.Vector, row int) []byte {
	start := len(dst)
	dst = j.Append(dst, v, row)
	if dst[start] == '"' {
		return dst
	}
	end := len(dst)
	dst = AppendJSONString(dst, column.AsString(dst[start:]))
	return append(dst[:start], dst[end:]...)
}

// AppendJSONString appends s in quotes. Bytes that are not UTF-8 become U+FFFD.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRuneInString(s[n:])
		dst, s = appendJSONRune(dst, r), s[n+size:]
	}
}

// plainPrefix counts the leading bytes of s that are ASCII and need no escape.
func plainPrefix(s string) int {
	n := 0
	for ; n+8 <= len(s); n += 8 {
		w := load64(s[n:])
		if (w|(w-' '*ones)|(w^'"'*ones-ones)|(w^'\\'*ones-ones))&highs != 0 {
			break
		}
	}
	for n < len(s) && ' ' <= s[n] && s[n] < utf8.RuneSelf && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

func appendJSONRune(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r == '\n':
		return append(dst, `\n`...)
	case r == '\r':
		return append(dst, `\r`...)
	case r == '\t':
		return append(dst, `\t`...)
	case r < ' ':
		return append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
	}
	return utf8.AppendRune(dst, r)
}
