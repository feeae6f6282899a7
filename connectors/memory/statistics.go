package memory

import (
	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sample implements engine.Sampler.
func (v view) Sample(columns []int) (engine.Statistics, bool) {
	return v.table.Latest().Sample(columns)
}

// Sample implements engine.Sampler.
func (r Rows) Sample(columns []int) (engine.Statistics, bool) {
	var tuples [][]byte
	first, _, err := r.disk.list().cut(connectors.Room{Rows: engine.SampleRows, Bytes: r.table.store.share()})
	if err != nil || first.each(false, func(rows []change) error {
		for _, c := range rows {
			tuples = append(tuples, column.AsBytes(c.row))
		}
		return nil
	}) != nil {
		return engine.Statistics{}, false
	}
	for i := 0; i < r.entries.len && len(tuples) < engine.SampleRows; i++ {
		if r.holds(i) {
			tuples = append(tuples, column.AsBytes(r.entries.at(i).row))
		}
	}
	whole := column.NewChunk(column.TypesOf(r.table.columns))
	tuple.Decode(whole.Columns, tuples)
	sample := &column.Chunk{Len: len(tuples), Columns: whole.Pick(nil, columns)}
	return engine.Statistics{Rows: int64(r.count), Sample: sample}, true
}
