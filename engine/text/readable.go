package text

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/variant"
)

// Readable spells values for people. It differs from Append in that 3.0E-4 is 0.0003, and a ROW names its fields.
type Readable struct {
	Zone *time.Location
	// Rounds shortens a long fraction: 2.3333333333333335 is 2.33333.
	Rounds bool
}

// Append appends a row of v.
func (r Readable) Append(dst []byte, v *column.Vector, row int) []byte {
	kind := v.Type.Kind
	switch {
	case v.IsNull(row):
	case kind.IsNumeric() && !kind.IsInteger(), kind == column.Variant && variant.Value(v.Strings[row]).IsNumber():
		return r.respell(Append(dst, v, row, r.Zone), len(dst))
	case kind == column.Array:
		return appendList(dst, "[]", ", ", v.Spans[row], func(dst []byte, i int) []byte { return r.Append(dst, v.Children[0], i) })
	case kind == column.Map:
		return appendList(dst, "{}", ", ", v.Spans[row], func(dst []byte, i int) []byte {
			return r.Append(append(r.Append(dst, v.Children[0], i), '='), v.Children[1], i)
		})
	case kind == column.Row:
		return r.appendRow(dst, v, row)
	}
	return Append(dst, v, row, r.Zone)
}

// AppendNumber appends a number that has no type. A whole one has no point.
func (r Readable) AppendNumber(dst []byte, f float64) []byte {
	return bytes.TrimSuffix(r.respell(AppendFloat(dst, f, column.Double), len(dst)), []byte(".0"))
}

func (r Readable) appendRow(dst []byte, v *column.Vector, row int) []byte {
	fields := v.Type.Fields
	if value, ok := inPlaceOfObject(v, row); ok {
		return append(dst, value...)
	} else if len(fields) > 0 && strings.HasPrefix(fields[0].Name, "EXPR$") { // as in ROW(1, 2), whose fields nobody named
		return appendList(dst, "()", ", ", shownFields(v, row), func(dst []byte, i int) []byte { return r.Append(dst, v.Children[i], row) })
	}
	return appendList(dst, "{}", ", ", shownFields(v, row), func(dst []byte, i int) []byte {
		if fields[i].IsRest() {
			return appendMembers(dst, v.Children[i].Strings[row])
		}
		return r.Append(append(append(dst, fields[i].Name...), ": "...), v.Children[i], row)
	})
}

// appendMembers appends those of a JSON object as if they were fields of a ROW.
func appendMembers(dst []byte, object string) []byte {
	separator := ""
	for name, value := range gjson.Parse(object).ForEach {
		shown := value.String()
		if value.Type == gjson.Null {
			shown = "NULL"
		}
		dst, separator = append(dst, separator+name.Str+": "+shown...), ", "
	}
	return dst
}

const (
	// Outside this range, a number's zeros would be too many to count, and it keeps an exponent.
	leastPlain, mostPlain = 1e-9, 1e16
	// A number of up to shortDigits was probably written so, and is not rounded. A longer one keeps keptDigits, and at least keptPlaces after the point.
	shortDigits, keptDigits, keptPlaces = 10, 6, 3
	// mostRounded is as far as a float64 has the digits to round a DECIMAL.
	mostRounded = 1e12
)

// Number respells a number of JSON.
func (r Readable) Number(spelt string) string { return string(r.respell([]byte(spelt), 0)) }

// respell rewrites the number that Append has put at dst[start:].
func (r Readable) respell(dst []byte, start int) []byte {
	hasExponent := bytes.IndexByte(dst[start:], 'E') >= 0
	if !hasExponent && !r.Rounds {
		return dst
	}
	f, _ := strconv.ParseFloat(column.AsString(dst[start:]), 64) // Append's numbers all parse
	abs := math.Abs(f)
	switch {
	case !hasExponent:
	case leastPlain <= abs && abs < mostPlain:
		dst = strconv.AppendFloat(dst[:start], f, 'f', -1, 64)
	case r.Rounds:
		return strconv.AppendFloat(dst[:start], f, 'g', keptDigits, 64)
	default:
		return strconv.AppendFloat(dst[:start], f, 'e', -1, 64)
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(dst[start:], []byte("-")), []byte("."))
	places := keptPlaces
	if abs > 0 {
		places = max(places, keptDigits-1-int(math.Floor(math.Log10(abs))))
	}
	if !r.Rounds || len(whole)+len(fraction) <= shortDigits || len(fraction) <= places || abs >= mostRounded {
		return dst
	}
	return withPoint(bytes.TrimSuffix(bytes.TrimRight(strconv.AppendFloat(dst[:start], f, 'f', places, 64), "0"), []byte(".")), start)
}
