package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
)

const lambdaClause = "a lambda"

// scalarArgs binds the arguments of a built-in function. A lambda comes last, since the others give its parameters their types.
func (b *Binder) scalarArgs(e *ast.Call, f *function.Function, s *scope) []*expr.Expr {
	const at = function.LambdaArg
	if len(e.Args) > at {
		if lambda, ok := e.Args[at].(*ast.Lambda); ok {
			others := b.exprs(slices.Delete(slices.Clone(e.Args), at, at+1), s)
			return slices.Insert(others, at, b.lambda(lambda, e, f.LambdaParams(others), others[0], s))
		}
	}
	return b.exprs(e.Args, s)
}

func (b *Binder) lambda(e *ast.Lambda, call *ast.Call, types []column.Type, list *expr.Expr, s *scope) *expr.Expr {
	switch kind := list.Type.Kind; {
	case types == nil:
		failMisplacedLambda(e)
	case kind != column.Array && kind != column.Null:
		fail(call.Args[0], "%s needs an ARRAY, and this is %s", upperName(call), list.Type)
	case len(e.Params) > len(types):
		fail(e.Params[len(types)], "the lambda of %s takes at most %s", upperName(call), plural(len(types), "parameter"))
	}
	checkDistinct(e.Params)
	inner := *s
	inner.clause, inner.allowed, inner.parameters = lambdaClause, s.allowed&^(subqueries|unnests), slices.Clone(s.parameters)
	params := make([]*expr.Expr, len(e.Params))
	for i, name := range e.Params {
		params[i] = b.ids.New(name.Name, types[i]).Ref()
		inner.parameters = append(inner.parameters, binding{name: name.Name, value: params[i]})
	}
	return function.Lambda(params, b.expr(e.Body, &inner))
}

func failMisplacedLambda(e *ast.Lambda) {
	fail(e, "a lambda can only be the second argument of LIST_TRANSFORM, LIST_FILTER or LIST_REDUCE")
}

// parameter returns the innermost lambda's parameter that a name stands for, or a field of it. It returns nil if there is none.
func (s *scope) parameter(n *ast.Name) *expr.Expr {
	found := matching(s.parameters, n.Parts[0].Name, nameOfBinding)
	if len(found) == 0 {
		return nil
	}
	if s.clause != lambdaClause {
		fail(n, "a lambda's parameter cannot be used in %s; use UNNEST to make rows of the elements", s.clause)
	}
	value := found[len(found)-1].value
	for _, name := range n.Parts[1:] {
		value = field(value, name).value
	}
	return value
}
