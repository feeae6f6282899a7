package materialize

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// savedSorter is Sort under a checkpoint.
type savedSorter struct {
	overflow
	keyed    *sorter
	external *runSorter
}

func newSavedSorter(spec Sort) *savedSorter {
	op := &savedSorter{keyed: newSorter(spec), external: newRunSorter(spec)}
	op.DurableState, op.runs = op.keyed, &op.external.rows
	return op
}

func (op *savedSorter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.external.workers.Prepare(b)
	op.measure()
	defer op.measure()
	err := op.keyed.add(b, operator.MapChunks(parents[0], func(t engine.Task, c *column.Chunk, emit engine.Emit) error {
		if op.overflows(int64(c.Len), c.Bytes()) {
			return op.external.add(t, c)
		}
		return emit(c)
	}))
	if err != nil {
		return engine.Delta{}, err
	} else if !op.spilled.Load() {
		return op.keyed.output(b), nil
	} else if err := op.moveToRuns(b); err != nil {
		return engine.Delta{}, err
	}
	return op.external.output(b)
}

func (op *savedSorter) moveToRuns(b *engine.Batch) error {
	held := op.keyed.release()
	op.keyed.Exchange = exchange.Exchange{} // frees its pages
	return b.Run(state.KeyGroups, func(t engine.Task) error {
		if held[t.Part] == nil {
			return nil
		}
		out := operator.NewRowWriter(op.keyed.Input)
		out.Decode = op.keyed.decodeKeys
		return out.WriteAll(held[t.Part].All, func(c *column.Chunk) error { return op.external.add(t, c) })
	})
}

// decodeKeys undoes sendInOrder, into the columns of the input.
func (op *sorter) decodeKeys(columns []*column.Vector, tuples [][][]byte, arena *column.Arena) {
	orders, rows := make([][]byte, len(tuples[0])), make([][]byte, len(tuples[0]))
	for i, key := range tuples[0] {
		orders[i], rows[i] = tuple.SplitKeyed(key)
	}
	tuple.DecodeOrder(columns, op.Order, orders, arena)
	tuple.Decode(columns[:len(op.Output)], rows)
}
