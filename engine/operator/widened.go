package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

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
