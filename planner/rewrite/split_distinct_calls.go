package rewrite

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// splitDistinctCalls turns SELECT count(*), count(DISTINCT a), count(DISTINCT b) over a large table into a join of
// three aggregates. The planner shares each set of distinct values among the workers, where one group would keep them all on one.
func (o Options) splitDistinctCalls(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		agg, ok := n.(*plan.Aggregate)
		if !ok || o.Editable || o.Expires || len(agg.Keys) > 0 || !readsLargeTable(agg.Input) {
			return n
		}
		valuesOf := func(c plan.Call) string {
			if !c.Distinct || c.Function.Ordered || c.Filter != plan.None {
				return ""
			}
			return fmt.Sprint(c.Args)
		}
		sets := slices.Compact(slices.Sorted(slices.Values(xslices.Map(agg.Calls, valuesOf))))
		if len(sets) < 2 {
			return n
		}
		var joined plan.Node
		for _, set := range sets {
			var part plan.Node = &plan.Aggregate{Input: agg.Input, Calls: xslices.Filter(agg.Calls, func(c plan.Call) bool { return valuesOf(c) == set })}
			if joined != nil {
				part = &plan.Join{Kind: algebra.InnerJoin, Left: joined, Right: part, Condition: expr.NewAnd()}
			}
			joined = part
		}
		return &plan.Project{Input: joined, Outputs: xslices.Map(agg.Columns(), func(c plan.Column) plan.Output { return plan.Output{Column: c, Expr: c.Ref()} })}
	})
}

func readsLargeTable(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
		return readsLargeTable(n.Inputs()[0])
	case *plan.Scan:
		return isLarge(n.Table)
	}
	return false
}
