package bind

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/parser/ast"
)

// literal types a constant as Flink does. A secret one is labelled with its text, to be shown instead.
func literal(l *ast.Literal) *expr.Expr {
	var e *expr.Expr
	switch l.Kind {
	case ast.NullLiteral:
		e = expr.Null(column.Null.Type())
	case ast.BoolLiteral:
		e = expr.Bool(l.Value == "true")
	case ast.IntegerLiteral, ast.DecimalLiteral:
		e = exactNumber(l)
	case ast.FloatLiteral:
		e = double(l)
	case ast.StringLiteral:
		e = expr.Const(column.String.Type(), l.Value)
	case ast.BytesLiteral:
		e = expr.Const(column.Bytes.Type(), l.Value)
	}
	if l.Secret {
		e.Name = l.Text()
	}
	return e
}

// exactNumber returns the first of INT, BIGINT, DECIMAL and DOUBLE that holds the number.
func exactNumber(l *ast.Literal) *expr.Expr {
	if n, err := strconv.ParseInt(l.Value, 10, 64); err == nil {
		if column.Int.Holds(n) {
			return expr.Const(column.Int.Type(), n)
		}
		return bigint(n)
	}
	whole, fraction, _ := strings.Cut(l.Value, ".")
	digits := len(strings.TrimLeft(whole, "-0")) + len(fraction)
	if digits > column.MaxDecimalDigits {
		return double(l)
	}
	n, _ := new(big.Int).SetString(whole+fraction, 10)
	value, _ := column.Int128OfBig(n)
	precision := min(max(digits, len(fraction)+1), column.MaxDecimalDigits) // the zero of 0.5 counts
	return expr.Const(column.DecimalOf(precision, len(fraction)), value)
}

func double(l *ast.Literal) *expr.Expr {
	value, err := strconv.ParseFloat(l.Value, 64)
	if err != nil {
		fail(l, "the number is too large for a DOUBLE")
	}
	return expr.Const(column.Double.Type(), value)
}

func bigint(n int64) *expr.Expr { return expr.Const(column.BigInt.Type(), n) }

func interval(i *ast.Interval) *expr.Expr {
	if i.YearMonth {
		return expr.Const(column.MonthInterval.Type(), i.Months)
	}
	return expr.Const(column.Interval.Type(), i.Micros)
}

// constant evaluates an expression that must be the same for every row and batch.
func (b *Binder) constant(e ast.Expr) *expr.Expr {
	ast.Walk(e, func(e ast.Expr) bool {
		if _, ok := e.(*ast.Name); ok {
			fail(e, "a constant is needed here, not a column")
		}
		return true
	})
	bound := b.expr(e, &scope{clause: "a constant"})
	if bound.Volatility() != expr.Immutable {
		fail(e, "a constant is needed here, and this changes over time")
	}
	return evaluate(e, bound)
}

func evaluate(at ast.Node, e *expr.Expr) *expr.Expr {
	value, err := expr.Evaluate(e)
	check(at, err)
	return value
}

// integer evaluates a constant whole number. what names it in an error.
func (b *Binder) integer(e ast.Expr, what string, least int64) int64 {
	value := b.constant(e)
	if !value.Type.Kind.IsInteger() || value.IsNull() || value.Value.Ints[0] < least {
		fail(e, "%s must be a whole number, %d or more", what, least)
	}
	return value.Value.Ints[0]
}

// duration evaluates a constant length of time, in microseconds.
func (b *Binder) duration(e ast.Expr) int64 {
	value := b.constant(e)
	if spelled, ok := function.IntervalSpelled(value); ok {
		value = b.cast(e, value, spelled)
	}
	if value.Type.Kind == column.MonthInterval {
		fail(e, "months and years differ in length; give the interval in days or less")
	}
	if value.Type.Kind != column.Interval || value.IsNull() {
		fail(e, "an interval is needed here, such as INTERVAL '1' MINUTE")
	}
	if length := value.Value.Ints[0]; length < -window.MaxLength || length > window.MaxLength {
		fail(e, "the interval is longer than the limit of 10,000 years; use a shorter one")
	}
	return value.Value.Ints[0]
}
