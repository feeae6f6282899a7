package debezium

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// The units in which Debezium counts dates and times.
const days, millis, micros, nanos = "days", "millis", "micros", "nanos"

// logical says how a column's values are encoded: as a count of some unit, or else as a decimal's bytes.
type logical struct {
	unit  string
	scale int
}

var logicalType = option.New(option.Spec{
	Name: name + ".logical-type.#",
	Doc:  "How a column's dates, times or decimals are encoded. Taken from the envelope's schema, if the sample has one.",
}, "days, millis, micros, nanos or decimal(scale)", func(s string) (l logical, ok bool) {
	if s == days || s == millis || s == micros || s == nanos {
		return logical{unit: s}, true
	}
	_, err := fmt.Sscanf(s, "decimal(%d)", &l.scale)
	return l, err == nil && 0 <= l.scale && l.scale <= column.MaxDecimalDigits
})

// parser reads encoded values into a type. It leaves a number as it is if the type is a
// number's or STRING, and leaves all other values to the type's own parser.
func (l logical) parser(t column.Type, plain text.Parser, arena *column.Arena) text.Parser {
	switch {
	case l.unit == "" && (t.Kind.IsNumeric() || t.Kind == column.String):
		return l.decimalParser(plain, arena)
	case l.unit == "" || t.Kind != column.Date && t.Kind != column.Time && !t.Kind.IsTimestamp():
		return plain
	}
	return func(v *column.Vector, row int, s string) error {
		n, err := strconv.ParseInt(s, 10, 64)
		if err != nil {
			return plain(v, row, s)
		}
		value, ok := l.micros(n)
		switch {
		case !ok || t.Kind == column.Time && (value < 0 || value >= text.Day):
			return &text.Error{Value: text.Quote(s), Type: t.String(), OutOfRange: true}
		case t.Kind == column.Date:
			v.Ints[row], _ = text.FloorDiv(value, text.Day)
		default:
			v.Ints[row] = text.Truncate(value, t.Precision)
		}
		return nil
	}
}

// micros converts a count, and reports whether that lies in the years 0 to 9999.
func (l logical) micros(n int64) (int64, bool) {
	factor := int64(1)
	switch l.unit {
	case days:
		factor = text.Day
	case millis:
		factor = 1000
	case nanos:
		n, _ = text.FloorDiv(n, 1000)
	}
	fits := math.MinInt64/factor < n && n < math.MaxInt64/factor
	n *= factor
	return n, fits && text.DaysOf(0, 1, 1)*text.Day <= n && n < (text.DaysOf(9999, 12, 31)+1)*text.Day
}

// decimalParser reads base64 of the unscaled value, in two's complement with its highest byte first.
func (l logical) decimalParser(plain text.Parser, arena *column.Arena) text.Parser {
	var (
		data              []byte
		unscaled, modulus big.Int
	)
	return func(v *column.Vector, row int, s string) (err error) {
		if data, err = base64.StdEncoding.AppendDecode(data[:0], column.AsBytes(s)); err != nil {
			return fmt.Errorf("%s is not base64, as a decimal's bytes must be", text.Quote(s))
		}
		unscaled.SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			unscaled.Sub(&unscaled, modulus.Lsh(modulus.SetInt64(1), uint(8*len(data))))
		}
		n, ok := column.Int128OfBig(&unscaled)
		if !ok {
			return &text.Error{Value: text.Quote(s), Type: v.Type.String(), OutOfRange: true}
		}
		return plain(v, row, arena.Keep(text.AppendDecimal(arena.Tail(), n, l.scale)))
	}
}
