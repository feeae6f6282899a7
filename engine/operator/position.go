package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// NewPosition returns an operator that appends each row's place in its input, as a BIGINT.
func NewPosition() engine.Operator {
	return newAppender(column.BigInt.Type(), func(_ *engine.Batch, in *column.Chunk, positions *column.Vector) {
		positions.Len, positions.Ints = in.Len, in.Positions
	})
}
