package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// pushFilters moves each term of a condition as near the sources as it can go, so that fewer rows
// are computed and kept. Terms that meet keep their order, since one may guard the next.
func (o Options) pushFilters(f forest) forest {
	_, u := f.survey()
	return f.mapRoots(pusher{u, map[plan.Node]plan.Node{}, o.Editable}.visit)
}

type pusher struct {
	uses
	done map[plan.Node]plan.Node // of shared nodes
	// stopsAtGroups keeps terms downstream of the nodes that store groups or partitions.
	stopsAtGroups bool
}

func (p pusher) visit(n plan.Node) plan.Node { return p.push(n, nil) }

// push returns the rows of n that meet terms.
func (p pusher) push(n plan.Node, terms []*expr.Expr) plan.Node {
	if !p.shared(n) {
		return p.into(n, terms)
	}
	if p.done[n] == nil {
		p.done[n] = p.into(n, nil)
	}
	return plan.NewFilter(p.done[n], terms...)
}

func (p pusher) into(n plan.Node, terms []*expr.Expr) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		return p.push(n.Input, slices.Concat(n.Condition.Terms(expr.And), terms))
	case *plan.Project:
		return p.intoProject(n, terms)
	case *plan.Union:
		return p.intoUnion(n, terms)
	case *plan.Join:
		return p.intoJoin(n, terms)
	}
	upstream, downstream := split(terms, p.pathThrough(n))
	inputs := slices.Clone(n.Inputs())
	for i, input := range inputs {
		inputs[i], upstream = p.push(input, upstream), nil
	}
	return plan.NewFilter(plan.WithInputs(n, inputs...), downstream...)
}

// pushPath says which terms may move upstream of a node: those that read only its columns.
type pushPath struct {
	columns idSet // nil if no term may
	// lossy is set if the node may drop rows, so that a term which moves is evaluated on values that it would not have seen.
	lossy bool
}

// pathThrough returns the path through n to its first input.
func (p pusher) pathThrough(n plan.Node) pushPath {
	switch n.(type) {
	case *plan.Aggregate, *plan.Over, *plan.Session, *plan.Match:
		if p.stopsAtGroups {
			return pushPath{}
		}
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		if len(n.Keys) > 0 { // else it yields a row even when all are filtered out
			return pushPath{columns: setOf(n.Keys...)}
		}
	case *plan.Over:
		return pushPath{columns: setOf(n.Partition...)}
	case *plan.Session:
		return pushPath{columns: setOf(n.Partition...)}
	case *plan.Match:
		return pushPath{columns: setOf(n.Partition...), lossy: true}
	case *plan.AssignWindows:
		return pushPath{columns: outputIDs(n.Input)}
	case *plan.Unnest:
		return pushPath{columns: outputIDs(n.Input), lossy: !n.Outer}
	case *plan.TemporalJoin:
		return pushPath{columns: outputIDs(n.Left), lossy: n.Kind == algebra.InnerJoin}
	}
	return pushPath{}
}

// admits reports whether a term may take this path. It is guarded if an earlier term stays behind, and may be what keeps it from failing.
func (w pushPath) admits(term *expr.Expr, guarded bool) bool {
	if w.columns == nil || !w.columns.covers(term) || term.Volatility() != expr.Immutable {
		return false
	}
	seesMoreRows := guarded || w.lossy
	return !seesMoreRows || !term.CanFail()
}

func split(terms []*expr.Expr, w pushPath) (upstream, downstream []*expr.Expr) {
	for _, term := range terms {
		if w.admits(term, len(downstream) > 0) {
			upstream = append(upstream, term)
		} else {
			downstream = append(downstream, term)
		}
	}
	return upstream, downstream
}

func (p pusher) intoProject(n *plan.Project, terms []*expr.Expr) plan.Node {
	deterministic := idSet{}
	for _, o := range n.Outputs {
		deterministic[o.ID] = o.Expr.Volatility() == expr.Immutable
	}
	upstream, downstream := split(terms, pushPath{columns: deterministic})
	// Terms cross a whole stack of projections at once. Translating each at every level would take cubic time.
	stack := p.stackUnder(n)
	last := stack[len(stack)-1].(*plan.Project)
	by, crossing := plan.Definitions(last.Outputs), []*expr.Expr(nil)
	for _, step := range slices.Backward(stack[:len(stack)-1]) {
		step = plan.MapExprs(step, func(e *expr.Expr) *expr.Expr { return plan.Substitute(e, by) })
		if filter, ok := step.(*plan.Filter); ok {
			crossing = append(crossing, filter.Condition)
		} else {
			by = plan.Definitions(step.(*plan.Project).Outputs)
		}
	}
	crossing = append(crossing, plan.Substitute(expr.NewAnd(upstream...), by))
	result := p.push(last.Input, simplifyCondition(expr.NewAnd(crossing...)).Terms(expr.And))
	for _, step := range slices.Backward(stack) {
		if _, ok := step.(*plan.Project); ok {
			result = plan.WithInputs(step, result)
		}
	}
	return plan.NewFilter(result, downstream...)
}

// stackUnder returns n, and the filters and projections upstream of it that hold no term back. The last is a projection.
func (p pusher) stackUnder(n *plan.Project) []plan.Node {
	stack, length := []plan.Node{n}, 1
	for next := n.Input; !p.shared(next); next = next.Inputs()[0] {
		_, filters := next.(*plan.Filter)
		_, projects := next.(*plan.Project)
		if !filters && !projects || plan.DependsOnTiming(next) {
			break
		}
		if stack = append(stack, next); projects {
			length = len(stack)
		}
	}
	return stack[:length]
}

func (p pusher) intoUnion(n *plan.Union, terms []*expr.Expr) plan.Node {
	upstream, downstream := split(terms, pushPath{columns: outputIDs(n)})
	inputs := make([]plan.Node, len(n.Branches))
	for i, branch := range n.Branches {
		by := map[int]*expr.Expr{}
		for j, id := range branch.Columns {
			by[n.Outputs[j].ID] = columnOf(branch.Input, id).Ref()
		}
		inputs[i] = p.push(branch.Input, translate(upstream, by))
	}
	return plan.NewFilter(plan.WithInputs(n, inputs...), downstream...)
}

func translate(terms []*expr.Expr, by map[int]*expr.Expr) []*expr.Expr {
	return simplifyCondition(plan.Substitute(expr.NewAnd(terms...), by)).Terms(expr.And)
}

// intoJoin sorts the terms of WHERE and ON into those of each side, of the join, and of a filter downstream of it.
func (p pusher) intoJoin(n *plan.Join, where []*expr.Expr) plan.Node {
	left, right := outputIDs(n.Left), outputIDs(n.Right)
	kind, on := eliminateOuterJoin(n.Kind, where, left, right), n.Condition.Terms(expr.And)
	var toLeft, toRight, downstream []*expr.Expr
	switch kind {
	case algebra.InnerJoin:
		on, downstream = split(slices.Concat(on, where), pushPath{columns: outputIDs(n)})
	case algebra.LeftJoin:
		toLeft, downstream = split(where, pushPath{columns: left})
	case algebra.RightJoin:
		toRight, downstream = split(where, pushPath{columns: right})
	case algebra.SemiJoin, algebra.AntiJoin:
		toLeft, downstream = split(where, pushPath{columns: left, lossy: true})
	default:
		downstream = where
	}
	// ON may filter a side only if that side's rows vanish when they have no match.
	var leftPath, rightPath pushPath
	if !kind.KeepsUnmatchedLeft() {
		leftPath.columns = left
	}
	if !kind.KeepsUnmatchedRight() {
		rightPath.columns = right
	}
	var kept []*expr.Expr
	for _, term := range on {
		switch guarded := len(kept) > 0; {
		case leftPath.admits(term, guarded):
			toLeft = append(toLeft, term)
		case rightPath.admits(term, guarded):
			toRight = append(toRight, term)
		default:
			kept = append(kept, term)
		}
	}
	join := &plan.Join{Kind: kind, Left: p.push(n.Left, toLeft), Right: p.push(n.Right, toRight), Condition: expr.NewAnd(kept...)}
	return plan.NewFilter(join, downstream...)
}
