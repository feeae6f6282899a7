package planner

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/topn"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func (b *builder) top(n *plan.Top) relation {
	r := b.narrow(n.Input)
	if n.Count == 0 && n.Rank.ID == plan.None {
		return b.limit(r, &plan.Top{})
	}
	anyRows := len(n.Partition) == 0 && len(n.Order) == 0 && n.Kind == algebra.RowNumber && n.Rank.ID == plan.None
	if anyRows && !r.updating {
		return b.firstRows(r, n)
	}
	partition, closes := windowKeyFirst(r, canonical(b, n.Partition, r.signatureOf))
	switch {
	case closes:
		r = b.dropLateRows(r, partition[0])
	case b.isFinalByFrontier(r, n):
		return b.earliest(r, n)
	case len(partition) > 0 && b.onlyFinal(r) && b.StateTTL == 0 && !arrivesInRankOrder(r, n):
		b.readInTimeOrder(n.Input)
		r = b.topAtEnd(r, n)
		b.markDeferred(&r.facts)
		return r
	}
	node, spec := b.rank(r, n, partition)
	what := "each row"
	if !r.updating {
		what = count(lastRank(n), "row") + when(len(partition) > 0, " of each partition")
	}
	switch {
	case closes:
		spec.Retention = node.closeOn(spec.Partition[0], b.emitsEarly(r.time(partition[0])))
		node.state = until(what, r.time(partition[0]), r.names(partition[0]))
	case len(partition) == 0 && !r.updating && n.Count != plan.Unlimited:
		node.state = "keeps " + what
	case len(partition) == 0:
		node.state = keptForever(what, r.facts)
	default:
		spec.TTL, node.state = b.StateTTL, b.keptUntilTTL(what, r.facts)
		b.readInTimeOrder(n.Input)
	}
	if !closes && !arrivesInRankOrder(r, n) {
		node.markUpdating()
	}
	spec.Net = !b.timed && isGroups(n.Input)
	node.op = spec
	return b.add(node, r)
}

// isGroups reports whether each of a node's rows is made from one group of an aggregate.
func isGroups(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return isGroups(n.Input)
	case *plan.Filter:
		return isGroups(n.Input)
	}
	_, ok := n.(*plan.Aggregate)
	return ok
}

// rank returns a top-N, less its retention and what follows from that.
func (b *builder) rank(r relation, n *plan.Top, partition []int) (nodeSpec, physical.TopN) {
	order := slices.Concat(n.Order, r.ties(n.Order, n.Ties))
	spec := physical.TopN{Spec: topn.Spec{
		Input: r.types(), Partition: r.positions(partition), Order: r.sortKeys(order), Ranking: n.Kind,
		Offset: n.Offset, Count: rowCount(n), WithRank: n.Rank.ID != plan.None, Updating: r.updating,
	}}
	spec.OneRow = spec.Deduplicates() && !b.rules.Predates(compat.DeduplicateWithoutTrees)
	node := nodeSpec{
		facts: r.facts, columns: r.columns,
		label: "TopN: " + rangeText(n) + when(n.Kind != algebra.RowNumber, " by "+strings.ToUpper(n.Kind.String())) +
			r.partitionText(n.Partition, order),
	}
	node.rowOrder = hashOrder
	if spec.WithRank {
		node.columns = append(slices.Clip(r.columns), n.Rank)
	}
	node.addRankKey(n, spec.Partition, len(r.columns))
	return node, spec
}

// addRankKey records what tells the rows of a top apart, given the positions of its partition and its rank.
func (f *facts) addRankKey(n *plan.Top, partition []int, rank int) {
	if n.Kind == algebra.RowNumber && n.Count == 1 {
		f.addKey(partition)
	} else if n.Kind == algebra.RowNumber && n.Rank.ID != plan.None {
		f.addKey(append(slices.Clip(partition), rank))
	}
}

// ties returns the order of rows that tie. The rows of a batch share their processing time,
// so when that runs backwards, they do too.
func (r relation) ties(order, ties []plan.SortKey) []plan.SortKey {
	if len(order) > 0 && order[0].Descending && r.time(order[0].Column).processing {
		return plan.Reversed(ties)
	}
	return ties
}

// arrivesInRankOrder reports whether rows arrive in the order of their ranks, so that none is ever displaced.
func arrivesInRankOrder(r relation, n *plan.Top) bool {
	if r.updating || r.rowOrder != inputOrder || n.Kind != algebra.RowNumber || len(n.Order) != 1 {
		return false
	}
	t := r.time(n.Order[0].Column)
	return t.processing && !t.bound && !n.Order[0].Descending
}

// topAtEnd emits the top of finite input once, at its end.
func (b *builder) topAtEnd(r relation, n *plan.Top) relation {
	end := inputsEnd(r)
	if b.onlyFinal(r) {
		end, b.defers = physical.Deferral(physicalInputs(r.inputs)), true
	}
	r = b.topWhen(r, n, end, "keeps its rows until the input ends")
	r.addRankKey(n, r.positions(n.Partition), len(r.columns)-1)
	return r
}

// topWhen emits a top whenever a frontier is at the end of time, which is what closes a partition whose time is NULL.
func (b *builder) topWhen(r relation, n *plan.Top, end physical.Frontier, state string) relation {
	r, never := b.extend(r, expr.Null(column.TimestampOf(0)))
	node, spec := b.rank(r, n, append(never, n.Partition...))
	spec.Frontier = end
	node.markUpdating()
	node.updating, node.op, node.state = false, spec, state
	return b.add(node, r)
}

// inputsEnd returns a frontier that does not move until all of r's input has ended.
func inputsEnd(r relation) physical.Frontier { return physical.InputEnd(physicalInputs(r.inputs)) }

// inTimeOrder returns r such that the rows of each batch sort after all before them, if that can be.
func (b *builder) inTimeOrder(r relation, key plan.SortKey) (relation, bool) {
	t := r.time(key.Column)
	switch {
	case r.updating || key.Descending || t.frontier == nil:
		return r, false
	case t.inOneBatch:
		return r, true
	case r.finite: // sorting it whole finds no row late
		return r, false
	}
	r = b.dropLateAndNullRows(b.forStoring(r, r.columns), key.Column)
	node, spec := b.rank(r, &plan.Top{Count: plan.Unlimited}, []int{key.Column})
	spec.Retention = node.closeOn(spec.Partition[0], finalOnly)
	node.op, node.label, node.state = spec, "Sort by "+r.names(key.Column), until("each row", t, r.names(key.Column))
	return b.add(node, r), true
}

func rowCount(n *plan.Top) int64 {
	if n.Count == plan.Unlimited {
		return math.MaxInt64
	}
	return n.Count
}

// lastRank returns the greatest rank that a top keeps, without overflow.
func lastRank(n *plan.Top) int64 { return n.Offset + min(rowCount(n), math.MaxInt64-n.Offset) }

func rangeText(n *plan.Top) string {
	if n.Count == plan.Unlimited {
		return fmt.Sprint("all after ", n.Offset)
	}
	return fmt.Sprint("first ", n.Count) + when(n.Offset > 0, fmt.Sprint(" after ", n.Offset))
}

// readInTimeOrder makes the files of a finite table that feeds a top-N alone be read side by side, by their
// watermark. Keys tend to be local in time, so each top is then revised in one batch, not once for each file.
func (b *builder) readInTimeOrder(n plan.Node) {
	if b.timed || b.uses[n] > 1 {
		return
	}
	switch n := n.(type) {
	case *plan.Project:
		b.readInTimeOrder(n.Input)
	case *plan.Filter:
		b.readInTimeOrder(n.Input)
	case *plan.Scan:
		in, info := b.inputs[n.Table], n.Table.Info
		if len(b.inputs) == 1 && in.scans == 1 && info.Finite && !info.Updating && len(n.Table.PrimaryKey) == 0 &&
			in.declaredWatermark != nil && !b.rules.Predates(compat.ReadInTimeOrder) {
			in.Watermark = in.declaredWatermark
		}
	}
}
