package rewrite

import (
	"math"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// findTops turns each Limit, and each filter on a row's rank, into a Top, which keeps few rows.
func findTops(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		switch n := n.(type) {
		case *plan.Limit:
			return &plan.Top{Input: n.Input, Order: n.Order, Count: n.Count, Offset: n.Offset}
		case *plan.Filter:
			if over, ok := n.Input.(*plan.Over); ok && len(over.Calls) == 1 && over.Calls[0].Kind.IsRanking() {
				return topOf(n, over)
			}
		}
		return n
	})
}

func topOf(filter *plan.Filter, over *plan.Over) plan.Node {
	call := over.Calls[0]
	count := int64(math.MaxInt64)
	var rest []*expr.Expr
	for _, term := range filter.Condition.Terms(expr.And) {
		most, whole := rankBound(term, call.Output.ID)
		count = min(count, most)
		if !whole {
			rest = append(rest, term)
		}
	}
	if count == math.MaxInt64 {
		return filter
	}
	top := &plan.Top{Input: over.Input, Partition: over.Partition, Order: over.Order, Kind: call.Kind, Count: max(count, 0)}
	if count != 1 {
		top.Rank = call.Output
		return plan.NewFilter(top, rest...)
	}
	ranked := keepAll(top)
	ranked.Outputs = append(ranked.Outputs, plan.Output{Column: call.Output, Expr: expr.Const(call.Output.Type, int64(1))})
	return plan.NewFilter(ranked, rest...)
}

// rankBound returns the greatest rank that a term allows, and whether it says no more than that.
func rankBound(term *expr.Expr, rank int) (most int64, whole bool) {
	c, ok := plan.ComparisonOf(term)
	if ok && c.Left.Op == expr.Literal {
		c = c.Flipped()
	}
	if !ok || c.Left.Op != expr.Column || c.Left.Index != rank ||
		c.Right.Op != expr.Literal || !c.Right.Type.Kind.IsInteger() || c.Right.IsNull() {
		return math.MaxInt64, false
	}
	switch n := max(c.Right.Value.Ints[0], 0); c.Op {
	case "<":
		return n - 1, true
	case "<=":
		return n, true
	case "=":
		return n, n <= 1
	}
	return math.MaxInt64, false
}
