package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

var errNoVersions = errors.New("FOR SYSTEM_TIME AS OF an event time needs a table with versions: one with a PRIMARY KEY and a WATERMARK, " +
	"or a view that keeps each key's latest row of an append-only table; to read the table as it is now, join AS OF PROCTIME()")

func (b *builder) temporalJoin(n *plan.TemporalJoin) relation {
	l := b.narrow(n.Left)
	if !l.time(n.Time).processing && anyScan(n.Right, func(s *plan.Scan) bool { return s.Table.IsLookup() }) {
		l = b.withUniqueKey(n.Left, l)
	}
	b.planProbes(n, l)
	r := b.narrow(n.Right)
	if n.Versions == nil {
		if !l.time(n.Time).processing && !anyScan(n.Right, func(s *plan.Scan) bool { return s.Table.IsLookup() }) {
			b.fail(errNoVersions)
		}
		l.waitFor(r)
		return b.lookupJoin(n.Kind, l, r, n.Condition)
	}
	if r.updating && !anyScan(n.Right, func(s *plan.Scan) bool { return s.History }) {
		b.fail(errNoVersions)
	}
	l, times := b.extend(l, b.asKind(l.column(n.Time).Ref(), r.column(n.Versions.Time).Type.Kind))
	return b.versionJoin(n, l, r, times[0])
}

func anyScan(n plan.Node, test func(*plan.Scan) bool) bool {
	for n := range plan.Nodes(n) {
		if scan, ok := n.(*plan.Scan); ok && test(scan) {
			return true
		}
	}
	return false
}

func (b *builder) versionJoin(n *plan.TemporalJoin, l, r relation, time int) relation {
	v, horizon := n.Versions, l.time(time)
	loaded := !l.finite && canLookUp(l, r)
	if loaded {
		l.waitFor(r)
	} else {
		horizon = horizon.heldBackBy(r.time(v.Time))
	}
	closes := horizon.frontier != nil
	if closes {
		// The removals in a changelog carry the times of the rows that they remove.
		l = b.dropLateRows(l, time)
		if !loaded && !r.updating {
			r = b.dropLateRows(r, v.Time)
		}
	}
	p := splitJoin(n.Kind, l, r, n.Condition, func(c plan.Comparison) bool { return c.Op == "=" && slices.Contains(v.Key, c.Right.Index) })
	if !subset(r.positions(v.Key), p.keys[right]) {
		b.fail(fmt.Errorf("a join FOR SYSTEM_TIME AS OF must find one version for each row; "+
			"in ON, compare each column of the table's key (%s) with =", r.names(v.Key...)))
	}
	spec := physical.TemporalJoin{TemporalJoin: timeline.TemporalJoin{
		Kind: n.Kind, Ties: r.sortKeys(v.Ties), NullsMatch: p.nullsMatch, Residual: p.residual, TTL: b.StateTTL,
		Left:  timeline.TemporalSide{Input: l.types(), Keys: p.keys[left], Time: l.position(time)},
		Right: timeline.TemporalSide{Input: r.types(), Keys: p.keys[right], Time: r.position(v.Time)},
	}}
	node := p.nodeSpec(b, "TemporalJoin AS OF "+l.names(time))
	node.updating, node.keys, node.state = true, l.keys, b.keptUntilTTL("each row and version", node.facts)
	if closes {
		horizon.anchor = node.times[spec.Left.Time].anchor
		node.times[spec.Left.Time] = horizon
		spec.Frontier = node.closeOn(spec.Left.Time, finalOnly).Frontier
		node.state = until("each left row", horizon, l.names(time)) + "; " + b.keptUntilTTL("the latest version of each key", r.facts)
	}
	node.op = spec
	return b.add(node, l, r)
}

// asKind converts a timestamp to the other kind, if it is not of the given one.
func (b *builder) asKind(e *expr.Expr, kind column.Kind) *expr.Expr {
	return b.cast(e, column.Type{Kind: kind, Precision: e.Type.Precision})
}
