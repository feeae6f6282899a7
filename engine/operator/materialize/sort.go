package materialize

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sort holds the sum of its input until that ends. It then emits the rows in order, and frees them.
type Sort struct {
	// Output has the types of the leading columns of Input, which are emitted. Order may read others too.
	Input, Output []column.Type
	// Order is followed by each column of Output in turn.
	Order []tuple.SortKey
	// InputEnd reaches the end of time when the input ends. If it is nil, each batch is sorted on its own.
	InputEnd engine.Frontier
	// Saved is set if a checkpoint holds the rows until InputEnd.
	Saved bool
}

// NewSort returns the operator that spec describes.
func NewSort(spec Sort) engine.Operator {
	switch {
	case spec.InputEnd == nil:
		return newRunSorter(spec)
	case spec.Saved:
		return newSavedSorter(spec)
	}
	return endSorter{newRunSorter(spec)}
}

func (s Sort) isDue(b *engine.Batch) bool {
	return s.InputEnd == nil || s.InputEnd(b, engine.BatchEnd) == engine.EndOfTime
}

// WithSortedInput makes op read each batch's net change in an order, and in parts, that depend only on the rows.
// Hashed state emits rows in an order that a restart alters, which LIMIT and RAND() downstream must not see.
func WithSortedInput(input []column.Type, op engine.Operator) engine.Operator {
	s := newSorter(Sort{Output: input})
	s.emitsChanges = true
	if _, ok := op.(engine.Durable); ok {
		return operator.NewChain(batchSorter{s}, op)
	}
	return operator.Pipeline{batchSorter{s}, op}
}

// batchSorter hides a sorter's state from checkpoints, since it is empty between batches.
type batchSorter struct{ engine.Operator }

func newSorter(spec Sort) *sorter {
	op := &sorter{Sort: spec, rowCounts: newRowCounts("sort", spec.Output)}
	op.route = op.sendInOrder
	return op
}

// sorter keeps each distinct row in memory, as a key that sorts as the row does.
type sorter struct {
	Sort
	rowCounts
	// emitsChanges keeps removals, and gives each added copy a row of its own.
	emitsChanges bool
}

func (op *sorter) sendInOrder(t engine.Task, o *exchange.Outbox, c *column.Chunk) error {
	w, rows := op.workers.Of(t), column.AllRows(c.Len)
	orders := o.Encoder.EncodeOrder(c.Columns, op.Order, rows)
	for i, row := range o.EncodeKeys(c, op.key, rows) {
		w.scratch = tuple.AppendKeyed(w.scratch[:0], orders[i], row)
		o.Send(exchange.Change{Key: w.scratch, Weight: c.Weight(i)})
	}
	return nil
}

func (op *sorter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	if err := op.add(b, parents[0]); err != nil {
		return engine.Delta{}, err
	}
	return op.output(b), nil
}

func (op *sorter) output(b *engine.Batch) engine.Delta {
	if !op.isDue(b) {
		return engine.Delta{}
	}
	held := op.release()
	entries := held.entries(op.emitsChanges)
	tuple.Sorter{Bytes: held.key}.Sort(entries, b.Workers)
	parts := slices.Collect(slices.Chunk(entries, rowsPerPart))
	return engine.Delta{Parts: len(parts), Read: func(t engine.Task, emit engine.Emit) error {
		out := op.workers.Of(t).out
		out.Start(emit)
		for _, e := range parts[t.Part] {
			_, row := tuple.SplitKeyed(held.key(e.Ref))
			weight := held.count(e.Ref)
			for ; op.emitsChanges && weight > 1 && out.Err == nil; weight-- {
				out.Write(1, row)
			}
			out.Write(weight, row)
		}
		return out.Flush()
	}}
}

// release takes all rows out of the state.
func (op *sorter) release() *sortInput {
	var held sortInput
	for group, shard := range op.All {
		held[group] = shard
	}
	op.Clear()
	return &held
}

// sortInput holds the shards being sorted. A ref identifies a row: its id times the number of key groups, plus its key group.
type sortInput [state.KeyGroups]*rowsByKey

func (h *sortInput) key(ref uint64) []byte {
	return h[ref%state.KeyGroups].Rows.Key(int32(ref / state.KeyGroups))
}

func (h *sortInput) count(ref uint64) int64 {
	return h[ref%state.KeyGroups].Weights[ref/state.KeyGroups]
}

// entries lists the rows to sort. A changelog that starts midway may leave removals that no addition matched.
func (h *sortInput) entries(withRemovals bool) []tuple.SortEntry {
	rows := 0
	for _, shard := range h {
		if shard != nil {
			rows += shard.Rows.Len()
		}
	}
	entries := state.Grown([]tuple.SortEntry(nil), rows)[:0]
	for group, shard := range h {
		for id := 0; shard != nil && id < len(shard.Weights); id++ {
			if ref := uint64(id*state.KeyGroups + group); shard.Weights[id] > 0 || withRemovals && shard.Weights[id] < 0 {
				entries = append(entries, tuple.SortEntry{Head: tuple.Head(h.key(ref)), Ref: ref})
			}
		}
	}
	return entries
}

// rowsPerPart is the number of distinct rows in a part of the output.
const rowsPerPart = 8 * column.ChunkRows
