package topn

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// rankWorker applies a batch to one key group after another.
type rankWorker struct {
	op    *ranker
	inbox exchange.Inbox
	out   *rankWriter

	byKey   state.CountingSort
	grouped []state.Counted // the inbox, by key
	changes []state.Counted // one key's share of that
	firsts  firstChanges
	sorter  state.Sorter
	due     []int32

	before, after []ranked
	copies        column.Arena // of before
	reached       int64        // how many rows the last call of top went through
	filled        bool         // whether it stopped before the last row
}

// ranked is a row in the top, with its number of copies. Its rank is zero unless ranks are emitted.
type ranked struct {
	keyed       []byte
	rank, count int64
}

func (a ranked) compare(b ranked) int {
	return cmp.Or(bytes.Compare(a.keyed, b.keyed), cmp.Compare(a.rank, b.rank))
}

// fetchedAtOnce is how many partitions are brought into the cache side by side.
const fetchedAtOnce = 64

func (w *rankWorker) apply(b *engine.Batch, group int, shard *rankState, horizon int64, emit engine.Emit) error {
	op := w.op
	w.out.Start(emit)
	changes := op.Receive(group, &w.inbox)
	if ids := w.inbox.Intern(&shard.keys); op.OneRow {
		w.keepFirst(b, shard, ids, changes)
	} else if err := w.updateAll(b, shard, ids, changes); err != nil {
		return err
	}
	due := column.AllRows(shard.keys.IDs())
	if horizon != engine.EndOfTime {
		w.due = shard.timers.Expire(w.due[:0], horizon)
		due = w.due
	}
	if !op.EmitsUpdates() {
		w.emitClosed(shard, due)
	}
	err := w.out.Flush()
	if horizon == engine.EndOfTime {
		op.Drop(group)
		return err
	}
	for _, key := range due {
		shard.remove(key)
	}
	return err
}

// setTimer is for a partition that has had input. One whose time is NULL needs none, since the end of time closes all.
func (op *ranker) setTimer(b *engine.Batch, shard *rankState, key int32) {
	if op.HasTTL() || op.Frontier != nil && !tuple.IsNull(shard.keys.Key(key)) {
		op.SetTimer(b, &shard.timers, key, shard.keys.Key(key))
	}
}

func (w *rankWorker) emitClosed(shard *rankState, keys []int32) {
	for _, key := range keys {
		if !w.op.OneRow {
			w.findTop(shard, key)
			w.emitDifference(nil, w.after)
		} else if row := shard.first.Get(key); len(row) > 0 {
			w.out.writeFirst(1, row, shard.keys.Key(key))
		}
	}
}

// updateAll applies changes, which have the partitions in ids.
func (w *rankWorker) updateAll(b *engine.Batch, shard *rankState, ids []int32, changes []exchange.Change) error {
	w.byKey.Sort(ids)
	w.grouped = state.Extended(w.grouped[:0], len(changes))
	for i, target := range w.byKey.Targets {
		w.grouped[target] = state.Counted{Value: changes[i].Row, Count: changes[i].Weight}
	}
	for keys := range slices.Chunk(w.byKey.IDs, fetchedAtOnce) {
		w.due = shard.rows.PrefetchLast(keys, w.due)
		for _, key := range keys {
			w.changes = state.Group(&w.byKey, w.grouped, key)
			w.op.setTimer(b, shard, key)
			if err := w.update(shard, key); err != nil {
				return err
			}
		}
	}
	return nil
}

// update applies w.changes to a partition.
func (w *rankWorker) update(shard *rankState, key int32) error {
	op := w.op
	if !op.Updating {
		w.dropOutranked(shard, key)
		if len(w.changes) == 0 && shard.rows.Total(key) > 0 {
			return nil
		}
	}
	if op.EmitsUpdates() {
		w.before = w.top(w.before, shard, key)
		w.copies.Reset()
		for i, r := range w.before {
			w.before[i].keyed = w.copies.CopyBytes(r.keyed)
		}
	}
	if err := w.store(shard, key); err != nil {
		return err
	}
	if op.EmitsUpdates() || !op.Updating {
		w.findTop(shard, key)
	}
	if !op.Updating {
		w.trim(shard, key)
	}
	if op.EmitsUpdates() {
		w.emitDifference(w.before, w.after)
	}
	if shard.rows.Total(key) == 0 && !shard.rows.HasRest(key) {
		shard.remove(key)
	}
	return nil
}

// dropOutranked narrows the additions in w.changes to those that may reach the top.
func (w *rankWorker) dropOutranked(shard *rankState, key int32) {
	if w.op.Ranking != algebra.RowNumber {
		return
	}
	last := w.op.last()
	if last > 0 && shard.rows.Total(key) >= last {
		boundary := shard.rows.Value(shard.rows.Last(key))
		w.changes = slices.DeleteFunc(w.changes, func(c state.Counted) bool { return bytes.Compare(c.Value, boundary) >= 0 })
	}
	if len(w.changes) > 1 { // in order, they are cheaper to store too
		w.changes = append(w.changes[:0], w.sorter.First(w.changes, int(min(last, int64(len(w.changes)))))...)
	}
}

// store applies additions first, so that a count below zero means a row that was never there.
func (w *rankWorker) store(shard *rankState, key int32) error {
	op, changes := w.op, w.changes
	if op.Updating {
		var absent bool
		if changes, absent = shard.rows.ApplyToRest(key, changes, op.last()); absent && op.ErrAbsentRow() != nil {
			return op.ErrAbsentRow()
		}
	}
	for _, c := range changes {
		if c.Count > 0 {
			shard.rows.Add(key, c.Value, c.Count)
		}
	}
	for _, c := range changes {
		if c.Count < 0 && shard.rows.AddClamped(key, c.Value, c.Count) && op.ErrAbsentRow() != nil {
			return op.ErrAbsentRow()
		}
	}
	return nil
}

// findTop sets w.after, and leaves all of the top in the partition's front.
func (w *rankWorker) findTop(shard *rankState, key int32) {
	w.after = w.top(w.after, shard, key)
	for !w.filled && shard.rows.Promote(key) {
		w.after = w.top(w.after, shard, key)
	}
	shard.rows.Demote(key, w.reached)
}

// top returns a partition's output rows in order. It reads only the sorted front: see state.LazyTrees.
func (w *rankWorker) top(dst []ranked, shard *rankState, key int32) []ranked {
	op, last := w.op, w.op.last()
	dst, w.reached, w.filled = dst[:0], 0, false
	var (
		rank     int64
		previous []byte
	)
	for entry := range shard.rows.Ascend(key, nil) {
		keyed, count := shard.rows.Value(entry), shard.rows.Count(entry)
		if op.Ranking == algebra.RowNumber {
			taken := min(count, last-w.reached)
			dst = op.number(dst, keyed, max(w.reached, op.Offset), w.reached+taken)
			w.reached += taken
			if w.filled = w.reached == last; w.filled {
				break
			}
			continue
		}
		if order, _ := tuple.SplitKeyed(keyed); rank == 0 || !bytes.Equal(order, previous) {
			previous, rank = order, rank+1
			if op.Ranking == algebra.Rank {
				rank = w.reached + 1
			}
		}
		if w.filled = rank > last; w.filled {
			break
		}
		w.reached += count
		if rank > op.Offset {
			dst = append(dst, ranked{keyed, op.outputRank(rank), count})
		}
	}
	return dst
}

// number appends the copies of a row whose row numbers are above after and up to upTo.
func (op *ranker) number(dst []ranked, keyed []byte, after, upTo int64) []ranked {
	if !op.WithRank && upTo > after {
		return append(dst, ranked{keyed, 0, upTo - after})
	}
	for rank := after; rank < upTo; rank++ {
		dst = append(dst, ranked{keyed, rank + 1, 1})
	}
	return dst
}

func (op *ranker) outputRank(rank int64) int64 {
	if op.WithRank {
		return rank
	}
	return 0
}

// trim removes the rows that the last call of top did not reach.
func (w *rankWorker) trim(shard *rankState, key int32) {
	for surplus := shard.rows.Total(key) - w.reached; surplus > 0; {
		entry := shard.rows.Last(key)
		count := min(surplus, shard.rows.Count(entry))
		shard.rows.Add(key, shard.rows.Value(entry), -count)
		surplus -= count
	}
}

// emitDifference writes after - before. Both are sorted.
func (w *rankWorker) emitDifference(before, after []ranked) {
	for len(before) > 0 || len(after) > 0 {
		order := len(after) - len(before)
		if len(before) > 0 && len(after) > 0 {
			order = before[0].compare(after[0])
		}
		switch {
		case order < 0:
			w.out.writeRanked(-before[0].count, w.out.Keep(before[0].keyed), before[0].rank)
			before = before[1:]
		case order > 0:
			w.out.writeRanked(after[0].count, after[0].keyed, after[0].rank)
			after = after[1:]
		default:
			w.out.writeRanked(after[0].count-before[0].count, after[0].keyed, after[0].rank)
			before, after = before[1:], after[1:]
		}
	}
}
