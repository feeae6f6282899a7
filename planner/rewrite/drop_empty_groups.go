package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/plan"
)

// dropEmptyGroups simplifies a correlated aggregate, as in WHERE qty < (SELECT AVG(qty) … WHERE product = p.id). The binder gives it a group
// for each outer row's key, even one with no rows. If the condition rejects such a group, the aggregate need not read the outer rows at all.
func (o Options) dropEmptyGroups(f forest) forest {
	dropped := false
	f = f.rewrite(func(n plan.Node, u uses) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || join.Kind.KeepsUnmatchedRight() {
			return n
		}
		terms := join.Condition.Terms(expr.And)
		right := withoutEmptyGroups(join.Right, terms, u)
		if right == join.Right || o.Rules.Predates(compat.DropEmptyGroups) {
			return n
		}
		dropped = true
		terms = xslices.Map(terms, func(term *expr.Expr) *expr.Expr { return plainEquality(term, right) })
		return &plan.Join{Kind: join.Kind, Left: join.Left, Right: right, Condition: expr.NewAnd(terms...)}
	})
	if dropped {
		return o.pushFilters(f) // into the outer rows, which are no longer shared
	}
	return f
}

// withoutEmptyGroups returns n itself, unless it can leave out groups that would not meet some terms.
func withoutEmptyGroups(n plan.Node, terms []*expr.Expr, u uses) plan.Node {
	if u.shared(n) {
		return n
	}
	switch n := n.(type) {
	case *plan.Project:
		by := plan.Definitions(n.Outputs)
		return plan.WithInputs(n, withoutEmptyGroups(n.Input, xslices.Map(terms, func(e *expr.Expr) *expr.Expr { return plan.Substitute(e, by) }), u))
	case *plan.Filter:
		return plan.WithInputs(n, withoutEmptyGroups(n.Input, slices.Concat(n.Condition.Terms(expr.And), terms), u))
	case *plan.Aggregate:
		union, ok := n.Input.(*plan.Union)
		if !ok || u.shared(union) || !isPadded(n, union) || !slices.ContainsFunc(terms, func(term *expr.Expr) bool { return rejectsEmpty(term, n.Calls) }) {
			return n
		}
		rows := union.Branches[0]
		input := &plan.Project{Input: rows.Input}
		for i, c := range union.Outputs {
			input.Outputs = append(input.Outputs, plan.Output{Column: c, Expr: columnOf(rows.Input, rows.Columns[i]).Ref()})
		}
		return &plan.Aggregate{Input: input, Keys: n.Keys, Calls: xslices.Map(n.Calls, func(call plan.Call) plan.Call {
			if definition(input, call.Filter).IsBool(true) {
				call.Filter = plan.None
			}
			return call
		})}
	}
	return n
}

// isPadded reports whether the second of a union's two branches only makes groups, and counts in no call.
func isPadded(n *plan.Aggregate, union *plan.Union) bool {
	return len(union.Branches) == 2 && len(n.Keys) > 0 && len(n.Sets) == 0 && xslices.Every(n.Calls, func(call plan.Call) bool {
		pads := union.Branches[1]
		return call.Filter != plan.None && definition(pads.Input, pads.Columns[plan.IndexOf(union.Outputs, call.Filter)]).IsNull()
	})
}

// definition follows a column upstream through projections and filters, to the expression that computes it.
func definition(n plan.Node, id int) *expr.Expr {
	switch n := n.(type) {
	case *plan.Filter:
		return definition(n.Input, id)
	case *plan.Project:
		e := plan.Definitions(n.Outputs)[id]
		if e.Op == expr.Column {
			return definition(n.Input, e.Index)
		}
		return e
	}
	return columnOf(n, id).Ref()
}

// rejectsEmpty reports whether a term is never TRUE of a group that has no rows.
func rejectsEmpty(term *expr.Expr, calls []plan.Call) bool {
	null, zero := idSet{}, map[int]*expr.Expr{}
	for _, call := range calls {
		switch call.Function.Name {
		case "count":
			zero[call.Output.ID] = expr.Const(call.Output.Type, int64(0))
		case "sum", "avg", "min", "max", "single_value":
			null.add(call.Output.ID)
		}
	}
	return null.rejectsNulls(term) || simplify(plan.Substitute(term, zero)).IsBool(false)
}

// plainEquality returns a = b for a IS NOT DISTINCT FROM b, if one of them is a column of n that is never NULL.
func plainEquality(term *expr.Expr, n plan.Node) *expr.Expr {
	c, ok := plan.ComparisonOf(term)
	if !ok || c.Op != plan.NotDistinct || c.Right.Op != expr.Column || !outputIDs(n)[c.Right.Index] || !isNeverNull(n, c.Right.Index) {
		return term
	}
	if equal, err := (function.Env{}).Call("=", c.Left, c.Right); err == nil {
		return equal
	}
	return term
}

func isNeverNull(n plan.Node, id int) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return setOf(id).rejectsNulls(n.Condition) || isNeverNull(n.Input, id)
	case *plan.Project:
		e := plan.Definitions(n.Outputs)[id]
		return e.Op == expr.Column && isNeverNull(n.Input, e.Index)
	case *plan.Aggregate:
		return len(n.Sets) == 0 && slices.Contains(n.Keys, id) && isNeverNull(n.Input, id)
	case *plan.Join:
		return n.Kind == algebra.InnerJoin && setOf(id).rejectsNulls(n.Condition)
	}
	return false
}
