package rewrite

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/estimate"
	"github.com/streamsql/streamsql/planner/plan"
)

const (
	// maxExact is the most parts whose every order is tried. That takes 3ⁿ steps.
	maxExact = 10
	// keepCost is the cost of storing a row, where that of looking one up or emitting one is 1.
	keepCost = 3
	// worthReordering is the share of the written order's cost that another must stay under, since estimates are rough.
	worthReordering = 0.9
)

// reorderJoins gives each tree of joins the order that is expected to store, look up and emit the fewest rows.
// That also takes a semi or anti join to the table that it filters, if it is better off there.
func (o Options) reorderJoins(f forest) forest {
	nodes, u := f.survey()
	o.estimator.Expect(nodes)
	done, time := map[plan.Node]plan.Node{}, timing{}
	var visit func(plan.Node) plan.Node
	visit = func(n plan.Node) plan.Node {
		if done[n] != nil {
			return done[n]
		}
		if join, ok := n.(*plan.Join); ok && isMovable(join) {
			g, written := newJoinGraph(join, u, visit)
			done[n] = cmp.Or(o.reordered(g, o.Expires || time.matters(n)), written)
		} else {
			done[n] = plan.MapInputs(n, visit)
		}
		return done[n]
	}
	return f.mapRoots(visit)
}

// reordered returns nil if the joins are to stay as they are.
func (o Options) reordered(g *joinGraph, timed bool) plan.Node {
	if g.tangled || len(g.leaves) < 3 {
		return nil
	}
	order := o.choose(func() []string { return append(g.shape(), "order") }, func() []int64 {
		if timed {
			return nil
		}
		return xslices.Map(newOrderSearch(g, o.estimator).improve(), func(s leafSet) int64 { return int64(s) })
	})
	if len(order) == 0 {
		return nil
	}
	return g.build(xslices.Map(order, func(s int64) leafSet { return leafSet(s) }))
}

func (s leafSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// joinTree is one way to join some leaves.
type joinTree struct {
	leaves      leafSet
	left, right *joinTree
	rows        float64
	endless     bool
	// keyless counts its cross products, which count for more than any cost.
	keyless int
	cost    float64
}

func (t *joinTree) isBetter(other *joinTree) bool {
	return other == nil || t.keyless < other.keyless || t.keyless == other.keyless && t.cost < other.cost
}

// appendOrder lists the joins as joinGraph.written does.
func (t *joinTree) appendOrder(order []leafSet) []leafSet {
	if t.left == nil {
		return order
	}
	return append(t.right.appendOrder(t.left.appendOrder(order)), t.left.leaves, t.right.leaves)
}

type orderSearch struct {
	*joinGraph
	all     estimate.Relation
	singles []*joinTree
	// What is expected of each attached leaf's condition, each class's members, and each term that is in no class.
	matches []estimate.Match
	members map[*expr.Expr]estimate.Column
	shares  []float64
	// rows is the same for all orders of a set of leaves.
	rows map[leafSet]float64
}

func newOrderSearch(g *joinGraph, e *estimate.Estimator) *orderSearch {
	leaves := xslices.Map(g.leaves, func(l leaf) estimate.Relation { return e.Of(l.Node) })
	s := &orderSearch{joinGraph: g, all: estimate.Beside(leaves...), members: map[*expr.Expr]estimate.Column{}, rows: map[leafSet]float64{}}
	for i, l := range g.leaves {
		s.singles = append(s.singles, &joinTree{leaves: 1 << i, rows: leaves[i].Rows, endless: leaves[i].Endless})
		s.matches = append(s.matches, s.all.Match(l.on.Terms(expr.And), l.Node))
	}
	for _, c := range g.classes {
		for _, m := range c.members {
			s.members[m.Expr] = s.all.Column(m.Expr)
		}
	}
	s.shares = xslices.Map(g.terms, func(t term) float64 {
		if _, _, isKey := g.operands(t.Expr); isKey {
			return 1
		}
		return s.all.Selectivity(t.Expr)
	})
	return s
}

// improve returns the best order that it finds, or nil if the written one will do.
func (s *orderSearch) improve() []leafSet {
	if s.all.Blind || s.all.Read < worthPlanning {
		return nil
	}
	parts := slices.Clone(s.singles)
	for len(parts) > maxExact {
		parts = s.joinSmallest(parts)
	}
	best, written := s.best(parts), s.asWritten()
	if written.cost *= worthReordering; !best.isBetter(written) {
		return nil
	}
	return best.appendOrder(nil)
}

func (s *orderSearch) asWritten() (root *joinTree) {
	trees := map[leafSet]*joinTree{}
	for _, t := range s.singles {
		trees[t.leaves] = t
	}
	for sides := range slices.Chunk(s.written, 2) {
		joined, _ := s.join(trees[sides[0]], trees[sides[1]])
		root, trees[joined.leaves] = &joined, &joined
	}
	return root
}

// joinSmallest joins the two parts that leave the fewest rows, as greedy operator ordering does.
func (s *orderSearch) joinSmallest(parts []*joinTree) []*joinTree {
	var best, bestStep *joinTree
	for i, a := range parts {
		for _, b := range parts[:i] {
			joined, ok := s.join(b, a)
			if step := (joinTree{keyless: joined.keyless - a.keyless - b.keyless, cost: joined.rows}); ok && step.isBetter(bestStep) {
				best, bestStep = new(joined), new(step)
			}
		}
	}
	return append(slices.DeleteFunc(parts, func(t *joinTree) bool { return best.leaves.has(t.leaves) }), best)
}

// best finds the cheapest tree of each subset of the parts from those of the smaller subsets.
func (s *orderSearch) best(parts []*joinTree) *joinTree {
	trees := make([]*joinTree, 1<<len(parts))
	for i, part := range parts {
		trees[1<<i] = part
	}
	for set := 1; set < len(trees); set++ {
		for some := (set - 1) & set; some > set^some; some = (some - 1) & set {
			if a, b := trees[set^some], trees[some]; a != nil && b != nil {
				if joined, ok := s.join(a, b); ok && joined.isBetter(trees[set]) {
					trees[set] = new(joined)
				}
			}
		}
	}
	return trees[len(trees)-1]
}

// join returns the join of two trees, whichever is on the left, unless one is an attached leaf that the other does not serve.
func (s *orderSearch) join(a, b *joinTree) (joinTree, bool) {
	if _, ok := s.attached(a.leaves); ok {
		a, b = b, a
	}
	l, attaches := s.attached(b.leaves)
	if _, both := s.attached(a.leaves); both || attaches && !a.leaves.has(l.needs) {
		return joinTree{}, false
	}
	var keyed bool
	if attaches {
		keyed = len(s.matches[b.leaves.first()].Keys) > 0
	} else {
		keyed = slices.ContainsFunc(s.classes, func(c class) bool { return c.links(a.leaves, b.leaves) })
		if a.endless == b.endless && a.rows < b.rows || !a.endless && b.endless {
			a, b = b, a
		}
	}
	t := joinTree{
		leaves: a.leaves | b.leaves, left: a, right: b, rows: s.rowsOf(a, b), endless: a.endless || b.endless, keyless: a.keyless + b.keyless,
	}
	kept := b.rows
	if b.endless {
		kept += a.rows
	} else if !a.endless {
		kept = min(a.rows, b.rows)
	}
	t.cost = a.cost + b.cost + a.rows + b.rows + (keepCost-1)*kept + t.rows
	if !keyed {
		t.cost += a.rows * b.rows
		if !attaches {
			t.keyless++
		}
	}
	return t, true
}

func (s *orderSearch) rowsOf(a, b *joinTree) float64 {
	both := a.leaves | b.leaves
	if rows, ok := s.rows[both]; ok {
		return rows
	}
	kind, m, share := algebra.InnerJoin, estimate.Match{Residual: 1}, 1.0
	columns := func(c class, t *joinTree) []estimate.Column {
		return xslices.Map(c.within(t.leaves), func(m term) estimate.Column { return s.members[m.Expr] })
	}
	if l, ok := s.attached(b.leaves); ok {
		kind, m = l.kind, s.matches[b.leaves.first()]
	} else {
		for _, c := range s.classes {
			if c.links(a.leaves, b.leaves) {
				m.Keys = append(m.Keys, estimate.Key{columns(c, a), columns(c, b)})
			}
		}
	}
	for i, t := range s.terms {
		if both.has(t.reads) && !a.tests(t) && !b.tests(t) {
			share *= s.shares[i]
		}
	}
	s.rows[both] = max(estimate.JoinRows(kind, a.rows, b.rows, m)*share, 1)
	return s.rows[both]
}

// tests reports whether the tree's rows account for a term. Those of a leaf account for none.
func (t *joinTree) tests(term term) bool { return t.left != nil && t.leaves.has(term.reads) }
