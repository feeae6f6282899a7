package function

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

func (s *builder) cast(e *expr.Expr, to column.Type) *expr.Expr { return s.convert(e, to, false) }

func (s *builder) tryCast(e *expr.Expr, to column.Type) *expr.Expr { return s.convert(e, to, true) }

func (s *builder) convert(e *expr.Expr, to column.Type, lenient bool) *expr.Expr {
	switch {
	case e.Type.Equal(to):
		return e
	case e.Type.Kind == column.Null:
		return expr.Null(to)
	case isExtraction(e) && isJSON(e) && to.Kind.Layout() != column.Strings:
		return s.convert(s.unquoted(e), to, lenient)
	case e.Type.Kind == column.String && isNested(to.Kind) && lenient:
		return fold(try(s.fromJSON(e, to)))
	case e.Type.Kind == column.String && isNested(to.Kind):
		return s.fromJSON(e, to)
	}
	if isLoose(e) && !isVariant(e) && to.Kind.IsNumeric() {
		e = withoutNoNumber(e)
	}
	impl := s.conversion(e.Type, to)
	if impl == nil {
		return s.fail("cannot cast %s to %s%s", e.Type, to, castAdvice(e.Type.Usual().Kind, to.Kind))
	}
	impl.Total = widens(e.Type, to)
	cast := expr.NewCall("cast", to, impl, e)
	cast.Lenient, cast.Zone = lenient, s.Location()
	if s.exact && e.Type.HoldsVariant() {
		cast.Variant = "exact"
	}
	return fold(cast)
}

func castAdvice(from, to column.Kind) string {
	switch {
	case from.IsNumeric() && to.IsTimestamp():
		return "; use TO_TIMESTAMP_LTZ(n, 0) for seconds since 1970, or TO_TIMESTAMP_LTZ(n, 3) for milliseconds"
	case (from.IsTimestamp() || from == column.Interval) && to.IsNumeric():
		return "; use EPOCH or EPOCH_MS"
	}
	return ""
}

// conversion returns nil if there is no such cast.
func (s *builder) conversion(from, to column.Type) *expr.Impl {
	var k kernel
	switch a, b := from.Kind, to.Kind; {
	case b == column.Variant && to.Usual().Kind == column.Date && (a == column.Date || a == column.Timestamp):
		k = toOpenDate(a)
	case b == column.Variant:
		k = toVariant(from, text.JSON{Zone: s.Location()})
	case a == column.Variant:
		return s.fromVariant(from, to)
	case a.Layout() == column.Strings && b.Layout() == column.Strings:
		k = identity
	case b == column.String:
		k = castToText(s.Location())
	case a == column.String && isInterval(b):
		k = textToInterval(b)
	case a == column.String:
		k = castFromText(to, s.Location())
	case a.IsNumeric() && b.IsNumeric():
		k = numberConversion(from, to)
	case a == column.Boolean && b.IsNumeric():
		k = booleanToNumber(to)
	case a.IsInteger() && b == column.Boolean:
		k = unary(func(n int64) bool { return n != 0 })
	case isDatetime(a) && isDatetime(b):
		k = timeConversion(from, to, s.Location())
	case a == b && isNested(a) && len(from.Fields) == len(to.Fields):
		return s.nestedConversion(from, to)
	}
	if k == nil {
		return nil
	}
	return k.impl()
}

func castToText(zone *time.Location) kernel {
	return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
		return text.Append(dst, args[0], row, zone), nil
	})
}

// formatValue returns a value as text, for an error message.
func formatValue(v *column.Vector, row int32) string {
	return string(text.Append(nil, v, int(row), time.UTC))
}

func castFromText(to column.Type, zone *time.Location) kernel {
	parse := text.NewParser(to, zone)
	if parse == nil {
		return nil
	}
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			s := args[0].Strings[row]
			if to.Kind.IsInteger() {
				s = withoutFraction(s)
			}
			if err := parse(out, int(row), s); err != nil {
				c.Fail(row, castError{err})
			}
		}
	}
}

// withoutFraction cuts "1.5" to "1", as a cast to an integer does.
func withoutFraction(s string) string {
	whole, fraction, found := strings.Cut(s, ".")
	if !found || strings.TrimRight(strings.TrimSpace(fraction), "0123456789") != "" {
		return s
	}
	if fraction != "" && strings.Trim(whole, " +-") == "" {
		return "0"
	}
	return whole
}

// castError builds its message only on demand, since TRY_CAST may fail on every row.
type castError struct{ error }

func (e castError) Error() string { return e.error.Error() + "; TRY_CAST gives NULL instead" }

func (e castError) Unwrap() error { return e.error }

func outOfRange(v *column.Vector, row int32, to column.Type) error {
	return fmt.Errorf("%s does not fit %s; use a wider type, or TRY_CAST to get NULL instead", formatValue(v, row), to)
}

// narrowing makes a cast of f, which reports whether each value fits the result's type.
func narrowing[A, R column.Scalar](f func(A) (R, bool)) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, result := column.Values[A](args[0]), column.Values[R](out)
		for _, row := range rows {
			var fits bool
			if result[row], fits = f(a[row]); !fits {
				c.Fail(row, outOfRange(args[0], row, out.Type))
			}
		}
	}
}

func numberConversion(from, to column.Type) kernel {
	switch to.Kind {
	case column.Decimal:
		return toDecimal(from, to)
	case column.Float, column.Double:
		return toFloat(from, to.Kind)
	}
	return toInteger(from, to.Kind)
}

// toInteger drops any fraction.
func toInteger(from column.Type, to column.Kind) kernel {
	switch {
	case from.Kind < to:
		return identity
	case from.Kind.IsInteger():
		return narrowing(func(n int64) (int64, bool) { return n, to.Holds(n) })
	case from.Kind == column.Decimal:
		return narrowing(func(x column.Int128) (int64, bool) {
			whole, _ := truncateDecimal(x, from.Scale)
			n, fits := whole.Int64()
			return n, fits && to.Holds(n)
		})
	}
	return narrowing(func(f float64) (int64, bool) { return int64(f), fitsInt64(f) && to.Holds(int64(f)) })
}

func fitsInt64(f float64) bool { return -(1<<63) <= f && f < 1<<63 }

func toFloat(from column.Type, to column.Kind) kernel {
	switch {
	case from.Kind == column.Float:
		return identity
	case from.Kind == column.Double:
		return narrowing(func(f float64) (float64, bool) {
			rounded := float64(float32(f))
			return rounded, math.IsInf(rounded, 0) == math.IsInf(f, 0)
		})
	case from.Kind == column.Decimal && to == column.Float:
		return unary(func(x column.Int128) float64 { return float64(float32(DecimalToFloat(x, from.Scale))) })
	case from.Kind == column.Decimal:
		return unary(func(x column.Int128) float64 { return DecimalToFloat(x, from.Scale) })
	case to == column.Float:
		return unary(func(n int64) float64 { return float64(float32(n)) })
	}
	return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, result := args[0].Ints, out.Floats
		for _, row := range rows {
			result[row] = float64(a[row])
		}
	}
}

// toDecimal rounds halves away from zero.
func toDecimal(from, to column.Type) kernel {
	fit := func(x column.Int128, scale int) (column.Int128, bool) {
		x, ok := rescale(x, to.Scale-scale)
		return x, ok && x.Fits(to.Precision)
	}
	exact := asDecimal(from)
	widens := exact.Precision-exact.Scale <= to.Precision-to.Scale
	switch {
	case from.Kind.IsInteger() && widens && to.Scale <= maxInt64Digits:
		return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			a, result, unit := args[0].Ints, out.Decimals, pow10(to.Scale)
			for _, row := range rows {
				result[row] = product(a[row], unit)
			}
		}
	case from.Kind.IsInteger():
		return narrowing(func(n int64) (column.Int128, bool) { return fit(column.Int128Of(n), 0) })
	case from.Kind == column.Decimal && widens && from.Scale == to.Scale:
		return identity
	case from.Kind == column.Decimal:
		return narrowing(func(x column.Int128) (column.Int128, bool) { return fit(x, from.Scale) })
	}
	return narrowing(func(f float64) (column.Int128, bool) {
		if !isFinite(f) {
			return column.Int128{}, false
		}
		return fit(shortestDecimal(f, from.Kind))
	})
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func booleanToNumber(to column.Type) kernel {
	switch to.Kind.Layout() {
	case column.Ints:
		return unary(func(b bool) int64 { return int64(bit(b)) })
	case column.Floats:
		return unary(func(b bool) float64 { return float64(bit(b)) })
	}
	return narrowing(func(b bool) (column.Int128, bool) {
		x, _ := scaleUp(column.Int128Of(int64(bit(b))), to.Scale)
		return x, x.Fits(to.Precision)
	})
}

// timeConversion casts between dates and times by way of the wall clock, and drops the digits that the result's precision lacks.
func timeConversion(from, to column.Type, zone *time.Location) kernel {
	a, b := from.Kind, to.Kind
	zoned := zone != time.UTC && a != b
	switch {
	case a == column.Date && b == column.Time, a == column.Time && b == column.Date:
		return nil
	case !zoned && (a == b || (a.IsTimestamp() && b.IsTimestamp())) && from.Precision <= to.Precision:
		return identity
	case !zoned && b == column.Date:
		return timestampToDate
	case !zoned && a == column.Date:
		return dateToTimestamp
	}
	return unary(func(t int64) int64 {
		switch {
		case a == column.Date:
			t *= text.Day
		case a == column.TimestampLTZ && zoned:
			t = text.WallClock(t, zone)
		}
		switch {
		case b == column.Date:
			return dayOf(t)
		case b == column.Time:
			t = timeOfDay(t)
		case b == column.TimestampLTZ && zoned:
			t = text.Instant(t, zone)
		}
		return text.Truncate(t, to.Precision)
	})
}

func timestampToDate(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	a, result := args[0].Ints, out.Ints
	for _, row := range rows {
		result[row] = dayOf(a[row])
	}
}

func dateToTimestamp(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	a, result := args[0].Ints, out.Ints
	for _, row := range rows {
		result[row] = a[row] * text.Day
	}
}

// widens reports whether a cast is known to succeed for every value.
func widens(from, to column.Type) bool {
	switch {
	case to.Kind == column.String, to.Kind == column.Variant:
		return from.Kind != column.Bytes
	case to.Kind == column.Double:
		return from.Kind.IsNumeric()
	case to.Kind == column.Decimal && from.Kind == column.Decimal:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case to.Kind == column.Decimal:
		return from.Kind.IsInteger() && to.Precision-to.Scale >= asDecimal(column.BigInt.Type()).Precision
	case to.Kind.IsInteger():
		return from.Kind.IsInteger() && from.Kind <= to.Kind
	case to.Kind == column.Date || to.Kind.IsTimestamp():
		return from.Kind == column.Date || from.Kind.IsTimestamp()
	}
	return false
}
