package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/planner/plan"
)

// timing remembers which nodes depend on time: on a watermark, the clock or a table that is looked up.
// Where such a node stands in a plan decides what its joins match, when they emit and when they free state.
type timing map[plan.Node]bool

func (known timing) matters(n plan.Node) bool {
	timed, ok := known[n]
	if !ok {
		scan, isScan := n.(*plan.Scan)
		timed = isScan && scan.Table.Time != nil || plan.DependsOnTiming(n) || slices.ContainsFunc(n.Inputs(), known.matters)
		known[n] = timed
	}
	return timed
}
