package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// step is a stateless operator's work on one chunk. Each worker has its own.
type step func(b *engine.Batch, t engine.Task, in *column.Chunk, emit engine.Emit) error

// transform applies a step to each chunk, on the worker that produced it.
type transform struct{ steps engine.PerWorker[step] }

func newTransform(newStep func() step) engine.Operator {
	return &transform{engine.PerWorker[step]{New: func() *step { return new(newStep()) }}}
}

func (op *transform) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.steps.Prepare(b)
	in := parents[0]
	return engine.Delta{Parts: in.Parts, Read: func(t engine.Task, emit engine.Emit) error {
		step := *op.steps.Of(t)
		return in.Read(t, func(c *column.Chunk) error { return step(b, t, c, emit) })
	}}, nil
}

// NewPosition returns an operator that appends each row's place in its input, as a BIGINT.
func NewPosition() engine.Operator {
	return newTransform(func() step {
		var columns []*column.Vector
		positions := column.NewVector(column.BigInt.Type(), 0)
		return func(_ *engine.Batch, _ engine.Task, in *column.Chunk, emit engine.Emit) error {
			positions.Len, positions.Ints = in.Len, in.Positions
			columns = append(append(columns[:0], in.Columns...), positions)
			out := *in
			out.Columns = columns
			return emit(&out)
		}
	})
}

// widened emits chosen rows of a chunk, followed by columns that the operator fills itself.
type widened struct {
	column.Chunk
	keep  []int
	added []*column.Vector
}

// newWidened keeps the input columns at the given indexes.
func newWidened(input []column.Type, keep []int, added ...column.Type) *widened {
	w := &widened{Chunk: *column.NewChunk(append(xslices.Pick(input, keep), added...)), keep: keep}
	w.added = w.Columns[len(keep):]
	return w
}

func (w *widened) emit(in *column.Chunk, rows []int32, emit engine.Emit) error {
	for i, c := range w.keep {
		w.Columns[i].Gather(in.Columns[c], rows)
	}
	w.Follow(in, rows)
	return emit(&w.Chunk)
}
