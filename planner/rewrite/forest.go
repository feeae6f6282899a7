package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// forest is the queries of one statement, which may have nodes in common.
type forest []plan.Query

func (f forest) ids() *plan.IDs { return f[0].IDs }

// mapRoots returns a forest with each root replaced.
func (f forest) mapRoots(replace func(plan.Node) plan.Node) forest {
	f = slices.Clone(f)
	for i := range f {
		f[i].Root = replace(f[i].Root)
	}
	return f
}

// uses counts the parents of each node. A query is the parent of its root.
type uses map[plan.Node]int

// shared reports whether a node has several parents. A rule that changed
// it to suit one of them would make the engine compute it twice.
func (u uses) shared(n plan.Node) bool { return u[n] > 1 }

// survey returns each node once, after its inputs, and how often each is used.
func (f forest) survey() ([]plan.Node, uses) {
	return plan.Survey(xslices.Map(f, func(q plan.Query) plan.Node { return q.Root })...)
}

// rewrite replaces each node once, from the leaves up.
func (f forest) rewrite(replace func(plan.Node, uses) plan.Node) forest {
	nodes, u := f.survey()
	done := map[plan.Node]plan.Node{}
	replaced := func(n plan.Node) plan.Node { return done[n] }
	for _, n := range nodes {
		after := replace(plan.MapInputs(n, replaced), u)
		done[n], u[after] = after, max(u[after], u[n])
	}
	return f.mapRoots(replaced)
}
