package bind

import (
	"errors"
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// expr binds an expression.
func (b *Binder) expr(e ast.Expr, s *scope) *expr.Expr {
	if len(b.expanding) > 0 {
		b.expressions++
	}
	if b.expressions > maxExpressions {
		fail(e, "with its views and functions written out, the statement has over %d terms; split it up", maxExpressions)
	}
	switch e := e.(type) {
	case *ast.Literal:
		if e.Secret && b.client != nil {
			check(e, ErrSecret)
		}
		return literal(e)
	case *ast.Parameter:
		return b.parameter(e)
	case *ast.Interval:
		return interval(e)
	case *ast.Lambda:
		failMisplacedLambda(e)
	case *ast.Name:
		if value := s.parameter(e); value != nil {
			return value
		}
		if s.match != nil {
			return s.match.name(e, s)
		}
		return b.name(e, s).value
	case *ast.Field:
		return field(b.expr(e.X, s), e.Name).value
	case *ast.Case:
		return b.caseExpr(e, s)
	case *ast.Cast:
		return s.eventTime(b.castExpr(e, s))
	case *ast.Call:
		call := b.callExpr(e, s)
		checkFields(e, call.Type)
		return s.eventTime(call)
	case *ast.Subquery:
		return b.scalarSubquery(e, s)
	case *ast.In:
		if e.Query == nil {
			return b.inList(e, s)
		}
	}
	return b.subqueryPredicate(e, s).value(b, e)
}

func (b *Binder) exprs(list []ast.Expr, s *scope) []*expr.Expr {
	return xslices.Map(list, func(e ast.Expr) *expr.Expr { return b.expr(e, s) })
}

// eventTime returns the event-time column if e equals its definition, since only the column has a watermark. Otherwise it returns e.
func (s *scope) eventTime(e *expr.Expr) *expr.Expr {
	if e.Type.Kind.IsTimestamp() {
		for _, c := range s.columns {
			if c.definition != nil && c.definition.Equal(e) {
				return c.value
			}
		}
	}
	return e
}

// condition binds an expression that must be a BOOLEAN.
func (b *Binder) condition(e ast.Expr, s *scope) *expr.Expr {
	bound := b.env.For(b.client.typedAs(b.expr(e, s), column.Boolean.Type()), column.Boolean.Type())
	if kind := bound.Type.Kind; kind != column.Boolean && kind != column.Null {
		fail(e, "a condition must be BOOLEAN, and this is %s; compare it with something", bound.Type)
	}
	return b.cast(e, bound, column.Boolean.Type())
}

func (b *Binder) caseExpr(e *ast.Case, s *scope) *expr.Expr {
	var operand *expr.Expr
	if e.Operand != nil {
		operand = b.expr(e.Operand, s)
	}
	var conditions, results []*expr.Expr
	for _, when := range e.Whens {
		if operand == nil {
			conditions = append(conditions, b.condition(when.Cond, s))
		} else {
			conditions = append(conditions, b.call(when.Cond, "=", operand, b.expr(when.Cond, s)))
		}
		results = append(results, b.expr(when.Result, s))
	}
	otherwise := expr.Null(column.Null.Type())
	if e.Else != nil {
		otherwise = b.expr(e.Else, s)
	}
	results = b.unify(e, append(results, otherwise)...)
	var args []*expr.Expr
	for i, condition := range conditions {
		args = append(args, condition, results[i])
	}
	return expr.NewCase(append(args, results[len(conditions)])...)
}

func (b *Binder) castExpr(e *ast.Cast, s *scope) *expr.Expr {
	cast := b.env.Cast
	if e.Try {
		cast = b.env.TryCast
	}
	to := typeOf(e.Type, b.env)
	x := b.client.typedAs(b.expr(e.X, s), to)
	if isBareDecimal(e.Type) {
		to = b.env.BareDecimal(x)
	}
	if spelled, ok := function.IntervalSpelled(x); ok && e.Type.Kind == ast.DayTimeIntervalType {
		to = spelled
	}
	if result := b.jsonCast(e, x); result != nil {
		return result
	}
	result, err := cast(x, to)
	check(e, err)
	if length := e.Type.Precision; e.Type.Kind == ast.StringType && length != ast.Unspecified && length < math.MaxInt32 {
		return b.call(e, "substring", result, bigint(1), bigint(int64(length)))
	}
	if text, ok := e.X.(*ast.Literal); ok && e.Literal && !text.Secret {
		return evaluate(e, result)
	}
	return result
}

func (b *Binder) inList(e *ast.In, s *scope) *expr.Expr {
	left := b.operands(e.X, s)
	if len(left) == 1 {
		return b.call(e, "in", append(left, b.exprs(e.List, s)...)...)
	}
	return expr.NewOr(xslices.Map(e.List, func(item ast.Expr) *expr.Expr {
		return b.compare(item, "=", left, b.operands(item, s))
	})...)
}

// operands binds the fields of (a, b), or any other expression as a list of one.
func (b *Binder) operands(e ast.Expr, s *scope) []*expr.Expr {
	if row, ok := e.(*ast.Call); ok && row.Name == "row" && len(row.Args) > 1 {
		return b.exprs(row.Args, s)
	}
	return []*expr.Expr{b.expr(e, s)}
}

// compare returns the condition that a comparison holds for each pair of values.
func (b *Binder) compare(at ast.Node, op string, left, right []*expr.Expr) *expr.Expr {
	if len(left) != len(right) {
		fail(at, "%s cannot be compared with %d", plural(len(left), "value"), len(right))
	}
	terms := make([]*expr.Expr, len(left))
	for i := range left {
		terms[i] = b.call(at, op, left[i], right[i])
	}
	return expr.NewAnd(terms...)
}

// call applies a built-in scalar function or an operator.
func (b *Binder) call(at ast.Node, name string, args ...*expr.Expr) *expr.Expr {
	args = b.typedArgs(name, args)
	b.client.noteCall(name, args)
	e, err := b.env.Call(name, args...)
	if missing, ok := errors.AsType[*function.NoFieldError](err); ok { // row['key'] fails as row.key would
		field(missing.Row, ast.Ident{Span: at.Pos(), Name: missing.Name})
	}
	check(at, err)
	return b.client.bounded(at, e)
}

func (b *Binder) negated(at ast.Node, predicate string, args ...*expr.Expr) *expr.Expr {
	return b.call(at, "not", b.call(at, predicate, args...))
}

func (b *Binder) cast(at ast.Node, e *expr.Expr, to column.Type) *expr.Expr {
	e, err := b.env.Cast(e, to)
	check(at, err)
	return e
}

// assign converts a value for the column or parameter that is to hold it.
func (b *Binder) assign(at ast.Node, e *expr.Expr, to column.Field) *expr.Expr {
	e, err := b.env.Assign(b.client.typedAs(e, to.Type), to.Type)
	if err != nil {
		fail(at, "for %s: %w", column.QuoteName(to.Name), err)
	}
	return e
}

func (b *Binder) unify(at ast.Node, exprs ...*expr.Expr) []*expr.Expr {
	exprs, err := b.env.Unify(b.client.alike(exprs)...)
	check(at, err)
	return exprs
}
