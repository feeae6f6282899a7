package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
)

// deferOutput takes a batch without output. In the first batch that cannot be deferred, it emits every row. Rows
// that are only added wait in the exchange, so that each key's are sorted once, and stored only if more may follow.
func (op *timelineOperator[S]) deferOutput(b *engine.Batch) engine.Delta {
	emits, sent := op.endsDeferral(b), exchange.SentTo(op.inputs...)
	if op.held = (engine.StateSize{}); !emits && !sent.Weighted {
		op.held = sent.StateSize
		for _, in := range op.inputs {
			in.Hold()
		}
		return engine.Delta{}
	}
	if emits {
		op.deferUntil = nil
	}
	for _, in := range op.inputs {
		in.DisownPages()
	}
	return op.Delta(op.hasInput, func(S) bool { return emits }, func(t engine.Task, group int, shard S, emit engine.Emit) error {
		w, base := op.workers.Of(t), shard.base()
		w.receive(group, base, op.inputs...)
		for _, in := range op.inputs {
			in.Release(group)
		}
		if emits && op.once && !sent.Weighted && base.rows.Len() == 0 {
			defer op.Drop(group)
			return w.emitReceived(b, shard, emit)
		}
		if err := w.inbox.Store(&base.rows, w.op.lifetime.ErrAbsentRow()); err != nil {
			return err
		}
		if w.forgetEmpty(shard); !emits {
			return nil
		}
		return w.emitWhole(b, shard, column.AllRows(base.keys.IDs()), emit)
	})
}

func (op *timelineOperator[S]) endsDeferral(b *engine.Batch) bool {
	return !b.DeferOutput || op.deferUntil(b, engine.BatchEnd) == engine.EndOfTime
}

// emitReceived emits the output of keys whose rows are all in the inbox.
func (w *timelineWorker[S]) emitReceived(b *engine.Batch, shard S, emit engine.Emit) error {
	for keys := range slices.Chunk(w.inbox.ByKey, column.ChunkRows) {
		w.ranges = column.Resized(w.ranges, len(keys))
		for i := range keys {
			all := span{0, int64(len(keys[i].Rows))}
			w.ranges[i] = rowRange{span: all, base: shard.base(), key: keys[i].Key, kept: all, rows: keys[i].Rows}
		}
		if err := w.evaluator.evaluate(b, shard, w.ranges, emit); err != nil {
			return err
		}
	}
	return nil
}

// StateSize includes the rows that wait in the exchange.
func (op *timelineOperator[S]) StateSize() engine.StateSize {
	return op.KeyedState.StateSize().Plus(op.held)
}
