package rewrite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// leafSet has a bit for each of some leaves of a joinGraph.
type leafSet uint64

const maxLeaves = 64

func (s leafSet) has(other leafSet) bool { return other&^s == 0 }

// joinGraph is a tree of joins, taken apart into what any order of them must do. Its expressions read the columns of its leaves.
type joinGraph struct {
	leaves []leaf
	// terms are the conditions that cannot fail, and so may be tested as soon as their columns are there.
	terms []term
	// last are those that can, in their order. They are tested after all joins, where they see no row that they did not see before.
	last    []*expr.Expr
	classes []class
	outputs []plan.Output
	// written lists the joins as the query has them: the left and the right side of each in turn.
	written []leafSet

	leafOf map[int]leafSet // by column
	// tangled is set if two leaves have a column in common, or there are too many of them.
	tangled bool
}

// leaf is an input of the joins. The right side of a left, semi or anti join is attached: it keeps its kind and
// condition. Such a join maps each row on its own, so it may come at any point after the leaves that it needs.
type leaf struct {
	plan.Node
	kind  algebra.JoinKind
	on    *expr.Expr
	needs leafSet
}

type term struct {
	*expr.Expr
	reads leafSet
}

// class is some expressions that the terms make equal, directly or through each other.
type class struct {
	members []term
	// equality is one of those terms.
	equality *expr.Expr
}

// within returns the members that read only some leaves.
func (c class) within(s leafSet) []term {
	return xslices.Filter(c.members, func(m term) bool { return s.has(m.reads) })
}

// links reports whether the class is a key between two sets of leaves.
func (c class) links(a, b leafSet) bool {
	var inA, inB bool
	for _, m := range c.members {
		inA, inB = inA || a.has(m.reads), inB || b.has(m.reads)
	}
	return inA && inB
}

// newJoinGraph takes apart the joins at root, each leaf of which goes through visit. It also returns root over those leaves.
func newJoinGraph(root *plan.Join, u uses, visit func(plan.Node) plan.Node) (*joinGraph, plan.Node) {
	g := &joinGraph{leafOf: map[int]leafSet{}}
	written := flattener{g, u, visit}.join(root)
	for _, c := range root.Columns() {
		g.outputs = append(g.outputs, plan.Output{Column: c, Expr: plan.Substitute(c.Ref(), written.values)})
	}
	if !g.tangled {
		g.findClasses()
	}
	return g, written.node
}

// isMovable reports whether a join may take another place among its neighbours. A key is computed for
// every row of its side, so one that can fail must stay, and so must any such term of an attached leaf.
func isMovable(n *plan.Join) bool {
	if n.Kind == algebra.FullJoin || n.Condition.Volatility() != expr.Immutable {
		return false
	} else if !n.Condition.CanFail() {
		return true
	}
	left, right := outputIDs(n.Left), outputIDs(n.Right)
	return n.Kind == algebra.InnerJoin && !slices.ContainsFunc(n.Condition.Terms(expr.And), func(term *expr.Expr) bool {
		return term.CanFail() && isKey(term, left, right)
	})
}

type flattener struct {
	*joinGraph
	uses
	visit func(plan.Node) plan.Node
}

// subtree is a part of the written tree.
type subtree struct {
	node   plan.Node
	leaves leafSet
	// values has those of its columns that a projection among the joins computes.
	values map[int]*expr.Expr
}

// reachesJoin reports whether n is a movable join, or such a join under steps that can be moved out of its way.
func (f flattener) reachesJoin(n plan.Node) bool {
	if f.shared(n) {
		return false
	}
	switch n := n.(type) {
	case *plan.Join:
		return isMovable(n)
	case *plan.Filter:
		return n.Condition.Volatility() == expr.Immutable && f.reachesJoin(n.Input)
	case *plan.Project:
		return xslices.Every(n.Outputs, func(o plan.Output) bool { return isHarmless(o.Expr) }) && f.reachesJoin(n.Input)
	}
	return false
}

// isHarmless reports whether an expression may be computed for any row, any number of times.
func isHarmless(e *expr.Expr) bool { return !e.CanFail() && e.Volatility() == expr.Immutable }

func (f flattener) side(n plan.Node) subtree {
	if !f.reachesJoin(n) {
		return f.leaf(leaf{Node: n})
	}
	return f.descend(n)
}

func (f flattener) descend(n plan.Node) subtree {
	if join, ok := n.(*plan.Join); ok {
		return f.join(join)
	}
	input := f.descend(n.Inputs()[0])
	input.node = plan.WithInputs(n, input.node)
	switch n := n.(type) {
	case *plan.Filter:
		f.addTerms(plan.Substitute(n.Condition, input.values))
	case *plan.Project:
		values := map[int]*expr.Expr{}
		for _, o := range n.Outputs {
			values[o.ID] = plan.Substitute(o.Expr, input.values)
		}
		input.values = values
	}
	return input
}

func (f flattener) leaf(l leaf) subtree {
	l.Node = f.visit(l.Node)
	own := leafSet(1) << len(f.leaves)
	for _, c := range l.Columns() {
		f.tangled = f.tangled || f.leafOf[c.ID] != 0
		f.leafOf[c.ID] = own
	}
	f.leaves = append(f.leaves, l)
	f.tangled = f.tangled || len(f.leaves) > maxLeaves
	return subtree{l.Node, own, map[int]*expr.Expr{}}
}

func (f flattener) join(n *plan.Join) subtree {
	kind, first, second := n.Kind, n.Left, n.Right
	if kind == algebra.RightJoin {
		kind, first, second = algebra.LeftJoin, second, first
	}
	left, right := f.side(first), subtree{}
	if kind == algebra.InnerJoin {
		right = f.side(second)
		maps.Copy(left.values, right.values)
		f.addTerms(plan.Substitute(n.Condition, left.values))
	} else {
		on := plan.Substitute(n.Condition, left.values)
		right = f.leaf(leaf{Node: second, kind: kind, on: on})
		f.leaves[len(f.leaves)-1].needs = f.reads(on) &^ right.leaves
	}
	f.written = append(f.written, left.leaves, right.leaves)
	inputs := []plan.Node{left.node, right.node}
	if n.Kind == algebra.RightJoin {
		slices.Reverse(inputs)
	}
	return subtree{plan.WithInputs(n, inputs...), left.leaves | right.leaves, left.values}
}

func (g *joinGraph) reads(e *expr.Expr) (s leafSet) {
	for _, id := range e.Columns() {
		s |= g.leafOf[id]
	}
	return s
}

func (g *joinGraph) addTerms(condition *expr.Expr) {
	for _, e := range condition.Terms(expr.And) {
		if e.CanFail() {
			g.last = append(g.last, e)
		} else {
			g.terms = append(g.terms, term{e, g.reads(e)})
		}
	}
}

// operands returns the sides of a term, if it is an equality between different leaves.
func (g *joinGraph) operands(e *expr.Expr) (a, b term, ok bool) {
	c, ok := plan.ComparisonOf(e)
	if !ok || !c.IsEquality() {
		return a, b, false
	}
	a, b = term{c.Left, g.reads(c.Left)}, term{c.Right, g.reads(c.Right)}
	return a, b, a.reads != 0 && b.reads != 0 && a.reads&b.reads == 0
}

// findClasses gives an equality under which NULLs match a class of its own, since it implies less than the others.
func (g *joinGraph) findClasses() {
	var equal equalities
	at := map[int]int{}
	for _, t := range g.terms {
		if a, b, ok := g.operands(t.Expr); ok && t.IsCall("=") {
			equal.add(a.Expr, b.Expr)
		} else if ok {
			g.classes = append(g.classes, class{[]term{a, b}, t.Expr})
		}
	}
	for _, t := range g.terms {
		a, b, ok := g.operands(t.Expr)
		if !ok || !t.IsCall("=") {
			continue
		}
		id := equal.find(a.Expr)
		if _, ok := at[id]; !ok {
			at[id], g.classes = len(g.classes), append(g.classes, class{equality: t.Expr})
		}
		for _, m := range []term{a, b} {
			if c := &g.classes[at[id]]; !slices.ContainsFunc(c.members, func(other term) bool { return other.Equal(m.Expr) }) {
				c.members = append(c.members, m)
			}
		}
	}
}

// equalities is a union-find over expressions. Its zero value is ready to use.
type equalities struct {
	ids     expr.Identities
	parents map[int]int
}

func (q *equalities) find(e *expr.Expr) int {
	id := q.ids.Of(e)
	for parent, ok := q.parents[id]; ok; parent, ok = q.parents[id] {
		id = parent
	}
	return id
}

// add records that a equals b, and reports whether that is news.
func (q *equalities) add(a, b *expr.Expr) bool {
	from, to := q.find(a), q.find(b)
	if q.parents == nil {
		q.parents = map[int]int{}
	}
	if from != to {
		q.parents[from] = to
	}
	return from != to
}

// shape describes all that decides which orders are valid, and which have a key for each join.
func (g *joinGraph) shape() []string {
	var leaves, classes []string
	for _, l := range g.leaves {
		leaves = append(leaves, fmt.Sprintf("%s %d %d", tablesOf(l.Node), l.kind, l.needs))
	}
	for _, c := range g.classes {
		classes = append(classes, fmt.Sprint(slices.Sorted(slices.Values(xslices.Map(c.members, func(m term) leafSet { return m.reads })))))
	}
	slices.Sort(classes)
	return slices.Concat(leaves, classes)
}

// build joins the leaves in an order that is given as written is.
func (g *joinGraph) build(order []leafSet) plan.Node {
	b := treeBuilder{joinGraph: g, waiting: slices.Clone(g.terms), nodes: map[leafSet]plan.Node{}}
	for i, l := range g.leaves {
		if own := leafSet(1) << i; l.kind == algebra.InnerJoin {
			b.nodes[own] = plan.NewFilter(l.Node, b.take(own)...)
		}
	}
	var root plan.Node
	for sides := range slices.Chunk(order, 2) {
		root = b.join(sides[0], sides[1])
		b.nodes[sides[0]|sides[1]] = root
	}
	return &plan.Project{Input: plan.NewFilter(root, g.last...), Outputs: g.outputs}
}

// attached returns the leaf that a set is, if it is one attached leaf.
func (g *joinGraph) attached(s leafSet) (leaf, bool) {
	l := g.leaves[s.first()]
	return l, s&(s-1) == 0 && l.kind != algebra.InnerJoin
}

type treeBuilder struct {
	*joinGraph
	waiting []term
	tested  equalities
	nodes   map[leafSet]plan.Node
}

func (b *treeBuilder) join(left, right leafSet) plan.Node {
	if l, ok := b.attached(right); ok {
		return plan.NewFilter(&plan.Join{Kind: l.kind, Left: b.nodes[left], Right: l.Node, Condition: l.on}, b.take(left|right)...)
	}
	var keys []*expr.Expr
	for _, c := range b.classes {
		if !c.links(left, right) || !c.equality.IsCall("=") {
			continue
		}
		if x, y := c.within(left)[0], c.within(right)[0]; b.tested.add(x.Expr, y.Expr) {
			keys = append(keys, withOperands(c.equality, x.Expr, y.Expr))
		}
	}
	return &plan.Join{Left: b.nodes[left], Right: b.nodes[right], Condition: expr.NewAnd(append(keys, b.take(left|right)...)...)}
}

// take returns the waiting terms that read only some leaves, less the equalities that follow from those already tested.
func (b *treeBuilder) take(s leafSet) (taken []*expr.Expr) {
	b.waiting = slices.DeleteFunc(b.waiting, func(t term) bool {
		if !s.has(t.reads) {
			return false
		}
		if x, y, ok := b.operands(t.Expr); !ok || !t.IsCall("=") || b.tested.add(x.Expr, y.Expr) {
			taken = append(taken, t.Expr)
		}
		return true
	})
	return taken
}
