package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// worthRestricting is the share of a step's groups that a join may ask about at most, for the others to be worth leaving out.
const worthRestricting = 0.25

// restrictGroups computes groups and partitions only for the keys that a join asks about, if those are few and come from finite tables.
// It puts a semi join with them upstream of the grouping, as the magic sets rewrite does. In an editable plan, an edit of
// the filter that makes them few would change the groups.
func (o Options) restrictGroups(f forest) forest {
	if o.Editable || o.Expires || o.AsWritten {
		return f
	}
	time, restricted := timing{}, false
	f = f.rewrite(func(n plan.Node, u uses) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || time.matters(n) {
			return n
		}
		sides := slices.Clone(n.Inputs())
		for i, keepsUnmatched := range []bool{join.Kind.KeepsUnmatchedLeft(), join.Kind.KeepsUnmatchedRight()} {
			for _, term := range join.Condition.Terms(expr.And) {
				if own, other, ok := equalColumns(term, outputIDs(sides[i])); ok && !keepsUnmatched && slices.Equal(sides, n.Inputs()) {
					sides[i] = restriction{o, u, f.ids(), term, keySource{sides[1-i], other.Index}}.apply(sides[i], own.Index, false)
				}
			}
		}
		restricted = restricted || !slices.Equal(sides, n.Inputs())
		return plan.WithInputs(n, sides...)
	})
	if restricted {
		return o.reorderJoins(f) // to take each new semi join to its table
	}
	return f
}

// keySource is a column of a node.
type keySource struct {
	plan.Node
	id int
}

func (s keySource) ref() *expr.Expr { return columnOf(s.Node, s.id).Ref() }

// upstream returns the columns of the node's inputs that have all the values of this one, NULL aside.
func (s keySource) upstream() (sources []keySource) {
	switch n := s.Node.(type) {
	case *plan.Project:
		if e := plan.Definitions(n.Outputs)[s.id]; e.Op == expr.Column {
			return []keySource{{n.Input, e.Index}}
		}
	case *plan.Join:
		own, other := n.Left, n.Right
		if !outputIDs(own)[s.id] {
			own, other = other, own
		}
		sources = append(sources, keySource{own, s.id})
		for _, term := range n.Condition.Terms(expr.And) {
			if mine, theirs, ok := equalColumns(term, outputIDs(own)); ok && mine.Index == s.id && (n.Kind == algebra.InnerJoin || n.Kind == algebra.SemiJoin) {
				sources = append(sources, keySource{other, theirs.Index})
			}
		}
	case *plan.Filter:
		return []keySource{{n.Input, s.id}}
	}
	return sources
}

type restriction struct {
	Options
	uses
	ids      *plan.IDs
	equality *expr.Expr
	asked    keySource
}

// apply returns n, perhaps without rows whose value in a column is not asked about. grouped is set upstream of a grouping by that column.
func (r restriction) apply(n plan.Node, id int, grouped bool) plan.Node {
	var keys []int
	switch n := n.(type) {
	case *plan.Project:
		if e := plan.Definitions(n.Outputs)[id]; e.Op == expr.Column && !r.shared(n) {
			return plan.WithInputs(n, r.apply(n.Input, e.Index, grouped))
		}
	case *plan.Filter:
		if !grouped && !r.shared(n) {
			return plan.WithInputs(n, r.apply(n.Input, id, grouped))
		}
	case *plan.Aggregate:
		if len(n.Sets) == 0 {
			keys = n.Keys
		}
	case *plan.Over:
		keys = n.Partition
	case *plan.Top:
		keys = n.Partition
	}
	switch {
	case slices.Contains(keys, id) && !r.shared(n):
		return plan.WithInputs(n, r.apply(n.Inputs()[0], id, true))
	case grouped:
		return r.semiJoin(keySource{n, id})
	}
	return n
}

// semiJoin restricts some rows by the source that has the fewest keys, if one is worth it.
func (r restriction) semiJoin(rows keySource) plan.Node {
	all := r.estimator.Of(rows.Node)
	if all.Blind || all.Rows < worthPlanning {
		return rows.Node
	}
	var best keySource
	fewest, seen := worthRestricting*all.Distinct(rows.ref()), map[keySource]bool{}
	for waiting := []keySource{r.asked}; len(waiting) > 0; waiting = waiting[1:] {
		s := waiting[0]
		if seen[s] {
			continue
		}
		seen[s], waiting = true, append(waiting, s.upstream()...)
		// The rows can stream past the keys only if those can be read first.
		keys := r.estimator.Of(s.Node)
		if count := keys.Distinct(s.ref()); count < fewest && keys.Rows < worthRestricting*all.Rows && !keys.Endless && !keys.Blind && !shareTable(s.Node, rows.Node) {
			best, fewest = s, count
		}
	}
	if best.Node == nil {
		return rows.Node
	}
	key := r.ids.NewOutput(best.ref().Name, best.ref())
	r.uses[best.Node]++
	return &plan.Join{
		Kind: algebra.SemiJoin, Left: rows.Node, Right: &plan.Project{Input: best.Node, Outputs: []plan.Output{key}},
		Condition: withOperands(r.equality, rows.ref(), key.Ref()),
	}
}

func shareTable(a, b plan.Node) bool {
	read := map[*plan.Table]bool{}
	for n := range plan.Nodes(a) {
		if scan, ok := n.(*plan.Scan); ok {
			read[scan.Table] = true
		}
	}
	for n := range plan.Nodes(b) {
		if scan, ok := n.(*plan.Scan); ok && read[scan.Table] {
			return true
		}
	}
	return false
}
