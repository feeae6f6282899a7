package join

import (
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
)

// isUnpaired reports whether a row with so many matches is in the output by itself, if its side emitsUnpaired.
func (spec *Spec) isUnpaired(matches int32) bool {
	return (matches > 0) == (spec.Kind == algebra.SemiJoin)
}

// waitsForExpiry reports whether a side's unpaired rows are held back until they expire.
func (op *joiner) waitsForExpiry(s Side) bool {
	return op.PadAtExpiry && op.Kind != algebra.SemiJoin && (op.sides[s].Expiry != nil || op.sides[s].OtherEnd != nil)
}

// isFinished reports whether nothing can change the output of a row with so many matches, so that it need not be kept.
func (t *table) isFinished(matches int32) bool { return t.needsOneMatch && !t.updating && matches > 0 }

// streamUnpaired follows the probe of w.chunk. It emits the unpaired rows that are due, and stages those that may yet change.
func (w *joinWorker) streamUnpaired(task engine.Task, s Side, horizon int64, emit engine.Emit) error {
	own, waits := w.op.sides[s].table, w.op.waitsForExpiry(s)
	w.ids, w.kept = w.ids[:0], w.kept[:0]
	for row, matches := range w.matches {
		expired := own.isExpired(&w.chunk, row, horizon)
		if w.op.isUnpaired(matches) && (expired || !waits) {
			w.ids = append(w.ids, int32(row))
		}
		if !expired && !own.isFinished(matches) {
			w.kept = append(w.kept, int32(row))
		}
	}
	own.stage(task, &w.chunk, w.kept, w.matches)
	out := w.unpaired[s]
	for i := 0; len(w.chunk.Weights) > 0 && i < len(w.ids); i++ {
		out.weights = append(out.weights, w.chunk.Weights[w.ids[i]])
	}
	out.ids = append(out.ids, w.ids...)
	return out.flush(chunkSource{&w.chunk}, emit)
}

// noteShown follows the commit of a streamed side's rows, which streamUnpaired has seen to.
func (op *joiner) noteShown(s Side) {
	t, waits := op.sides[s].table, op.waitsForExpiry(s)
	var ids []int32
	for page := int(t.firstNew >> pageBits); t.emitsUnpaired && page < t.pages; page++ {
		ids = t.touched.take(ids[:0], page)
		for _, id := range ids {
			if !waits && op.isUnpaired(t.matches[id]) {
				t.shown.add(id)
			}
		}
	}
}

// settle returns the changes of the stored rows that are in the output unpaired. Reading it also removes the rows that expire.
// It must be read after the batch's pairs, if there are any. Until then, neither the counts of matches nor the horizons are known.
func (op *joiner) settle(b *engine.Batch, hasPairs bool) engine.Delta {
	var deltas []engine.Delta
	for _, s := range [...]Side{Left, Right} {
		side := &op.sides[s]
		horizon := sync.OnceValue(func() int64 { return op.horizon(b, s) })
		expires := side.hasTime || side.hasTTL || side.OtherEnd != nil
		isTouched := side.emitsUnpaired && (hasPairs || side.end > side.firstNew)
		if !isTouched && (!expires || !hasPairs && !side.mayExpire(horizon())) {
			continue
		}
		const mostParts = 64
		pages := side.pages
		each := max(pages/mostParts+1, taskRows/pageRows)
		deltas = append(deltas, engine.Delta{Parts: (pages + each - 1) / each, Read: func(t engine.Task, emit engine.Emit) error {
			return op.workers.Of(t).settle(s, t.Part*each, min((t.Part+1)*each, pages), horizon(), emit)
		}})
	}
	return operator.Concat(deltas...)
}

// settle does that for the pages from one up to another.
func (w *joinWorker) settle(s Side, from, to int, horizon int64, emit engine.Emit) error {
	t, out, waits := w.op.sides[s].table, w.unpaired[s], w.op.waitsForExpiry(s)
	for page := from; page < to; page++ {
		w.ids, w.kept = t.touched.take(w.ids[:0], page), w.kept[:0]
		for _, id := range w.ids {
			if !t.live.has(id) {
				continue
			}
			if t.journal.touch(id); !waits {
				w.show(t, out, id)
			}
			if t.isFinished(t.matches[id]) {
				w.kept = append(w.kept, id)
			}
		}
		if len(w.kept) > 0 {
			t.remove(w.kept...)
		}
		if w.ids = t.expiring(w.ids, page, horizon); len(w.ids) > 0 {
			for i := 0; t.emitsUnpaired && waits && i < len(w.ids); i++ {
				w.show(t, out, w.ids[i])
			}
			t.remove(w.ids...)
		}
		if out != nil && (len(out.ids) >= column.ChunkRows/2 || page == to-1) {
			if err := out.flush(&t.store, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

// show brings a row's unpaired copies in the output up to date.
func (w *joinWorker) show(t *table, out *unpairedWriter, id int32) {
	var change int64
	if t.shown.has(id) {
		t.shown.remove(id)
		change = -t.countBefore(id)
	}
	if w.op.isUnpaired(t.matches[id]) {
		t.shown.add(id)
		change += t.count(id)
	}
	if change != 0 {
		out.ids, out.weights = append(out.ids, id), append(out.weights, change)
	}
}

// unpairedWriter emits rows of one side by themselves, beside NULLs if the join emits pairs.
type unpairedWriter struct {
	ids     []int32
	weights []int64 // may be empty if all are 1

	out        *column.Chunk
	own, nulls []*column.Vector
}

func newUnpairedWriter(c *condition, s Side, emitsPairs bool) *unpairedWriter {
	types := c.types
	if !emitsPairs {
		types[Right] = nil
	}
	out := column.NewChunk(slices.Concat(types[Left], types[Right]))
	halves := [2][]*column.Vector{out.Columns[:len(types[Left])], out.Columns[len(types[Left]):]}
	return &unpairedWriter{out: out, own: halves[s], nulls: halves[s.other()]}
}

func (w *unpairedWriter) flush(source columnSource, emit engine.Emit) error {
	ids, weights := w.ids, w.weights
	if w.ids, w.weights = ids[:0], weights[:0]; len(ids) == 0 {
		return nil
	}
	for i, v := range w.own {
		source.gather(i, v, ids)
	}
	for _, v := range w.nulls {
		v.Reset(len(ids))
		v.SetNulls(column.AllRows(len(ids)))
	}
	if w.out.Len, w.out.Weights = len(ids), nil; operator.NeedsWeights(weights) {
		w.out.Weights = weights
	}
	return emit(w.out)
}
