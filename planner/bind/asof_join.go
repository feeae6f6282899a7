package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// asOfJoin pairs each left row with the nearest right row that meets the terms: equalities
// and one inequality between the sides, and any conditions on one side alone.
func (b *Binder) asOfJoin(j *ast.Join, kind algebra.JoinKind, left, right plan.Node, terms []*expr.Expr) plan.Node {
	var at ast.Node = j
	if j.On != nil {
		at = j.On
	}
	if slices.ContainsFunc(terms, b.hasSubquery) {
		fail(at, "an ASOF JOIN cannot have a subquery in ON; move it to WHERE, or into one side")
	}
	if len(correlation(left, right)) > 0 {
		fail(j.Right, "the right side of an ASOF JOIN cannot read the left; move the condition to ON")
	}
	lefts, rights := idSet(left), idSet(right)
	reads := func(e *expr.Expr, side map[int]bool) bool {
		return slices.ContainsFunc(e.Columns(), func(id int) bool { return side[id] })
	}
	var ofRight, condition []*expr.Expr
	var comparisons []plan.Comparison
	for _, term := range terms {
		c, ok := plan.ComparisonOf(term)
		if ok && reads(c.Left, rights) {
			c = c.Flipped()
		}
		switch {
		case !reads(term, rights):
			condition = append(condition, term)
		case !reads(term, lefts):
			ofRight = append(ofRight, term)
		case !ok || reads(c.Left, rights) || reads(c.Right, lefts):
			fail(at, "an ASOF JOIN compares its sides only by = and one of <, <=, > and >=; move other conditions to WHERE")
		default:
			comparisons = append(comparisons, c)
		}
	}
	l, r := b.project(left), b.project(b.filter(right, ofRight))
	join := &plan.TemporalJoin{Kind: kind, Versions: &plan.Versions{}}
	for _, c := range comparisons {
		if k := c.Left.Type.Kind; k != c.Right.Type.Kind || k.Layout() != column.Ints { // the sides are compared as they are stored
			pair := b.unify(at, c.Left, c.Right)
			c.Left, c.Right = pair[0], pair[1]
		}
		ofLeft, ofRight := l.column(c.Left), r.column(c.Right)
		switch {
		case c.Op == "=":
			condition = append(condition, b.call(at, "=", ofLeft.Ref(), ofRight.Ref()))
		case c.Op == plan.NotDistinct:
			condition = append(condition, b.negated(at, "is distinct from", ofLeft.Ref(), ofRight.Ref()))
		case join.IsAsOf():
			fail(at, "an ASOF JOIN has one inequality between its sides; move the other to WHERE")
		default:
			join.Time, join.Versions.Time, join.Versions.Inequality = ofLeft.ID, ofRight.ID, c.Op
			continue
		}
		join.Versions.Key = append(join.Versions.Key, ofRight.ID)
	}
	if !join.IsAsOf() {
		fail(at, "an ASOF JOIN needs an inequality between its sides that says what is nearest, such as a.ts >= b.ts")
	}
	join.Left, join.Right, join.Condition = l.node(), r.node(), expr.NewAnd(condition...)
	return join
}
