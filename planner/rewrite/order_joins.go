package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// orderJoins avoids the cross product in FROM a, b, c WHERE a.x = c.x AND b.y = c.y. Where a run of
// inner joins has one without a key, it joins next the first table that has a key to those before it.
// Otherwise the order is the one written, since nothing is known of the size of a stream.
func orderJoins(f forest) forest {
	return f.rewrite(func(n plan.Node, u uses) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || join.Kind != plan.Inner {
			return n
		}
		var written joinRun
		written.add(join, u)
		if written.keyless == 0 {
			return n
		}
		if reordered, keyless := written.reorder(); keyless < written.keyless {
			return reordered
		}
		return n
	})
}

// joinRun is a tree of inner joins, taken apart.
type joinRun struct {
	tables  []plan.Node
	terms   []*expr.Expr
	keyless int // counts joins
}

func (r *joinRun) add(join *plan.Join, u uses) {
	for _, side := range join.Inputs() {
		if inner, ok := side.(*plan.Join); ok && inner.Kind == plan.Inner && !u.shared(side) {
			r.add(inner, u)
		} else {
			r.tables = append(r.tables, side)
		}
	}
	terms := join.Condition.Terms(expr.And)
	if firstKey(terms, yields(join.Left), yields(join.Right)) < 0 {
		r.keyless++
	}
	r.terms = append(r.terms, terms...)
}

func (r *joinRun) reorder() (joined plan.Node, keyless int) {
	joined, waiting, terms := r.tables[0], r.tables[1:], r.terms
	for len(waiting) > 0 {
		left := yields(joined)
		next := slices.IndexFunc(waiting, func(n plan.Node) bool { return firstKey(terms, left, yields(n)) >= 0 })
		if next < 0 {
			next, keyless = 0, keyless+1
		}
		join := &plan.Join{Left: joined, Right: waiting[next]}
		key, both := firstKey(terms, left, yields(join.Right)), way{columns: yields(join)}
		var here, later []*expr.Expr
		for i, term := range terms {
			if i == key || both.admits(term, len(later) > 0) {
				here = append(here, term)
			} else {
				later = append(later, term)
			}
		}
		join.Condition = expr.NewAnd(here...)
		joined, waiting, terms = join, slices.Delete(waiting, next, next+1), later
	}
	return plan.NewFilter(joined, terms...), keyless
}
