package materialize

import (
	"cmp"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// savedSorter is Sort under a checkpoint. It keeps its rows in keyed state while that fits, and then in runs in the checkpoint's folder.
type savedSorter struct {
	*sorter
	space spill.Space // of the keyed state

	runs *runSorter
	// spilled is set once new rows go to runs. The keyed state follows them before the batch ends.
	spilled atomic.Bool
}

// keyedRowBytes is about what a row takes in the exchange and then in the keyed state, apart from its values.
const keyedRowBytes = 64

// UseAccount implements spill.Holder.
func (op *savedSorter) UseAccount(a *spill.Account) {
	op.space.UseAccount(a)
	op.runs.UseAccount(a.Another())
}

func (op *savedSorter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.runs.workers.Prepare(b)
	op.measure()
	err := op.add(b, operator.MapChunks(parents[0], func(t engine.Task, c *column.Chunk, emit engine.Emit) error {
		if op.spilled.Load() || op.space.Grow(2*c.Bytes()+int64(c.Len)*keyedRowBytes) {
			op.spilled.Store(true)
			return op.runs.add(t, c)
		}
		return emit(c)
	}))
	if err != nil {
		return engine.Delta{}, err
	} else if !op.spilled.Load() {
		defer op.measure()
		return op.output(b), nil
	} else if err := op.moveToRuns(b); err != nil {
		return engine.Delta{}, err
	}
	return op.runs.output(b)
}

// measure replaces the estimates that a batch has made.
func (op *savedSorter) measure() { op.space.Grow(op.sorter.StateSize().Bytes - op.space.Size().Bytes) }

func (op *savedSorter) moveToRuns(b *engine.Batch) error {
	held := op.release()
	op.Exchange = exchange.Exchange{} // frees its pages
	return cmp.Or(op.space.Clear(), b.Run(state.KeyGroups, func(t engine.Task) error {
		shard := held[t.Part]
		if held[t.Part] = nil; shard == nil {
			return nil
		}
		out := operator.NewRowWriter(op.Input)
		out.Decode = op.decodeKeys
		return out.WriteAll(shard.All, func(c *column.Chunk) error { return op.runs.add(t, c) })
	}))
}

// decodeKeys undoes sendInOrder, into the columns of the input.
func (op *savedSorter) decodeKeys(columns []*column.Vector, tuples [][][]byte, arena *column.Arena) {
	orders, rows := make([][]byte, len(tuples[0])), make([][]byte, len(tuples[0]))
	for i, key := range tuples[0] {
		orders[i], rows[i] = tuple.SplitKeyed(key)
	}
	tuple.DecodeOrder(columns, op.Order, orders, arena)
	tuple.Decode(columns[:len(op.Output)], rows)
}

func (op *savedSorter) StateSize() engine.StateSize {
	return op.sorter.StateSize().Plus(op.runs.rows.StateSize())
}

// UseFolder implements engine.Spilling.
func (op *savedSorter) UseFolder(folder engine.SpillFolder, number int64) error {
	op.spilled.Store(number != 0)
	return op.runs.rows.UseFolder(folder, number)
}

// BeginCheckpoint implements engine.Spilling. Without a row in runs it starts afresh, with empty keyed state.
func (op *savedSorter) BeginCheckpoint() (engine.Spilled, error) {
	spilled, err := op.runs.rows.BeginCheckpoint()
	op.spilled.Store(spilled.File != nil)
	return spilled, err
}

func (op *savedSorter) Save(part int, whole bool, write func(records []byte) error) error {
	if !op.spilled.Load() {
		return op.sorter.Save(part, whole, write)
	} else if part > 0 {
		return nil
	}
	return op.runs.rows.Save(whole, write)
}

func (op *savedSorter) Load(part int, records []byte) error {
	if !op.spilled.Load() {
		return op.sorter.Load(part, records)
	} else if part > 0 {
		return state.ErrMalformed
	}
	return op.runs.rows.Load(records)
}

// Close implements io.Closer.
func (op *savedSorter) Close() error { return cmp.Or(op.space.Close(), op.runs.Close()) }
