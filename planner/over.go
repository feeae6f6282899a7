package planner

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// over keeps, of the input's columns, only the given ones.
func (b *builder) over(n *plan.Over, keep []plan.Column) relation {
	r := b.narrow(n.Input)
	return b.heldUntilClosed(b.overRows(r, n, xslices.Filter(r.columns, func(c plan.Column) bool { return plan.IndexOf(keep, c.ID) < 0 })))
}

// overRows computes n over r, in place of its Input, and leaves out the columns that nothing reads.
func (b *builder) overRows(r relation, n *plan.Over, unread []plan.Column) relation {
	partition, closes := windowKeyFirst(r, canonical(b, n.Partition, r.signatureOf))
	if closes {
		r = b.dropLateRows(r, partition[0])
	}
	spec := physical.Over{Retention: physical.Retention{TTL: b.StateTTL}, Over: timeline.Over{
		Input: r.types(), Partition: r.positions(partition), Order: r.sortKeys(n.Order), Ties: r.sortKeys(r.ties(n.Order, n.Ties)),
		Unread: r.positions(plan.IDsOf(unread)),
	}}
	callOf := func(c plan.OverCall) timeline.OverCall {
		return timeline.OverCall{Call: r.call(c.Call), Kind: c.Kind, N: c.N, Frame: c.Frame}
	}
	columns, texts := slices.Clone(r.columns), []string(nil)
	for _, c := range canonical(b, n.Calls, func(c plan.OverCall) string { return b.signer.OverCall(r.Node, callOf(c), c.Output.Type) }) {
		spec.Calls, columns, texts = append(spec.Calls, callOf(c)), append(columns, c.Output), append(texts, r.callText(c.Name(), c.Call))
	}
	f, state := r.facts, b.keptUntilTTL("each row", r.facts)
	switch {
	case r.followsTime(n.Order) && !slices.ContainsFunc(spec.Calls, timeline.OverCall.LooksAhead):
		frames := b.perPartition("a frame", partition, f)
		if closes {
			end := r.time(partition[0])
			spec.Retention = physical.Retention{Frontier: end.useFrontier()}
			frames = until("a frame for each partition", end, r.names(partition[0]))
		}
		time := n.Order[0].Column
		r, spec.Release = b.releasedByFrontier(r, time)
		f.closeOn(r.position(time), finalOnly)
		if r.time(time).isBatchTime() && !r.updating && r.hasWatermark() && !b.rules.Predates(compat.WatermarkPassesOver) { // no row waits, so every frontier still holds
			f.times = r.times
		}
		state = until("each row", r.time(time), r.names(time)) + "; " + frames
	case closes:
		spec.Retention = f.closeOn(spec.Partition[0], b.emitsEarly(r.time(partition[0])))
		state = until("each row", r.time(partition[0]), r.names(partition[0]))
	default:
		if len(n.Order) > 0 && !n.Order[0].Descending && r.time(n.Order[0].Column).anchor != 0 && !r.followsTime(n.Order) {
			b.checkWatermarkReaches(r, n.Order[0].Column, "a frame of OVER")
		}
		if f.markUpdating(); b.StateTTL == 0 {
			spec.InputEnd, spec.Once = b.deferUntil(r, &f), b.onlyFinal(r)
		}
	}
	shown := slices.DeleteFunc(xslices.Range(0, len(columns)), func(i int) bool { return slices.Contains(spec.Unread, i) })
	return b.add(nodeSpec{
		facts: f.project(shown, nil), columns: xslices.Pick(columns, shown), op: spec, state: state,
		label: "Over" + r.partitionText(n.Partition, n.Order) + ": " + strings.Join(texts, ", "),
	}, r)
}

// followsTime reports whether a frontier can release rows in a given order.
func (r relation) followsTime(order []plan.SortKey) bool {
	return len(order) > 0 && !order[0].Descending && r.time(order[0].Column).frontier != nil
}

// releasedByFrontier returns the rows that have a time and are not late, and the frontier that releases them.
func (b *builder) releasedByFrontier(r relation, time int) (relation, physical.Frontier) {
	t := r.time(time)
	if !t.noLateRows {
		r = b.dropLateAndNullRows(r, time)
	}
	if t.isBatchTime() { // a batch need not wait for the clock to move on
		return r, physical.Shifted{Of: t.useFrontier(), By: 1}
	}
	return r, t.useFrontier()
}

// perPartition says what bounds the state of which each partition has a bounded amount.
func (b *builder) perPartition(what string, partition []int, f facts) string {
	if len(partition) == 0 {
		return "keeps " + what
	}
	return b.keptUntilTTL(what+" for each partition", f)
}

func (r relation) partitionText(partition []int, order []plan.SortKey) string {
	return prefixed(" PARTITION BY ", r.names(partition...)) + prefixed(" ORDER BY ", r.orderText(order))
}
