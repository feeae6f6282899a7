package text

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/variant"
)

// IsNoNumber reports whether s is how logs write that there is no number: nothing, or a hyphen.
func IsNoNumber(s string) bool {
	s = trim(s)
	return s == "" || s == "-"
}

// IsCode reports whether digits are an identifier that a number would change: one with leading zeros, or a telephone number.
func IsCode(value string) bool {
	const shortestPhone = 8
	value = trim(value)
	unsigned, _ := cutSign(value)
	digits, rest := cutDigits(unsigned)
	return len(digits) > 1 && digits[0] == '0' || len(digits) >= shortestPhone && value[0] == '+' && rest == ""
}

// EncodeNumeral appends, as a VARIANT, the number that s spells. Digits alone stay exact, up to 38 of them.
func EncodeNumeral(dst []byte, s string) ([]byte, error) {
	s = trim(s)
	unsigned, _ := cutSign(s)
	if digits, rest := cutDigits(unsigned); digits == "" || rest != "" {
		f, err := ParseFloat(s, column.Double)
		return variant.AppendFloat(dst, f), err
	} else if n, _, ok := plainNumber(s); ok {
		return variant.AppendInt(dst, n), nil
	}
	x, err := parseDecimal(s, column.MaxDecimalDigits, 0)
	return variant.AppendWide(dst, x), err
}

// EncodeText appends a string as a VARIANT, which keeps it as it is written.
func EncodeText(dst []byte, s string) []byte {
	if key, ok := EncodeMeaning(dst, s, time.UTC); ok {
		return variant.AppendSpelling(key, len(dst), s)
	}
	return variant.AppendText(dst, s)
}

// EncodeDate appends a time on the wall clock as a VARIANT, in one spelling for each time. Midnight is spelled as its date.
func EncodeDate(dst []byte, micros int64) []byte {
	dst = variant.AppendSpelling(variant.AppendInstant(dst, micros), len(dst), "")
	if days, clock := FloorDiv(micros, Day); clock == 0 {
		return appendDate(dst, days)
	}
	return appendTimestamp(dst, micros, shownPrecision(&millisOrFinest, micros))
}

var millisOrFinest = column.TimestampOf(3).Finest()

// EncodeMeaning appends the number or the instant that s spells, if any. A time with no offset is in the zone.
func EncodeMeaning(dst []byte, s string, zone *time.Location) (_ []byte, ok bool) {
	if IsISO(s) {
		m, ok := ParseMoment(s)
		return variant.AppendInstant(dst, m.Instant(zone)), ok
	} else if s == "" || strings.Trim(s, "0123456789+-.eE") != "" || IsCode(s) {
		return dst, false
	}
	number, err := EncodeNumeral(dst, s)
	return number, err == nil
}

// EncodeVerbatim appends s as the boolean or number that prints as s, or else as text.
func EncodeVerbatim(dst []byte, s string) []byte {
	if s == "true" || s == "false" {
		return variant.AppendBool(dst, s == "true")
	}
	key, ok := EncodeMeaning(dst, s, time.UTC)
	if !ok {
		return variant.AppendText(dst, s)
	}
	if v := variant.Value(column.AsString(key[len(dst):])); v.IsNumber() && string(AppendVariant(key, v, nil)[len(key):]) == s {
		return key
	}
	return variant.AppendSpelling(key, len(dst), s)
}

// EncodeJSON appends, as a VARIANT, a valid JSON value that is neither a string nor null.
func EncodeJSON(dst []byte, json string) []byte {
	switch json[0] {
	case 't', 'f':
		return variant.AppendBool(dst, json[0] == 't')
	case '{', '[':
		return variant.AppendDocument(dst, strings.Map(lineBreakToSpace, json))
	}
	if number, err := EncodeNumeral(dst, json); err == nil {
		return number
	}
	return EncodeText(dst, json) // no number type holds it
}

func lineBreakToSpace(r rune) rune {
	if r == '\n' || r == '\r' {
		return ' '
	}
	return r
}

// AppendVariant appends a VARIANT as text. A value is spelled as the type that the sample showed would spell it, if that loses nothing.
func AppendVariant(dst []byte, v variant.Value, sample *column.Type) []byte {
	const exactInFloat = 1 << 53
	switch class := v.Class(); {
	case class == variant.Boolean && sample != nil && sample.Kind == column.Boolean:
		return append(dst, strings.ToUpper(strconv.FormatBool(v.Bool()))...)
	case class == variant.Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case !v.IsNumber():
		return append(dst, v.Text()...)
	case class == variant.Wide:
		return AppendDecimal(dst, v.Wide(), 0)
	case class == variant.Integer && (sample == nil || sample.Kind != column.Double && sample.Scale == 0 || math.Abs(v.Float()) >= exactInFloat):
		return strconv.AppendInt(dst, v.Int(), 10)
	case sample != nil && sample.Scale > 0 && math.Abs(v.Float()) < exactInFloat:
		fixed := strconv.AppendFloat(dst, v.Float(), 'f', sample.Scale, 64)
		if f, err := strconv.ParseFloat(column.AsString(fixed[len(dst):]), 64); err == nil && f == v.Float() {
			return fixed
		}
	}
	return AppendFloat(dst, v.Float(), column.Double)
}

func appendVariantJSON(dst []byte, v variant.Value, sample *column.Type) []byte {
	switch class := v.Class(); {
	case class == variant.Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case class == variant.Text:
		return AppendJSONString(dst, v.Text())
	case class != variant.Float:
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		return append(AppendVariant(append(dst, '"'), v, sample), '"')
	case sample == nil || sample.Scale == 0:
		return AppendFloat(dst, v.Float(), column.Double)
	}
	return AppendVariant(dst, v, sample)
}

// shownPrecision returns how many digits of a second to print. A time whose type is finer than its sample's has more only where it needs them.
func shownPrecision(t *column.Type, micros int64) int {
	if t.Sample != nil && Truncate(micros, t.Sample.Precision) == micros {
		return t.Sample.Precision
	}
	return t.Precision
}
