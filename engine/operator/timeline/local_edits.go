package timeline

import (
	"bytes"

	"github.com/streamsql/streamsql/engine"
)

// A localEvaluator is an evaluator for which each changed row affects only a run of rows that starts at it.
// The cost of a batch then does not depend on how far apart its changes lie.
type localEvaluator interface {
	// reachesOn reports whether a change of a row may affect those after it, as far as affected says.
	reachesOn(row timedRow) bool
}

// localEdit is a run of one key's rows, before and after a batch.
type localEdit struct {
	key      int32
	old, now span
}

// applyLocally stores the changes, and emits the updates to the runs that they affect.
func (w *timelineWorker[S]) applyLocally(b *engine.Batch, shard S, local localEvaluator, emit engine.Emit) error {
	w.findEdits(shard, local)
	evaluate := func(version func(localEdit) span, revised bool, emit engine.Emit) error {
		w.ranges = w.ranges[:0]
		w.memory.reset()
		for _, e := range w.edits {
			if (e.old.len() > 0) == revised {
				s := shard.base().rangeOf(e.key)
				s.load(version(e), &w.memory)
				w.ranges = append(w.ranges, s)
			}
		}
		return w.evaluator.evaluate(b, shard, w.ranges, emit)
	}
	before, after := func(e localEdit) span { return e.old }, func(e localEdit) span { return e.now }
	if err := evaluate(before, true, w.differ.Subtract); err != nil {
		return err
	}
	if err := w.inbox.Store(&shard.base().rows, w.op.lifetime.ErrAbsentRow()); err != nil {
		return err
	}
	if err := evaluate(after, true, w.differ.Add(emit)); err != nil {
		return err
	}
	if err := evaluate(after, false, emit); err != nil {
		return err
	}
	w.forgetEmpty(shard)
	return w.differ.Flush(emit)
}

// findEdits sets w.edits to the affected runs. Those of one key are in order, and have unaffected rows between them.
func (w *timelineWorker[S]) findEdits(shard S, local localEvaluator) {
	w.edits = w.edits[:0]
	for i := range w.inbox.ByKey {
		changes, first := &w.inbox.ByKey[i], len(w.edits)
		s := shard.base().rangeOf(changes.Key)
		var (
			copies        span // of the changed row, before the batch
			last          []byte
			growth, count int64 // how many rows the key has gained so far, and how many copies the changed row has now
			shift         int64 // the growth before the changed row
			reached       = int64(-1)
		)
		copies.to = s.kept.to
		for row, weight := range w.inbox.Changes(changes) {
			if last == nil || !bytes.Equal(row, last) {
				copies.from = s.before(copies.to, row)
				copies.to = s.after(copies.from, row)
				last, count, shift = row, copies.len(), growth
			}
			count += weight
			growth = shift + max(count, 0) - copies.len() // state-ttl may have freed what a removal looks for
			end := copies.to
			if local.reachesOn(row) && end > reached {
				end = w.evaluator.affected(shard, &s, copies).to
				reached = end
			}
			if len(w.edits) == first || w.edits[len(w.edits)-1].old.to < copies.from {
				w.edits = append(w.edits, localEdit{key: changes.Key, old: copies, now: span{from: copies.from + shift}})
			}
			e := &w.edits[len(w.edits)-1]
			e.old.to = max(e.old.to, end)
			e.now.to = e.old.to + growth
		}
	}
}
