package bind

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// CheckFunction binds a function that is about to be declared, and returns the type of its result.
// One with a parameter of no type can be bound only where it is called.
func (b *Binder) CheckFunction(f *ast.CreateFunction) (_ column.Type, err error) {
	defer ast.Recover(&err)
	if slices.ContainsFunc(f.Params, func(p ast.Param) bool { return p.Type == nil }) {
		return column.Null.Type(), nil
	}
	return b.functionBody(f.Name, f.Name, f.Params, b.paramColumns(f.Params), f.Body).Type, nil
}

// CheckAggregate binds an aggregate that is about to be declared.
func (b *Binder) CheckAggregate(a *ast.CreateAggregate) (err error) {
	defer ast.Recover(&err)
	b.foldStep(a.Name, a)
	return nil
}

// inline returns a user's function with the arguments in place of its parameters.
func (b *Binder) inline(e *ast.Call, f *ast.CreateFunction, args []*expr.Expr) *expr.Expr {
	return b.functionBody(e, f.Name, f.Params, b.arguments(e, f.Params, args), f.Body)
}

// fold binds a call of a user's aggregate.
func (b *Binder) fold(e *ast.Call, a *ast.CreateAggregate, args []*expr.Expr) *aggregate.Bound {
	return aggregate.Fold(e.Name, b.arguments(e, a.Params, args), typeOf(a.State.Type, b.env), b.foldStep(e, a))
}

// foldStep returns an aggregate's next state, in terms of its arguments and then its state.
func (b *Binder) foldStep(at ast.Node, a *ast.CreateAggregate) *expr.Expr {
	params := append(slices.Clone(a.Params), a.State)
	step := b.functionBody(at, a.Name, params, b.paramColumns(params), a.Body)
	if step.Volatility() != expr.Immutable {
		fail(a.Body, "an aggregate's step may run again, so it cannot read the clock or a random number; pass that as an argument")
	}
	return b.assign(a.Body, step, b.fieldOf(a.State))
}

func (b *Binder) functionBody(at ast.Node, name ast.Ident, params []ast.Param, args []*expr.Expr, body ast.Expr) *expr.Expr {
	what := "function " + strings.ToLower(name.Name)
	defer b.expand(at, what)()
	checkDistinct(xslices.Map(params, func(p ast.Param) ast.Ident { return p.Name }))
	s := &scope{clause: what}
	for i, p := range params {
		s.columns = append(s.columns, binding{name: p.Name.Name, value: args[i]})
	}
	return b.expr(body, s)
}

func (b *Binder) arguments(e *ast.Call, params []ast.Param, args []*expr.Expr) []*expr.Expr {
	checkArity(e, len(params), len(params))
	converted := make([]*expr.Expr, len(args))
	for i, p := range params {
		if converted[i] = args[i]; p.Type != nil {
			converted[i] = b.assign(e.Args[i], args[i], b.fieldOf(p))
		}
	}
	return converted
}

// paramColumns returns each parameter as the column at its position.
func (b *Binder) paramColumns(params []ast.Param) []*expr.Expr {
	columns := make([]*expr.Expr, len(params))
	for i, p := range params {
		columns[i] = expr.NewColumn(i, p.Name.Name, typeOf(p.Type, b.env))
	}
	return columns
}

func (b *Binder) fieldOf(p ast.Param) column.Field {
	return column.Field{Name: p.Name.Name, Type: typeOf(p.Type, b.env)}
}
