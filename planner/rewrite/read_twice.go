package rewrite

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// worthRereading is the size in bytes below which a table is read once, however often a query uses it.
const worthRereading = 1 << 20

// readTwice gives each use of a large columnar table a reading of its own, if the query has a join or a union. One use can then be loaded
// before another streams past it, where a shared reading would have the join keep both, and each skips what it does not need.
// A checkpoint holds one position for a table, so its jobs read it once.
func (o Options) readTwice(f forest) forest {
	nodes, _ := f.survey()
	if o.Editable || !slices.ContainsFunc(nodes, func(n plan.Node) bool { return len(n.Inputs()) > 1 }) {
		return f
	}
	r := rereader{timing{}, map[*plan.Table]bool{}}
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		if r.isPipeline(n) {
			return n
		}
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			if r.isPipeline(input) {
				return reread(input)
			}
			return input
		})
	})
}

type rereader struct {
	timing
	cheap map[*plan.Table]bool
}

// isPipeline reports whether n only filters and projects a table that is cheap to read again.
func (r rereader) isPipeline(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
		return !r.matters(n) && r.isPipeline(n.Inputs()[0])
	case *plan.Scan:
		t := n.Table
		if _, ok := r.cheap[t]; !ok {
			r.cheap[t] = t.Info.Columnar && len(t.PrimaryKey) == 0 && isLarge(t)
		}
		return r.cheap[t] && !r.matters(n)
	}
	return false
}

func isLarge(t *plan.Table) bool {
	sized, ok := stateid.Unplaced(t.Source).(engine.Sized)
	return ok && t.Info.Finite && sized.Bytes() >= worthRereading
}

func reread(pipeline plan.Node) plan.Node {
	scan, ok := pipeline.(*plan.Scan)
	if !ok {
		return plan.MapInputs(pipeline, reread)
	}
	again, table := *scan, *scan.Table
	again.Table, table.Original = &table, cmp.Or(table.Original, scan.Table)
	return &again
}
