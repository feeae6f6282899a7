package flinksql

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// sql is an expression in Flink's dialect, with the same type as in streamsql. An INTERVAL is the exception: Flink can
// do little with one, so it is written as a BIGINT of microseconds or an INT of months.
type sql struct {
	text       string
	precedence plan.Precedence
}

func atomic(text string) sql { return sql{text, plan.PrecAtom} }

// withPrecedence returns the same text as an operation of some precedence.
func (s sql) withPrecedence(p plan.Precedence) sql { return sql{s.text, p} }

// within returns the text as an operand, in parentheses if its precedence is lower than least.
func (s sql) within(least plan.Precedence) string {
	if s.precedence < least {
		return "(" + s.text + ")"
	}
	return s.text
}

// maxExprBytes bounds the text of an expression, which shared subexpressions can make exponentially long.
const maxExprBytes = 1 << 20

// exprWriter writes expressions over the columns of a selectBuilder.
type exprWriter struct {
	*writer
	values map[int]value
	// mayRetract is set if Flink may evaluate the expression for intermediate rows that it later retracts.
	mayRetract bool
}

func (w *writer) in(b selectBuilder) exprWriter { return exprWriter{w, b.values, b.updating} }

func (s exprWriter) expr(e *expr.Expr) (written sql) {
	switch e.Op {
	case expr.Column:
		return s.values[e.Index].sql
	case expr.Literal:
		return s.literal(e)
	case expr.And:
		written = sql{xslices.Join(e.Args, " AND ", func(e *expr.Expr) string { return s.expr(e).within(plan.PrecNot) }), plan.PrecAnd}
	case expr.Or:
		written = sql{xslices.Join(e.Args, " OR ", func(e *expr.Expr) string { return s.expr(e).within(plan.PrecAnd) }), plan.PrecOr}
	case expr.Coalesce:
		written = atomic("COALESCE(" + s.list(e.Args) + ")")
	case expr.Case:
		written = s.caseWhen(e.Args)
	case expr.Call:
		written = s.call(e)
	}
	if len(written.text) > maxExprBytes {
		refuse("SELECT", "an expression is longer than 1 MiB once its functions are written out; compute parts of it in a subquery")
	}
	return written
}

func (s exprWriter) list(exprs []*expr.Expr) string {
	return xslices.Join(exprs, ", ", func(e *expr.Expr) string { return s.expr(e).text })
}

func (s exprWriter) caseWhen(args []*expr.Expr) sql {
	var text strings.Builder
	text.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + s.expr(args[0]).text + " THEN " + s.expr(args[1]).text)
	}
	if !args[0].IsNull() {
		text.WriteString(" ELSE " + s.expr(args[0]).text)
	}
	return atomic(text.String() + " END")
}

// element writes an expression within a list, casting a string literal as member does.
func (s exprWriter) element(e *expr.Expr) sql {
	if e.Op == expr.Literal && e.Name == "" {
		return atomic(s.member(e.Value, 0))
	}
	return s.expr(e)
}

// untyped writes a value whose exact type does not matter, so that a number needs no CAST.
func (s exprWriter) untyped(e *expr.Expr) sql {
	if e.Op == expr.Literal && e.Name == "" && !e.IsNull() && e.Type.Kind.IsInteger() {
		return number(formatValue(e.Value, 0))
	}
	return s.expr(e)
}

func (w *writer) cast(s sql, to column.Type) sql {
	return atomic("CAST(" + s.text + " AS " + typeName(to) + ")")
}

func typeName(t column.Type) string {
	switch t.Kind {
	case column.Null:
		return "BOOLEAN" // any will do, and Flink needs one
	case column.Variant:
		refuse("VARIANT", "Flink's does not take its type from each use; declare the type that the values have")
	case column.Interval:
		return "BIGINT"
	case column.MonthInterval:
		return "INT"
	case column.Time:
		if t.Precision > 0 {
			refuse("TIME", "Flink 2.1 has no fractions of a second in one; use TIME(0)")
		}
	case column.Array, column.Map, column.Row:
		return t.Kind.String() + "<" + xslices.Join(t.Fields, ", ", func(f column.Field) string {
			if t.Kind == column.Row {
				return ident(f.Name) + " " + typeName(f.Type)
			}
			return typeName(f.Type)
		}) + ">"
	}
	return t.String()
}

func isInterval(t column.Type) bool {
	return t.Kind == column.Interval || t.Kind == column.MonthInterval
}

// containsType reports whether a type, or any within it, passes a test.
func containsType(t column.Type, test func(column.Type) bool) bool {
	return test(t) || slices.ContainsFunc(t.Fields, func(f column.Field) bool { return containsType(f.Type, test) })
}
