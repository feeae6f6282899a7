// Package rewrite improves logical plans. Each rule is a pure function that keeps a query's result.
package rewrite

import (
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/estimate"
	"github.com/streamsql/streamsql/planner/plan"
)

// Options say what the rules must leave as it is.
type Options struct {
	// Editable is set if state must stay valid when a filter is edited. A filter that
	// is written after a grouping then stays there, so that the groups do not depend on it.
	Editable bool
	// Rules must be set.
	Rules *compat.Rules
	// Expires is set if state-ttl may drop rows, which makes a result depend on the order of its joins.
	Expires bool
	// StateMemory, if set, is how many bytes of state fit in memory.
	StateMemory int64
	// AsWritten turns off the rules that go by estimates.
	AsWritten bool
	// If Editable, the rules abide by the Earlier choices, and add all that they go by to Made.
	Earlier, Made Choices

	estimator *estimate.Estimator
}

type rule struct {
	name  string
	apply func(forest) forest
}

// rules lists the rewrites in the order in which they apply.
func (o Options) rules() []rule {
	return []rule{
		{"fold constants", foldConstants},
		{"split distinct calls", o.splitDistinctCalls},   // first, since it adds joins and uses of a table
		{"separate distinct values", o.separateDistinct}, // likewise
		{"read twice", o.readTwice},                      // before pushing, which stops at a shared node
		{"push filters", o.pushFilters},
		{"raise bound filters", o.raiseBoundFilters}, // after pushing, which brings such a filter to its window
		{"drop empty groups", o.dropEmptyGroups},     // after pushing, which brings a condition to its subquery's join
		{"infer filters", o.inferFilters},
		{"find top-N", findTops},            // after pushing, which brings a filter to its ranking
		{"read versions", readVersions},     // looks for the top-1 of a deduplication
		{"refresh lookups", refreshLookups}, // before the order of a table that is reloaded can be relied on
		{"carry input order", carryOrder},   // before joins are reordered, so that the order is the one written
		{"order joins", orderJoins},         // after pushing, which shows the joins that have no key
		{"reorder joins", o.reorderJoins},
		{"restrict groups", o.restrictGroups}, // after reordering, which shows where keys are few
		{"size joins", o.sizeJoins},
		{"pin volatile calls", pinVolatile}, // those that pushing left in a join's condition
		{"compute join keys", computeKeys},
		{"prune columns", pruneColumns}, // late: each earlier rule changes which columns are read
		{"merge projections", mergeProjects},
		{"lift windows", liftWindows}, // needs the one projection that merging leaves
		{"merge projections", mergeProjects},
		{"spread grouping sets", o.spreadSets}, // last: no other rule knows of an aggregate that spreads
	}
}

// Apply returns better plans for queries that were bound together, and keeps what they share shared.
// The results have no Limit, and the Order of each, unless empty, ends with that of its input.
func Apply(o Options, queries ...*plan.Query) []plan.Query {
	f := forest(xslices.Map(queries, func(q *plan.Query) plan.Query { return *q }))
	o.estimator = new(estimate.Estimator)
	for _, r := range o.rules() {
		f = r.apply(f)
	}
	return f
}

// Simplify applies only the rules that suit any engine, for a plan that is to be written as SQL again.
// The result has no Limit, and no column that the query did not speak of. Constants are
// not folded again, since JSON that has become a literal would be taken for a string.
func Simplify(q plan.Query) plan.Query {
	return mergeProjects(pruneColumns(findTops(Options{}.pushFilters(forest{q}))))[0]
}
