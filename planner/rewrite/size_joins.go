package rewrite

import (
	"github.com/streamsql/streamsql/planner/estimate"
	"github.com/streamsql/streamsql/planner/plan"
)

// worthPlanning is the number of rows below which any plan is quick. A query over fewer runs as it was written.
const worthPlanning = 10_000

// sizeJoins records how many rows each side of a finite join is expected to have, so that the smaller can be the one that is kept.
func (o Options) sizeJoins(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || !(&plan.Query{Root: n}).Finite() {
			return n
		}
		question := func() []string { return []string{"sides", tablesOf(join.Left), tablesOf(join.Right)} }
		rows := o.choose(question, func() []int64 { return sizesOf(o.estimator.Of(join.Left), o.estimator.Of(join.Right)) })
		if len(rows) == 0 {
			return n
		}
		sized := *join
		sized.Rows = [2]int64(rows)
		return &sized
	})
}

func sizesOf(left, right estimate.Relation) []int64 {
	const most = 1 << 53
	if left.Blind || right.Blind || max(left.Read, right.Read) < worthPlanning {
		return nil
	}
	return []int64{int64(min(left.Rows, most)), int64(min(right.Rows, most))}
}
