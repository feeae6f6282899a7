package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// NewCurrentWatermark returns an operator that appends to each row, as a timestamp of the given
// type, the frontier by which the row would be judged late. It is NULL until there is one.
func NewCurrentWatermark(frontier engine.Frontier, t column.Type) engine.Operator {
	return newAppender(t, func(b *engine.Batch, in *column.Chunk, marks *column.Vector) {
		at := frontier(b, engine.BatchStart)
		marks.Reset(in.Len)
		for row := range in.Len {
			if at == engine.BeginningOfTime || at == engine.EndOfTime {
				marks.SetNull(row)
			} else {
				marks.Ints[row] = text.Truncate(at, t.Precision)
			}
		}
	})
}
