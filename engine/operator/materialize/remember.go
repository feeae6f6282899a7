package materialize

import (
	"encoding/binary"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Remember makes a removal match its addition when the columns after the first Stable come from
// functions such as NOW() or RAND(). For each copy of the stable columns it stores the values that
// the copy was added with. A removal gets the values of the oldest copy, and frees them.
type Remember struct {
	Input  []column.Type
	Stable int
}

// NewRemember returns the operator that spec describes.
func NewRemember(spec Remember) engine.Operator {
	output := [][]column.Type{spec.Input[:spec.Stable], spec.Input[spec.Stable:]}
	op := newRowStore("remember", xslices.Range(0, spec.Stable), xslices.Range(spec.Stable, len(spec.Input)), output, remember)
	op.remake = func() engine.Operator { return NewRemember(spec) }
	return op
}

// generationBytes is the length of the number in front of a copy's values, which makes copies sort by age.
const generationBytes = 8

// nextGeneration returns a number greater than that of every stored copy of a row.
func (s *rowsByKey) nextGeneration(id int32) uint64 {
	if newest := s.copies.Last(id); newest != state.None {
		return binary.BigEndian.Uint64(s.copies.Value(newest)) + 1
	}
	return 0
}

// remember emits only each row's net change, so that a row which goes and comes back in one batch keeps its values.
func remember(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	ids := w.inbox.AddTo(&shard.ZSet)
	w.generations = state.Grown(w.generations, shard.Rows.IDs())
	for _, id := range ids {
		if w.touched.Add(id) {
			w.generations[id] = shard.nextGeneration(id)
		}
	}
	for i, id := range ids {
		c, missing := changes[i], shard.Weights[id]-shard.copies.Total(id)
		if n := min(c.Weight, missing); n > 0 {
			w.scratch = append(binary.BigEndian.AppendUint64(w.scratch[:0], w.generations[id]), c.Row...)
			shard.copies.Add(id, w.scratch, n)
			w.out.Write(n, c.Key, c.Row)
		} else if c.Weight < 0 && missing < 0 {
			forgetCopies(w, shard, id, c, -missing)
		}
	}
	return nil
}

// forgetCopies emits the removal of n copies of a row. Copies that were never added pass through, for downstream operators to report.
func forgetCopies(w *storeWorker, shard *rowsByKey, id int32, c exchange.Change, n int64) {
	for n > 0 && shard.copies.Total(id) > 0 {
		entry := shard.copies.First(id)
		stamped, copies := w.out.Keep(shard.copies.Value(entry)), min(n, shard.copies.Count(entry))
		shard.copies.Add(id, stamped, -copies)
		w.out.Write(-copies, c.Key, stamped[generationBytes:])
		n -= copies
	}
	if n > 0 {
		shard.Weights[id] = 0
		w.out.Write(-n, c.Key, c.Row)
	}
}
