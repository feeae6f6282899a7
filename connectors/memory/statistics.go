package memory

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sample implements engine.Sampler.
func (v view) Sample(columns []int) (engine.Statistics, bool) {
	t := v.table
	t.mu.Lock()
	defer t.mu.Unlock()
	var tuples [][]byte
	for i := 0; i < len(t.rows.entries) && len(tuples) < engine.SampleRows; i++ {
		if row := t.rows.entries[i].row; row != "" {
			tuples = append(tuples, column.AsBytes(row))
		}
	}
	whole := column.NewChunk(column.TypesOf(t.columns))
	tuple.Decode(whole.Columns, tuples)
	sample := &column.Chunk{Len: len(tuples), Columns: whole.Pick(nil, columns)}
	return engine.Statistics{Rows: int64(len(t.rows.entries) - t.rows.removed), Sample: sample}, true
}
