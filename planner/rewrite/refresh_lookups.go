package rewrite

import "github.com/streamsql/streamsql/planner/plan"

// refreshLookups keeps reading a table that others change, where a join asks for it as of processing time.
func refreshLookups(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		join, ok := n.(*plan.TemporalJoin)
		if !ok || join.IsAsOf() || !isProcessingTime(join.Left, join.Time) {
			return n
		}
		refreshed := *join
		refreshed.Right = reloading(join.Right)
		return &refreshed
	})
}

// reloading returns n itself, which may be shared, unless it reads such a table.
func reloading(n plan.Node) plan.Node {
	for upstream := range plan.Nodes(n) {
		if needsLookup(upstream) {
			return plan.Rewrite(n, reloadScan)
		}
	}
	return n
}

func needsLookup(n plan.Node) bool {
	scan, ok := n.(*plan.Scan)
	return ok && !scan.Table.IsLookup() && scan.Table.Info.Lookup != nil
}

func reloadScan(n plan.Node) plan.Node {
	if !needsLookup(n) {
		return n
	}
	scan, table := *n.(*plan.Scan), *n.(*plan.Scan).Table
	scan.Table, table.LookedUp = &table, true
	return &scan
}
