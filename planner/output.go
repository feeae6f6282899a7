package planner

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// output builds a query's last node, and says what it yields.
func (b *builder) output(q plan.Query) (physical.Output, relation) {
	r, order := b.keyed(q), physical.SortedWhole
	switch {
	case len(q.Order) > 0:
		if releasedByFrontier, ok := b.inTimeOrder(r, q.Order[0]); ok {
			r, order = releasedByFrontier, physical.SortedByBatch
		}
	case r.rowOrder == hashOrder:
		order = physical.Unordered
	default:
		order = physical.InputOrder
	}
	r = b.arrange(r, q.Root.Columns())
	sort := q.Order
	if i := slices.IndexFunc(r.columns, func(c plan.Column) bool { return r.time(c.ID).bound }); i >= 0 && order == physical.Unordered {
		sort = []plan.SortKey{{Column: r.columns[i].ID, NullsFirst: true}}
	}
	atEnd := q.Written && r.endsWithInput() && (r.isRevised() && q.Final || !r.updating && len(q.Order) > 0)
	if atEnd || q.Written && order == physical.SortedByBatch {
		r, order, sort = b.sorted(r, sort, len(q.Names), atEnd), physical.InputOrder, nil
	}
	o := physical.Output{
		Node: r.Node, Columns: q.Fields(), Types: r.types(), Updating: r.isRevised(), Finite: r.finite,
		Revisers: removalCauses(r.Node), AtEnd: atEnd, Deferred: r.isRevised() && !r.updating, Order: order, Sort: r.sortKeys(sort),
	}
	for _, key := range r.keys {
		if len(key) == 0 || slices.Max(key) < len(o.Columns) {
			o.Keys = append(o.Keys, key)
		}
	}
	return o, r
}

// keyed returns a query's rows such that no two live ones share the sink's key, or else removing one
// would delete the other's. Unless that is known to hold, it keeps each key's latest, and then greatest, row.
func (b *builder) keyed(q plan.Query) relation {
	r, columns := b.relation(q.Root), q.Root.Columns()
	key := slices.Compact(slices.Sorted(slices.Values(plan.IDsOf(xslices.Pick(columns, q.Key)))))
	switch {
	case len(key) == 0 || r.unique(r.positions(key)) || !r.isRevised() && !q.Upserts:
		return r
	case !r.isRevised():
		return b.upsert(r, key, nil)
	}
	var times, others []plan.SortKey
	for _, c := range columns {
		switch term := (plan.SortKey{Column: c.ID, Descending: true}); {
		case slices.Contains(key, c.ID):
		case c.Type.Kind.IsTimestamp():
			times = append(times, term)
		default:
			others = append(others, term)
		}
	}
	return b.top(&plan.Top{
		Input: q.Root, Partition: key, Order: append(times, others...), Kind: algebra.RowNumber, Count: 1, Rank: plan.Column{ID: plan.None},
	})
}

// sorted returns the first width columns of r in order: all rows at the end of input, or else those of each batch.
func (b *builder) sorted(r relation, order []plan.SortKey, width int, atEnd bool) relation {
	spec := physical.Sort{Sort: materialize.Sort{Input: r.types(), Output: r.types()[:width], Order: r.sortKeys(order), Saved: b.Checkpointed}}
	node := nodeSpec{
		facts: r.project(xslices.Range(0, width), nil), columns: r.columns[:width],
		label: "Sort" + when(!atEnd, " each batch") + prefixed(" by ", r.orderText(order)),
	}
	if node.updating, node.rowOrder = false, inputOrder; atEnd {
		spec.InputEnd, node.state = inputsEnd(r), "keeps the result until the input ends"
	}
	node.op = spec
	return b.add(node, r)
}
