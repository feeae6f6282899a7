package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// subqueryPredicate is EXISTS, IN, ANY or ALL, split into conditions that are never NULL. Before any negation,
// it is TRUE if matches is TRUE, or else NULL if any of unknown is TRUE, or else FALSE.
type subqueryPredicate struct {
	matches *expr.Expr
	unknown []*expr.Expr
	negated bool
}

// value returns the predicate in three-valued logic.
func (t subqueryPredicate) value(b *Binder, at ast.Node) *expr.Expr {
	value := t.matches
	if len(t.unknown) > 0 {
		value = expr.NewOr(value, expr.NewAnd(expr.NewOr(t.unknown...), expr.Null(column.Boolean.Type())))
	}
	if t.negated {
		return b.call(at, "not", value)
	}
	return value
}

// terms returns conditions that are all TRUE exactly when the predicate is.
func (t subqueryPredicate) terms(b *Binder, at ast.Node) []*expr.Expr {
	if !t.negated {
		return []*expr.Expr{t.matches}
	}
	return xslices.Map(append([]*expr.Expr{t.matches}, t.unknown...), func(e *expr.Expr) *expr.Expr { return b.call(at, "not", e) })
}

// conjuncts binds a condition, which may be nil, for a clause that treats NULL as FALSE.
func (b *Binder) conjuncts(e ast.Expr, s *scope) []*expr.Expr {
	if e == nil {
		return nil
	}
	if and, ok := e.(*ast.Call); ok && and.Name == "and" {
		return slices.Concat(xslices.Map(and.Args, func(arg ast.Expr) []*expr.Expr { return b.conjuncts(arg, s) })...)
	}
	operand, negated := e, false
	for not, ok := e.(*ast.Call); ok && not.Name == "not"; not, ok = operand.(*ast.Call) {
		operand, negated = not.Args[0], !negated
	}
	if !isSubqueryPredicate(operand) {
		return []*expr.Expr{b.condition(e, s)}
	}
	t := b.subqueryPredicate(operand, s)
	t.negated = t.negated != negated
	return t.terms(b, e)
}

func isSubqueryPredicate(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Exists, *ast.Quantified:
		return true
	case *ast.In:
		return e.Query != nil
	}
	return false
}

func (b *Binder) subqueryPredicate(e ast.Expr, s *scope) subqueryPredicate {
	switch e := e.(type) {
	case *ast.In:
		return b.compareAny(e, b.operands(e.X, s), "=", b.nestedQuery(e, e.Query, s))
	case *ast.Quantified:
		op := e.Op
		if e.All { // x > ALL (q) is NOT x <= ANY (q)
			op = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[op]
		}
		t := b.compareAny(e, b.operands(e.X, s), op, b.nestedQuery(e, e.Query, s))
		t.negated = e.All
		return t
	}
	return subqueryPredicate{matches: b.exists(e, b.nestedQuery(e, e.(*ast.Exists).Query, s).node)}
}

// compareAny binds left op ANY (r). Equality becomes a semi join, and any other comparison uses the MIN or MAX of r.
func (b *Binder) compareAny(at ast.Node, left []*expr.Expr, op string, r relation) subqueryPredicate {
	if len(left) != len(r.columns) {
		fail(at, "the subquery selects %s, to compare with %s", plural(len(r.columns), "column"), plural(len(left), "value"))
	}
	if op == "=" {
		return subqueryPredicate{matches: b.exists(at, plan.NewFilter(r.node, b.compare(at, op, left, valuesOf(r)))), unknown: b.unknownConditions(at, left, r)}
	}
	if len(left) > 1 {
		fail(at, "several values at once can be compared only with IN, = ANY and <> ALL")
	}
	ends := map[string][]string{"<": {"max"}, "<=": {"max"}, ">": {"min"}, ">=": {"min"}, "<>": {"min", "max"}}[op]
	hits := xslices.Map(ends, func(end string) *expr.Expr {
		return b.call(at, op, left[0], b.aggregateSubquery(at, r.node, end, r.columns[0].value))
	})
	return subqueryPredicate{matches: expr.NewCoalesce(expr.NewOr(hits...), expr.Bool(false)), unknown: b.unknownConditions(at, left, r)}
}

// unknownConditions returns conditions of which one is TRUE if, because of a NULL, left compares as unknown with some row of r.
func (b *Binder) unknownConditions(at ast.Node, left []*expr.Expr, r relation) []*expr.Expr {
	anyNull := func(values []*expr.Expr) *expr.Expr {
		return expr.NewOr(xslices.Map(values, func(e *expr.Expr) *expr.Expr { return b.call(at, "is null", e) })...)
	}
	if len(left) == 1 {
		hasNull := b.aggregateSubquery(at, r.node, "max", anyNull(valuesOf(r))) // NULL if r is empty
		return []*expr.Expr{expr.NewAnd(b.negated(at, "is null", hasNull), expr.NewOr(hasNull, anyNull(left)))}
	}
	// These joins have no key, so each is limited to the rows of one side that have a NULL.
	open := func(r relation, guard *expr.Expr) *expr.Expr {
		return b.exists(at, plan.NewFilter(r.node, guard, b.call(at, "is null", b.compare(at, "=", left, valuesOf(r)))))
	}
	first, second := b.withFreshIDs(r), b.withFreshIDs(r)
	return []*expr.Expr{open(first, anyNull(valuesOf(first))), expr.NewAnd(anyNull(left), open(second, anyNull(left)))}
}

func valuesOf(r relation) []*expr.Expr {
	return xslices.Map(r.columns, func(c binding) *expr.Expr { return c.value })
}
