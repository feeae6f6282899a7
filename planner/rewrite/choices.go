package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// Choices holds what rules have decided from estimates, each under a digest of the question. A checkpoint stores them, so that a
// job keeps its plan however its tables change. An empty choice leaves the plan as it was written.
type Choices map[string][]int64

// choose returns the earlier answer to a question, or else decides it. The question must cover all that
// makes an answer valid, and nothing that an edit of a running job may change, such as a filter.
func (o Options) choose(question func() []string, decide func() []int64) []int64 {
	if o.AsWritten {
		return nil
	} else if !o.Editable {
		return decide()
	}
	key := stateid.Digest(question()...)
	choice, ok := o.Made[key]
	if !ok {
		if choice, ok = o.Earlier[key]; !ok {
			choice = decide()
		}
	}
	if len(choice) > 0 && o.Rules.Predates(compat.PlanByEstimates) {
		return nil
	}
	o.Made[key] = choice
	return choice
}

// tablesOf names the tables that a node reads. It leaves out those of a union, since an edit may add and remove branches.
func tablesOf(n plan.Node) string {
	var ids []string
	for n := range xslices.PreOrder(n, func(n plan.Node) []plan.Node {
		if _, isUnion := n.(*plan.Union); isUnion {
			return nil
		}
		return n.Inputs()
	}) {
		if scan, ok := n.(*plan.Scan); ok {
			ids = append(ids, stateid.InputID(scan.Table))
		}
	}
	slices.Sort(ids)
	return stateid.Digest(slices.Compact(ids)...)
}
