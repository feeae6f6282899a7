package function

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// This file has the implicit conversions: those that need no CAST.

// coerce casts e. A string literal that is no valid value of the type is an error now, and not when a row reaches it.
func (s *builder) coerce(e *expr.Expr, to column.Type) *expr.Expr {
	if isLoose(e) && !isVariant(e) && to.Usual().Kind.IsNumeric() {
		e = numberOf(e, onlyNumbers)
	}
	s.exact = true
	cast := s.cast(e, to)
	s.exact = false
	if isStringLiteral(e) && cast.Op != expr.Literal {
		if _, err := expr.Evaluate(cast); err != nil {
			return s.fail("%w", err)
		}
	}
	return cast
}

func isStringLiteral(e *expr.Expr) bool {
	return e.Op == expr.Literal && e.Type.Kind == column.String && !e.IsNull()
}

// fractionDigits returns the precision that a time written as a string literal needs.
func fractionDigits(text *expr.Expr) int {
	_, fraction, _ := strings.Cut(text.Value.Strings[0], ".")
	return min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), column.MaxFractionDigits)
}

func (s *builder) assign(e *expr.Expr, to column.Type) *expr.Expr {
	if !assignable(e.Type, to) && (!isStringLiteral(e) || !isDatetime(to.Kind)) {
		return s.fail("%s does not become %s by itself; use CAST", e.Type, to)
	}
	return s.coerce(e, to)
}

func assignable(from, to column.Type) bool {
	if from.IsLoose() || to.Kind == column.Variant {
		return true // if there is such a cast
	}
	if from.Kind == to.Kind && isNested(to.Kind) {
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b column.Field) bool { return assignable(a.Type, b.Type) })
	}
	_, ok := commonType(from, to)
	return ok && (to.Kind != column.Date || !from.Kind.IsTimestamp())
}

func (s *builder) unify(exprs ...*expr.Expr) []*expr.Expr {
	if slices.ContainsFunc(exprs, isNumber) {
		exprs = xslices.Map(exprs, looseAsNumber)
	}
	return s.coerceAll(exprs, s.typeOfAll(exprs))
}

func (s *builder) coerceAll(exprs []*expr.Expr, t column.Type) []*expr.Expr {
	return xslices.Map(exprs, func(e *expr.Expr) *expr.Expr { return s.coerce(e, t) })
}

// typeOfAll returns the common type, in which string literals may stand for times.
func (s *builder) typeOfAll(exprs []*expr.Expr) column.Type {
	var common column.Type
	timed := slices.IndexFunc(exprs, func(e *expr.Expr) bool { return isDatetime(e.Type.Usual().Kind) })
	hasInterval := slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return isInterval(e.Type.Kind) })
	for _, e := range exprs {
		t := e.Type
		if spelled, ok := IntervalSpelled(e); ok && hasInterval {
			t = spelled
		}
		if timed >= 0 && isStringLiteral(e) {
			t = timeLiteralType(e, exprs[timed].Type.Usual().Kind)
		}
		wider, ok := commonType(common, t)
		if !ok {
			s.fail("%s and %s have no type in common; CAST one to the other", common, t)
			break
		}
		common = wider
	}
	return common
}

// timeLiteralType returns the type to give a string that is compared or unified with a time of the given kind.
func timeLiteralType(e *expr.Expr, kind column.Kind) column.Type {
	switch {
	case kind == column.Date && (!isStringLiteral(e) || !strings.Contains(e.Value.Strings[0], ":")):
		return kind.Type()
	case kind == column.Date:
		kind = column.Timestamp
	}
	if isStringLiteral(e) {
		return column.Type{Kind: kind, Precision: fractionDigits(e)}
	}
	return column.Type{Kind: kind, Precision: column.MaxFractionDigits}
}

// numberLiteralType returns the type that a string literal would have without its quotes.
func numberLiteralType(e *expr.Expr) column.Type {
	text := strings.TrimSpace(e.Value.Strings[0])
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return column.BigInt.Type()
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	if digits := whole + fraction; digits != "" && len(digits) <= column.MaxDecimalDigits && strings.Trim(digits, "0123456789") == "" {
		return column.DecimalOf(len(digits), len(fraction))
	}
	return column.Double.Type()
}

func commonType(a, b column.Type) (column.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == column.Null, a.Kind == column.String && a.IsLoose() && b.Kind == column.String && b.IsLoose():
		return b, true
	case b.IsLoose() && (b.Kind == column.Variant || a.Kind != b.Kind):
		return commonLoose(b, a)
	case a.IsLoose() && a.Kind != b.Kind:
		return commonLoose(a, b)
	case a.Kind.IsNumeric() && b.Kind.IsNumeric():
		return commonNumber(a, b), true
	case a.Kind == b.Kind && isNested(a.Kind):
		return commonNested(a, b)
	case a.Kind == b.Kind, b.Kind.IsTimestamp() && (a.Kind == column.Date || a.Kind == column.Timestamp):
		shown := column.Type{Kind: b.Kind, Precision: max(a.ShownPrecision(), b.ShownPrecision())}
		if shown.Precision < max(a.Precision, b.Precision) {
			return shown.Finest(), true
		}
		return shown, true
	}
	return column.Type{}, false
}

// commonNumber returns the common type of two numeric types. a.Kind must not be greater than b.Kind.
func commonNumber(a, b column.Type) column.Type {
	switch {
	case b.Kind == column.Decimal:
		a = asDecimal(a)
		whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
		scale := min(max(a.Scale, b.Scale), column.MaxDecimalDigits-whole)
		return column.DecimalOf(whole+scale, scale)
	case a.Kind == column.Decimal:
		return column.Double.Type()
	}
	return b
}

func commonNested(a, b column.Type) (column.Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return column.Type{}, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i, f := range b.Fields {
		var ok bool
		if a.Fields[i].Type, ok = commonType(a.Fields[i].Type, f.Type); !ok {
			return column.Type{}, false
		}
	}
	return a, true
}

// comparable casts expressions just enough that equal values have the same representation. INT and BIGINT need no cast.
func (s *builder) comparable(exprs ...*expr.Expr) []*expr.Expr {
	s.checkComparedJSON(exprs)
	exprs = s.coerceStrings(s.compareLoose(exprs))
	common := s.typeOfAll(exprs)
	for i, e := range exprs {
		if e.Type.Kind == column.Decimal && common.Kind == column.Decimal && e.Type.Scale > common.Scale {
			common.Scale = exprs[i].Type.Scale // rounding would make unequal values equal
		}
	}
	if common.Kind == column.Float && slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Type.Kind.IsInteger() }) {
		common = column.Double.Type()
	}
	for i, e := range exprs {
		switch exact := asDecimal(e.Type); {
		case s.sameRepresentation(e.Type, common):
		case common.Kind == column.Decimal && exact.Precision-exact.Scale > common.Precision-common.Scale:
			exprs[i] = rescaleSaturating(s.cast(e, exact), common)
		default:
			exprs[i] = s.cast(e, common)
		}
	}
	return exprs
}

// rescaleSaturating raises a DECIMAL's scale for a comparison. A value that overflows is
// clamped beyond every valid DECIMAL, so it still compares correctly.
func rescaleSaturating(e *expr.Expr, to column.Type) *expr.Expr {
	raise := unary(func(x column.Int128) column.Int128 {
		if raised, ok := scaleUp(x, to.Scale-e.Type.Scale); ok {
			return raised
		}
		return column.Int128{Hi: x.Hi>>63 ^ math.MaxInt64}
	})
	return fold(expr.NewCall("saturated", to, raise.impl(), e))
}

// coerceStrings casts strings to the type of what they are compared with: any string to a time or an interval, and
// a literal or a value from JSON to a number or a boolean.
func (s *builder) coerceStrings(exprs []*expr.Expr) []*expr.Expr {
	exprs = slices.Clone(exprs)
	other := slices.IndexFunc(exprs, func(e *expr.Expr) bool { return e.Type.Kind != column.String && e.Type.Kind != column.Null })
	if other < 0 {
		return exprs
	}
	for i, e := range exprs {
		switch kind := exprs[other].Type.Kind; {
		case e.Type.Kind == column.String && isDatetime(kind):
			exprs[i] = s.coerce(e, timeLiteralType(e, kind))
		case e.Type.Kind == column.String && isInterval(kind), isExtraction(e) && (kind == column.Boolean || kind.Layout() == column.Floats):
			exprs[i] = s.coerce(e, kind.Type())
		case isExtraction(e) && kind.IsNumeric():
			exprs[i] = s.cast(e, column.DecimalOf(column.MaxDecimalDigits, bareDecimalScale))
		case isStringLiteral(e) && kind.IsNumeric():
			exprs[i] = s.coerce(e, numberLiteralType(e))
		case isStringLiteral(e) && (kind == column.Boolean || kind == column.Bytes):
			exprs[i] = s.coerce(e, kind.Type())
		}
	}
	return exprs
}

func (s *builder) sameRepresentation(a, b column.Type) bool {
	switch {
	case a.Kind == b.Kind && !isNested(a.Kind):
		return a.Scale == b.Scale
	case a.Kind.IsTimestamp() && b.Kind.IsTimestamp():
		return s.Location() == time.UTC
	}
	return (a.Kind.IsInteger() && b.Kind.IsInteger()) || (a.Kind == column.Float && b.Kind == column.Double)
}
