package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	ft "github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/option"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine/column"
)

// shape is a table of two columns, a and b, of one type.
type shape struct {
	name    string
	sql     column.Type
	library pq.Node // with the encoding that our writer chooses for such values
	set     func(r *rand.Rand, v *column.Vector, row int)
}

func shapes() []shape {
	dictionary := func(n pq.Node) pq.Node { return pq.Encoded(n, &pq.RLEDictionary) }
	plainly := func(n pq.Node) pq.Node { return pq.Encoded(n, &pq.Plain) }
	texts := func(distinct int) func(*rand.Rand, *column.Vector, int) {
		return func(r *rand.Rand, v *column.Vector, row int) {
			v.Strings[row] = fmt.Sprint("/products/item-", r.IntN(distinct))
		}
	}
	return []shape{
		{"few numbers", column.BigInt.Type(), dictionary(pq.Int(64)), func(r *rand.Rand, v *column.Vector, row int) { v.Ints[row] = r.Int64N(500) }},
		{"many numbers", column.BigInt.Type(), plainly(pq.Int(64)), func(r *rand.Rand, v *column.Vector, row int) { v.Ints[row] = r.Int64N(1e9) }},
		{"few strings", column.String.Type(), dictionary(pq.String()), texts(100)},
		{"many strings", column.String.Type(), plainly(pq.String()), texts(1e9)},
		{"lists", column.ArrayOf(column.BigInt.Type()), pq.List(pq.Optional(plainly(pq.Int(64)))), func(r *rand.Rand, v *column.Vector, row int) {
			elements := v.Children[0]
			start := elements.Len
			for range 1 + r.IntN(5) {
				at := elements.Extend()
				elements.Ints[at] = r.Int64N(1e9)
			}
			v.Spans[row] = column.Span{Start: int32(start), End: int32(elements.Len)}
		}},
	}
}

// BenchmarkWriterAgainstLibrary writes one row group, from the same chunks, with our writer and with
// parquet-go's. The library gets whole columns at a time, which is its fastest way to take optional values.
func BenchmarkWriterAgainstLibrary(b *testing.B) {
	for _, s := range shapes() {
		r, schema, chunks := rand.New(rand.NewPCG(1, 2)), ft.Schema("a", s.sql, "b", s.sql), make([]*column.Chunk, 200)
		for i := range chunks {
			chunks[i] = column.NewChunk(schema.WantedTypes())
			chunks[i].Reset(column.ChunkRows)
			for row := range column.ChunkRows {
				s.set(r, chunks[i].Columns[0], row)
				s.set(r, chunks[i].Columns[1], row)
			}
		}
		measure := func(name string, write func(*bytes.Buffer, []*column.Chunk)) {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				var out bytes.Buffer
				rows := len(chunks) * column.ChunkRows
				ft.Measure(b, func() int { out.Reset(); write(&out, chunks); return rows })
				b.ReportMetric(float64(out.Len())/float64(rows), "bytes/row")
			})
		}
		measure("none/ours", ourWriter(schema, "none"))
		measure("none/library", libraryWriter(s.library, &pq.Uncompressed))
		measure("snappy/ours", ourWriter(schema, "snappy"))
		measure("snappy/library", libraryWriter(s.library, &pq.Snappy))
	}
}

func ourWriter(s format.Schema, compression string) func(*bytes.Buffer, []*column.Chunk) {
	given := []option.Given{{Name: "compression", Value: compression}}
	e := st.Must(encode(s, st.Must(option.Bind("", []option.Spec{format.Compression.Spec}, given))))
	encoder, encoded := e.NewEncoder(), []byte(nil)
	return func(out *bytes.Buffer, chunks []*column.Chunk) {
		encoded = encoded[:0]
		for _, c := range chunks {
			encoded = st.Must(encoder(encoded, c))
		}
		w := st.Must(e.Grouping.Open(nil))
		out.Write(e.Header)
		st.Must(0, w.Write(groupFile{out}, int64(out.Len()), encoded, 1))
		out.Write(w.Footer())
	}
}

func libraryWriter(n pq.Node, codec compress.Codec) func(*bytes.Buffer, []*column.Chunk) {
	w := pq.NewWriter(nil, pq.NewSchema("", pq.Group{"a": pq.Optional(n), "b": pq.Optional(n)}), pq.Compression(codec), pq.DataPageStatistics(false))
	var values []pq.Value
	return func(out *bytes.Buffer, chunks []*column.Chunk) {
		w.Reset(out)
		for _, c := range chunks {
			for i, to := range w.ColumnWriters() {
				values = appendLibraryValues(values[:0], c.Columns[i], i)
				st.Must(to.WriteRowValues(values))
			}
		}
		st.Must(0, w.Close())
	}
}

// appendLibraryValues takes a vector with no NULL and no empty list.
func appendLibraryValues(values []pq.Value, v *column.Vector, index int) []pq.Value {
	for _, n := range v.Ints {
		values = append(values, pq.Int64Value(n).Level(0, 1, index))
	}
	for _, s := range v.Strings {
		values = append(values, pq.ByteArrayValue(column.AsBytes(s)).Level(0, 1, index))
	}
	for _, span := range v.Spans {
		for i, n := range v.Children[0].Ints[span.Start:span.End] {
			values = append(values, pq.Int64Value(n).Level(min(i, 1), 3, index))
		}
	}
	return values
}

// BenchmarkEncodingsAgainstLibrary decodes one page. Ours gives a chunk at a time, and the library the whole page, into reused memory.
func BenchmarkEncodingsAgainstLibrary(b *testing.B) {
	const rows = 128 * column.ChunkRows
	r, codes, times := rand.New(rand.NewPCG(1, 2)), make([]int32, rows), make([]int64, rows)
	for i := range rows {
		codes[i], times[i] = r.Int32N(1000), int64(i)*1000+r.Int64N(1000)
	}
	padded := func(page []byte, err error) []byte {
		return append(newBuffer(len(page)).data[:0], st.Must(page, err)...)
	}
	measure := func(name string, decode func()) {
		b.Run(name, func(b *testing.B) { ft.Measure(b, func() int { decode(); return rows }) })
	}
	eachChunk := func(read func() bool) {
		for range rows / column.ChunkRows {
			if !read() {
				b.Fatal("the page ended early")
			}
		}
	}
	hybrids := &rle.Encoding{BitWidth: 10}
	page, chunk := padded(hybrids.EncodeInt32(nil, codes)), make([]int32, column.ChunkRows)
	measure("hybrid/ours", func() {
		var h hybridDecoder
		h.reset(page, hybrids.BitWidth)
		eachChunk(func() bool { return h.read(chunk) })
	})
	measure("hybrid/library", func() { st.Must(hybrids.DecodeInt32(codes, page)) })

	v := column.NewVector(column.BigInt.Type(), column.ChunkRows)
	page = padded(pq.DeltaBinaryPacked.EncodeInt64(nil, times))
	measure("delta/ours", func() {
		d := st.Must(newDecoder(meta.DeltaBinaryPacked, physicalTypes[meta.Int64], page))
		eachChunk(func() bool { return d.read(v, nil) })
	})
	measure("delta/library", func() {
		rest := st.Must(pq.DeltaBinaryPacked.DecodeInt64(times, page))
		eachChunk(func() bool { rest = rest[copy(v.Ints, rest):]; return true })
	})
}
