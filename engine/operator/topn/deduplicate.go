package topn

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// deduplicates reports whether each partition stores one row, which only a row that sorts earlier can replace.
func (spec *Spec) deduplicates() bool {
	return !spec.Updating && spec.Ranking == algebra.RowNumber && spec.Offset == 0 && spec.Count == 1
}

// firstChanges finds the change that sorts first in each partition.
type firstChanges struct {
	keys  []int32
	first []tuple.SortEntry // by key, with an index of the changes plus one as its Ref
}

func (f *firstChanges) find(keys int, ids []int32, changes []exchange.Change) {
	for _, key := range f.keys {
		f.first[key].Ref = 0
	}
	f.keys, f.first = f.keys[:0], state.Grown(f.first, keys)
	for i, key := range ids {
		first, head := &f.first[key], tuple.Head(changes[i].Row)
		if first.Ref == 0 {
			f.keys = append(f.keys, key)
		} else if head > first.Head || head == first.Head && bytes.Compare(changes[i].Row, changes[first.Ref-1].Row) >= 0 {
			continue
		}
		*first = tuple.SortEntry{Head: head, Ref: uint64(i + 1)}
	}
}

// keepFirst is updateAll for a top that deduplicates.
func (w *rankWorker) keepFirst(b *engine.Batch, shard *rankState, ids []int32, changes []exchange.Change) {
	op, rows := w.op, &shard.rows.Trees
	w.firsts.find(shard.keys.IDs(), ids, changes)
	for keys := range slices.Chunk(w.firsts.keys, fetchedAtOnce) {
		w.due = rows.PrefetchLast(keys, w.due)
		for _, key := range keys {
			op.setTimer(b, shard, key)
			row, held := changes[w.firsts.first[key].Ref-1].Row, rows.First(key)
			if held != state.None && bytes.Compare(row, rows.Value(held)) >= 0 {
				continue
			}
			if op.EmitsUpdates() {
				if w.out.writeRanked(1, row, op.outputRank(1)); held != state.None {
					w.out.writeRanked(-1, w.out.Keep(rows.Value(held)), op.outputRank(1))
				}
			}
			rows.SetOnly(key, row)
		}
	}
}
