package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Clock has no parents. It is a table of one row, whose TIMESTAMP_LTZ is the batch's time.
type Clock struct{}

// Compute replaces the time of the batch before.
func (Clock) Compute(b *engine.Batch, _ []engine.Delta) (engine.Delta, error) {
	times, weights := []int64{b.Time.UnixMicro()}, []int64{1}
	if !b.Previous.IsZero() {
		times, weights = append(times, b.Previous.UnixMicro()), append(weights, -1)
	}
	now := column.VectorOf(column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits}, times...)
	return engine.DeltaOf([]*column.Chunk{{Len: len(times), Columns: []*column.Vector{now}, Weights: weights}}), nil
}
