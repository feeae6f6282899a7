package planner

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/join"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func (b *builder) join(n *plan.Join) relation {
	l, r := b.narrow(n.Left), b.narrow(n.Right)
	for _, p := range b.lookups(n, l, r) {
		stream, table := p.sides[left], p.sides[right]
		suits := !stream.updating || (p.kind.EmitsPairs() && !slices.Contains(p.nullsMatch, true) && table.readsLookup)
		if !suits || !canLookUp(stream, table) {
			continue
		}
		if node := n.Right; table.readsLookup {
			if stream.Node == l.Node {
				node = n.Left
			}
			stream = b.withUniqueKey(node, stream)
		}
		stream.waitFor(table)
		return b.lookupJoin(p.kind, stream, table, n.Condition)
	}
	switch {
	case l.finite != r.finite:
		l.waitFor(r)
		r.waitFor(l)
	case n.Rows[left] == 0 || b.repeatable() || l.hasFrontier() || r.hasFrontier():
	case n.Rows[left] < n.Rows[right]:
		r.waitFor(l)
	default:
		l.waitFor(r)
	}
	return b.hashJoin(n.Kind, l, r, n.Condition, b.loadsLeftFirst(n, l, r))
}

var errVolatileJoin = errors.New("a join's condition draws a random number from columns of both sides, so no pair could be taken back; " +
	"move that term to WHERE")

// hashJoin stores both sides. If mustAppend is set, both end, and a row that has no match waits for that.
func (b *builder) hashJoin(kind algebra.JoinKind, l, r relation, condition *expr.Expr, mustAppend bool) relation {
	if condition.Volatility() != expr.Immutable && (l.updating || r.updating) {
		b.fail(errVolatileJoin)
	}
	p := splitJoin(kind, l, r, condition, plan.Comparison.IsEquality)
	expiries := b.expiries(&p)
	node := p.nodeSpec(b, "Join")
	keys, nullsMatch := p.hashed()
	spec := physical.Join{
		Spec:    join.Spec{Kind: kind, NullsMatch: nullsMatch, Residual: p.residual, TTL: b.StateTTL, PadAtExpiry: !node.updating},
		AllKeys: p.keys, AllNullsMatch: p.nullsMatch,
	}
	var states []string
	for side, in := range []*join.SideSpec{&spec.Left, &spec.Right} {
		rows, x := p.sides[side], expiries[side]
		*in = join.SideSpec{Input: rows.types(), Keys: keys[side], Updating: rows.updating}
		what, other := "each "+sideName(side)+" row", p.sides[1-side]
		if x.horizon.frontier == nil && !rows.updating && b.StateTTL == 0 && b.endOf(other) != nil {
			spec.OtherEnd[side] = b.endOf(other)
			if p.preserves(side) && !mustAppend {
				spec.PadAtExpiry = spec.PadAtExpiry && b.onlyFinal(rows)
				node.deferred = node.deferred || spec.PadAtExpiry
			}
			states = append(states, "keeps "+what+" until the "+sideName(1-side)+" side ends")
			continue
		} else if x.horizon.frontier == nil {
			spec.PadAtExpiry = spec.PadAtExpiry && !p.preserves(side)
			states = append(states, b.keptUntilTTL(what, rows.facts))
			continue
		}
		spec.Expiry[side], spec.Offset[side], in.Time = x.horizon.useFrontier(), x.by, rows.position(x.column)
		states = append(states, until(what, x.horizon, x.deadline(rows)))
		node.followsClock = node.followsClock || x.horizon.processing
		if !p.preserves(1-side) && (side == left || p.kind.EmitsPairs()) {
			x.holdBack(&node.facts, rows, side*len(l.columns))
		}
	}
	if kind.EmitsPairs() {
		node.positionColumns = slices.Concat(p.sides[left].positionColumns, xslices.Map(p.sides[right].positionColumns, func(i int) int { return len(p.sides[left].columns) + i }))
	}
	node.updating = node.updating || !spec.PadAtExpiry
	node.op, node.state = spec, strings.Join(states, "; ")
	return b.add(node, p.sides[:]...)
}
