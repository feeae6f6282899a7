package memory

import (
	"fmt"
	"math/rand/v2"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/spill"
)

// BenchmarkKeyedTable has rows of about 100 bytes. The small budget is that of a memory limit which is a tenth of what they take in memory.
func BenchmarkKeyedTable(b *testing.B) {
	const rows, batchChunks = 2 << 20, 32
	for _, budget := range []int64{4 << 30, 16 << 20} {
		table, version := newTable(0), 0
		table.AllowSpilling(spill.Config{Pool: new(spill.Pool), Budget: budget})
		upsert := func(key func(i int) int64) {
			version++
			c, sink := column.NewChunk(column.TypesOf(table.columns)), table.Sink()
			c.Reset(column.ChunkRows)
			for chunk, text := 0, fmt.Sprintf("%090d", version); chunk < batchChunks; chunk++ {
				for i := range c.Len {
					c.Columns[0].Ints[i], c.Columns[1].Strings[i] = key(chunk*c.Len+i), text
				}
				st.WantError(b, new(engine.Batch).Write(sink, c), "")
			}
			st.WantError(b, sink.Commit(nil), "")
		}
		const batchRows = batchChunks * column.ChunkRows
		name := fmt.Sprintf("budget=%dMiB/", budget>>20)
		for first := 0; first < rows; first += batchRows {
			upsert(func(i int) int64 { return int64(first + i) })
		}
		b.Run(name+"upsert", func(b *testing.B) {
			for b.Loop() {
				upsert(func(int) int64 { return rand.Int64N(rows) })
			}
			b.ReportMetric(float64(b.N*batchRows)/b.Elapsed().Seconds(), "rows/s")
		})
		b.Run(name+"lookup", func(b *testing.B) {
			lookup, found := NewLookup(expr.NewColumn(0, "", column.BigInt.Type())), column.NewChunk(column.TypesOf(table.columns))
			key := &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf(column.BigInt.Type(), int64(0))}}
			for lookup.Fetch(table.Latest().Rows, key, found); b.Loop(); {
				if key.Columns[0].Ints[0] = rand.Int64N(rows); !lookup.Fetch(table.Latest().Rows, key, found) || found.Len == 0 {
					b.Fatal("a row is missing")
				}
			}
		})
	}
}
