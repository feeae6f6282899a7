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

// Deduplicates reports whether each partition needs one row, which only a row that sorts earlier can replace.
func (spec *Spec) Deduplicates() bool {
	return !spec.Updating && spec.Ranking == algebra.RowNumber && spec.Offset == 0 && spec.Count == 1 && len(spec.Order) > 0 && len(spec.Partition) > 0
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

// keepFirst is updateAll for a top with OneRow.
func (w *rankWorker) keepFirst(b *engine.Batch, shard *rankState, ids []int32, changes []exchange.Change) {
	op := w.op
	w.firsts.find(shard.keys.IDs(), ids, changes)
	shard.first.Grow(shard.keys.IDs())
	shard.first.Warm(len(w.firsts.keys))
	for keys := range slices.Chunk(w.firsts.keys, fetchedAtOnce) {
		shard.first.Prefetch(keys)
		for _, key := range keys {
			row, held := changes[w.firsts.first[key].Ref-1].Row, shard.first.Get(key)
			if len(held) == 0 || op.HasTTL() {
				op.setTimer(b, shard, key)
			}
			if len(held) > 0 && bytes.Compare(row, held) >= 0 {
				continue
			}
			if op.EmitsUpdates() {
				partition := changes[w.firsts.first[key].Ref-1].Key
				if w.out.writeFirst(1, row, partition); len(held) > 0 {
					w.out.writeFirst(-1, w.out.Keep(held), partition)
				}
			}
			shard.first.Overwrite(key, row)
		}
	}
}
