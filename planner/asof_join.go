package planner

import (
	"slices"

	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// asOfJoin emits each left row once if the right side can be loaded first, or if watermarks say when
// the row's version is settled. Otherwise it keeps both sides, and updates.
func (b *builder) asOfJoin(n *plan.TemporalJoin) relation {
	l, r, v := b.narrow(n.Left), b.narrow(n.Right), n.Versions
	forward, horizon := v.Inequality[0] == '<', l.time(n.Time).heldBackBy(r.time(v.Time))
	closes := horizon.frontier != nil && !forward
	loaded := !l.updating && canLookUp(l, r) && (!closes || !l.finite) // closing keeps less than a whole side
	switch {
	case loaded:
		l.waitFor(r)
	case closes:
		l, r = b.dropLateRows(l, n.Time), b.dropLateRows(r, v.Time)
	case !l.finite:
		l.waitFor(r)
	}
	p := splitJoin(n.Kind, l, r, n.Condition, func(c plan.Comparison) bool { return c.IsEquality() && slices.Contains(v.Key, c.Right.Index) })
	spec := physical.TemporalJoin{TemporalJoin: timeline.TemporalJoin{
		Kind: n.Kind, Ties: r.sortKeys(v.Ties), NullsMatch: p.nullsMatch, Residual: p.residual, TTL: b.StateTTL,
		Retractable: true, Strict: len(v.Inequality) == 1, Forward: forward,
		Left:  timeline.TemporalSide{Input: l.types(), Keys: p.keys[left], Time: l.position(n.Time)},
		Right: timeline.TemporalSide{Input: r.types(), Keys: p.keys[right], Time: r.position(v.Time)},
	}}
	node := p.nodeSpec(b, "AsOfJoin by "+l.names(n.Time)+" "+v.Inequality+" "+r.names(v.Time)+",")
	node.updating, node.keys, node.state = true, l.keys, b.keptUntilTTL("each row of both sides", node.facts)
	node.drivers = combinedFacts(l, r).drivers // a right row may revise the result while the left side waits
	switch {
	case loaded:
		spec.Loaded, spec.TTL = true, 0
		lookup := p.lookup(b)
		node.facts, node.state, node.loaded = lookup.facts, lookup.state, lookup.loaded
		node.keys, node.positionColumns, node.readsLookup = l.keys, l.positionColumns, node.readsLookup && !b.finite()
	case closes:
		horizon.anchor = node.times[spec.Left.Time].anchor
		node.times[spec.Left.Time] = horizon
		spec.Frontier = node.closeOn(spec.Left.Time, finalOnly).Frontier
		node.state = until("each left row", horizon, l.names(n.Time)) + "; " + b.keptUntilTTL("the latest right row of each key", r.facts)
	case b.StateTTL == 0:
		spec.InputEnd = b.deferUntil(relation{facts: node.facts}, &node.facts)
	}
	node.op = spec
	return b.add(node, l, r)
}
