package text

import (
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// Parser stores the value that s spells in a row of v. It leaves v.Nulls alone, and does
// not copy s into a STRING or BYTES. Its error is an *Error.
type Parser func(v *column.Vector, row int, s string) error

// NewParser returns the parser of a type, or nil if it has none: intervals and nested types.
func NewParser(t column.Type, zone *time.Location) Parser {
	switch kind := t.Kind; kind {
	case column.Boolean:
		return func(v *column.Vector, row int, s string) (err error) {
			v.Bools[row], err = parseBool(s)
			return err
		}
	case column.TinyInt, column.SmallInt, column.Int, column.BigInt:
		return func(v *column.Vector, row int, s string) (err error) {
			v.Ints[row], err = ParseInt(s, kind)
			return err
		}
	case column.Float, column.Double:
		return func(v *column.Vector, row int, s string) (err error) {
			v.Floats[row], err = ParseFloat(s, kind)
			return err
		}
	case column.Decimal:
		return func(v *column.Vector, row int, s string) (err error) {
			v.Decimals[row], err = parseDecimal(s, t.Precision, t.Scale)
			return err
		}
	case column.String, column.Bytes:
		return func(v *column.Vector, row int, s string) error {
			v.Strings[row] = s
			return nil
		}
	case column.Date:
		return func(v *column.Vector, row int, s string) (err error) {
			v.Ints[row], err = parseDate(s)
			return err
		}
	case column.Time:
		return func(v *column.Vector, row int, s string) error {
			micros, err := ParseTime(s)
			v.Ints[row] = Truncate(micros, t.Precision)
			return err
		}
	case column.Timestamp, column.TimestampLTZ:
		return func(v *column.Vector, row int, s string) error {
			micros, err := ParseTimestamp(s, kind, zone)
			v.Ints[row] = Truncate(micros, t.Precision)
			return err
		}
	}
	return nil
}

// parseBool reads true, t, yes, y or 1, and their opposites, in any letter case.
func parseBool(s string) (bool, error) {
	word := trim(s)
	for i, spelling := range [...]string{"true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"} {
		if len(word) == len(spelling) && strings.EqualFold(word, spelling) {
			return i%2 == 0, nil
		}
	}
	return false, invalid(s, column.Boolean)
}

func trim(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\r\n")
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}
