package materialize

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/extsort"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
)

// runSorter is Sort by the external sort.
type runSorter struct {
	Sort
	// keys are Order and then the other columns of Output. A row is its tuple by them.
	keys    []tuple.SortKey
	rows    extsort.Sorter
	workers engine.PerWorker[runWorker]
}

// endSorter is a runSorter that keeps rows from one batch to the next.
type endSorter struct{ *runSorter }

func (op endSorter) StateSize() engine.StateSize { return op.rows.StateSize() }

type runWorker struct {
	input   *extsort.Input
	encoder tuple.Encoder
	tuples  [][]byte
	weights []int64
	chunk   *column.Chunk
	strings column.Arena
}

func newRunSorter(spec Sort) *runSorter {
	op := &runSorter{Sort: spec, keys: slices.Clone(spec.Order)}
	for i := range spec.Output {
		if !slices.ContainsFunc(spec.Order, func(key tuple.SortKey) bool { return key.Column == i }) {
			op.keys = append(op.keys, tuple.SortKey{Column: i, NullsFirst: true})
		}
	}
	op.workers.New = func() *runWorker { return &runWorker{input: op.rows.NewInput(), chunk: column.NewChunk(spec.Input)} }
	return op
}

// UseAccount implements spill.Holder.
func (op *runSorter) UseAccount(a *spill.Account) { op.rows.UseAccount(a) }

// Close implements io.Closer.
func (op *runSorter) Close() error { return op.rows.Close() }

func (op *runSorter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	if err := b.Drain(parents[0], op.add); err != nil {
		return engine.Delta{}, err
	}
	return op.output(b)
}

func (op *runSorter) add(t engine.Task, c *column.Chunk) error {
	w := op.workers.Of(t)
	for i, row := range w.encoder.EncodeOrder(c.Columns, op.keys, column.AllRows(c.Len)) {
		if err := w.input.Add(row, c.Weight(i)); err != nil {
			return err
		}
	}
	return nil
}

func (op *runSorter) output(b *engine.Batch) (engine.Delta, error) {
	if !op.isDue(b) {
		return engine.Delta{}, op.rows.Compact(b)
	}
	sorted, err := op.rows.Sort(b)
	if err != nil {
		return engine.Delta{}, err
	}
	merge := sorted.Merge(b)
	return operator.AfterReading(engine.Delta{Parts: merge.Parts, Read: func(t engine.Task, emit engine.Emit) error {
		rows, counts, err := merge.Read(t)
		return cmp.Or(err, op.emit(op.workers.Of(t), rows, counts, emit))
	}}, op.rows.Clear)
}

func (op *runSorter) emit(w *runWorker, rows [][]byte, counts []int64, emit engine.Emit) (err error) {
	for start := 0; start < len(rows) && err == nil; start += column.ChunkRows {
		end := min(start+column.ChunkRows, len(rows))
		if operator.NeedsWeights(counts[start:end]) {
			err = op.emitCopies(w, rows[start:end], counts[start:end], emit)
		} else {
			err = emit(op.decode(w, rows[start:end], nil))
		}
	}
	return err
}

// mostCopies bounds the sum of a chunk's weights, since a sink encodes a whole chunk at once.
const mostCopies = 4 * column.ChunkRows

// emitCopies leaves out removals, which a changelog that starts midway may have no addition for.
func (op *runSorter) emitCopies(w *runWorker, rows [][]byte, counts []int64, emit engine.Emit) error {
	room := int64(mostCopies)
	for i, row := range rows {
		for left := counts[i]; left > 0; {
			copies := min(left, room)
			if w.tuples, w.weights, left, room = append(w.tuples, row), append(w.weights, copies), left-copies, room-copies; room > 0 {
				continue
			}
			if err := op.flush(w, emit); err != nil {
				return err
			}
			room = mostCopies
		}
	}
	return op.flush(w, emit)
}

func (op *runSorter) flush(w *runWorker, emit engine.Emit) error {
	c := op.decode(w, w.tuples, w.weights)
	clear(w.tuples) // or they would keep the runs alive
	w.tuples, w.weights = w.tuples[:0], w.weights[:0]
	return emit(c)
}

func (op *runSorter) decode(w *runWorker, rows [][]byte, weights []int64) *column.Chunk {
	c := &column.Chunk{Len: len(rows), Columns: w.chunk.Columns[:len(op.Output)]}
	if operator.NeedsWeights(weights) {
		c.Weights = weights
	}
	w.strings.Reset()
	tuple.DecodeOrder(w.chunk.Columns, op.keys, rows, &w.strings)
	return c
}
