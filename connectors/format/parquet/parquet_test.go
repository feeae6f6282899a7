package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	ft "github.com/streamsql/streamsql/connectors/format/formattest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

func write[T any](rows []T, options ...pq.WriterOption) ft.Stored {
	var out bytes.Buffer
	w := pq.NewGenericWriter[T](&out, options...)
	for some := range slices.Chunk(rows, 10) {
		st.Must(w.Write(some))
	}
	st.Must(0, w.Close())
	return ft.Stored{Format: Definition(), Data: out.Bytes()}
}

// writeLeaf returns a file with one optional column, named c, that has the values and then a NULL.
func writeLeaf(leaf pq.Node, values ...any) ft.Stored {
	var out bytes.Buffer
	w := pq.NewWriter(&out, pq.NewSchema("t", pq.Group{"c": pq.Optional(leaf)}))
	for _, value := range values {
		st.Must(w.WriteRows([]pq.Row{{pq.ValueOf(value).Level(0, 1, 0)}}))
	}
	st.Must(w.WriteRows([]pq.Row{{pq.NullValue().Level(0, 0, 0)}}))
	st.Must(0, w.Close())
	return ft.Stored{Format: Definition(), Data: out.Bytes()}
}

// edited returns a file with another footer.
func edited(s ft.Stored, edit func(*meta.FileMetaData)) ft.Stored {
	end := len(s.Data) - trailerBytes
	start := end - int(binary.LittleEndian.Uint32(s.Data[end:]))
	var m meta.FileMetaData
	st.Must(unmarshal(s.Data[start:end], &m))
	edit(&m)
	footer := st.Must(thrift.Marshal(new(thrift.CompactProtocol), &m))
	s.Data = append(binary.LittleEndian.AppendUint32(slices.Concat(s.Data[:start], footer), uint32(len(footer))), magic...)
	return s
}

func TestLeafTypes(t *testing.T) {
	for _, c := range []struct {
		leaf       pq.Node
		value      any
		sql, shown string
	}{
		{pq.Leaf(pq.BooleanType), true, "BOOLEAN", "true"},
		{pq.Int(8), int32(-128), "TINYINT", "-128"},
		{pq.Int(16), int32(-300), "SMALLINT", "-300"},
		{pq.Int(32), int32(math.MinInt32), "INT", "-2147483648"},
		{pq.Int(64), int64(math.MinInt64), "BIGINT", "-9223372036854775808"},
		{pq.Uint(8), int32(255), "SMALLINT", "255"},
		{pq.Uint(16), int32(65535), "INT", "65535"},
		{pq.Uint(32), int32(-1), "BIGINT", "4294967295"},
		{pq.Uint(64), int64(-1), "DECIMAL(20, 0)", "18446744073709551615"},
		{pq.Leaf(pq.FloatType), float32(1.1), "FLOAT", "1.1"},
		{pq.Leaf(pq.DoubleType), -2.5, "DOUBLE", "-2.5"},
		{pq.Decimal(2, 9, pq.Int32Type), int32(-105), "DECIMAL(9, 2)", "-1.05"},
		{pq.Decimal(3, 18, pq.Int64Type), int64(1), "DECIMAL(18, 3)", "0.001"},
		{pq.Decimal(1, 20, pq.FixedLenByteArrayType(9)), [9]byte{0xff}, "DECIMAL(20, 1)", "-1844674407370955161.6"},
		{pq.String(), "é", "STRING", `"é"`},
		{pq.Enum(), "RED", "STRING", `"RED"`},
		{pq.JSON(), "[1]", "STRING", `"[1]"`},
		{pq.Leaf(pq.ByteArrayType), []byte{0xff}, "BYTES", `"/w=="`},
		{pq.UUID(), [16]byte{0: 0xab, 15: 1}, "STRING", `"ab000000-0000-0000-0000-000000000001"`},
		{pq.Date(), int32(-1), "DATE", `"1969-12-31"`},
		{pq.Time(pq.Millisecond), int32(1500), "TIME(3)", `"00:00:01.500"`},
		{pq.Time(pq.Nanosecond), int64(1999), "TIME(6)", `"00:00:00.000001"`},
		{pq.Timestamp(pq.Millisecond), int64(-1), "TIMESTAMP_LTZ(3)", `"1969-12-31 23:59:59.999Z"`},
		{pq.TimestampAdjusted(pq.Microsecond, false), int64(1), "TIMESTAMP(6)", `"1970-01-01 00:00:00.000001"`},
		{pq.TimestampAdjusted(pq.Nanosecond, false), int64(-1), "TIMESTAMP(6)", `"1969-12-31 23:59:59.999999"`},
		{pq.Leaf(pq.Int96Type), deprecated.Int96{5000, 0, 2440589}, "TIMESTAMP(6)", `"1970-01-02 00:00:00.000005"`},
	} {
		t.Run(c.leaf.Type().String(), func(t *testing.T) {
			writeLeaf(c.leaf, c.value).ExpectOwn(t, "c "+c.sql, c.shown, "null")
			writeLeaf(pq.Encoded(c.leaf, &pq.RLEDictionary), c.value, c.value).ExpectOwn(t, "c "+c.sql, c.shown, c.shown, "null")
		})
	}
}

func TestTypesThatTheWriterLacks(t *testing.T) {
	converted := func(s ft.Stored, c deprecated.ConvertedType) ft.Stored {
		return edited(s, func(m *meta.FileMetaData) {
			m.Schema[1].LogicalType, m.Schema[1].ConvertedType = meta.LogicalType{}, thrift.New(c)
		})
	}
	converted(writeLeaf(pq.Int(32), int32(-1)), deprecated.Uint32).ExpectOwn(t, "c BIGINT", "4294967295", "null")
	converted(writeLeaf(pq.Int(64), int64(1)), deprecated.TimestampMillis).ExpectOwn(t, "c TIMESTAMP_LTZ(3)", `"1970-01-01 00:00:00.001Z"`, "null")
	converted(writeLeaf(pq.Leaf(pq.FixedLenByteArrayType(12)), [12]byte{0: 1, 4: 2, 8: 3}), deprecated.Interval).
		ExpectOwn(t, "c ROW<months BIGINT, days BIGINT, milliseconds BIGINT>", `{"months":1,"days":2,"milliseconds":3}`, "null")
	halves := writeLeaf(pq.Leaf(pq.FixedLenByteArrayType(2)), [2]byte{0, 0x3e}, [2]byte{0, 0xc0}, [2]byte{0xff, 0x7b})
	edited(halves, func(m *meta.FileMetaData) { m.Schema[1].LogicalType.Value = new(meta.Float16Type) }).
		ExpectOwn(t, "c FLOAT", "1.5", "-2.0", "65504.0", "null")
}

type point struct {
	X    *int32   `parquet:"x" json:"x"`
	Tags []string `parquet:"tags,list" json:"tags"`
}

type record struct {
	ID     int64            `parquet:"id"`
	Small  *int32           `parquet:"small"`
	Flag   *bool            `parquet:"flag"`
	Name   *string          `parquet:"name"`
	Real   float64          `parquet:"real"`
	Bare   []int64          `parquet:"bare"`
	Grid   [][]int32        `parquet:"grid,list"`
	Points []point          `parquet:"points,list"`
	Old    []point          `parquet:"old"`
	At     *point           `parquet:"at"`
	Counts map[string]int64 `parquet:"counts"`
}

const recordColumns = "id BIGINT, small INT, flag BOOLEAN, name STRING, real DOUBLE, bare ARRAY<BIGINT>, grid ARRAY<ARRAY<INT>>, " +
	"points ARRAY<ROW<x INT, tags ARRAY<STRING>>>, old ARRAY<ROW<x INT, tags ARRAY<STRING>>>, at ROW<x INT, tags ARRAY<STRING>>, counts MAP<STRING, BIGINT>"

func maybe[T any](r *rand.Rand, value T) *T {
	if r.IntN(4) == 0 {
		return nil
	}
	return &value
}

func some[T any](r *rand.Rand, one func() T) []T {
	list := make([]T, r.IntN(4))
	for i := range list {
		list[i] = one()
	}
	return list
}

// records returns seeded rows, and how each is shown.
func records(n int) (rows []record, shown []string) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func() string { return strings.Repeat("ab", r.IntN(4)) + fmt.Sprint(r.IntN(50)) }
	newPoint := func() point { return point{maybe(r, r.Int32()), some(r, word)} }
	for i := range n {
		row := record{
			int64(i), maybe(r, int32(r.Uint32())), maybe(r, r.IntN(2) == 0), maybe(r, word()), float64(r.IntN(1000)) + 0.5,
			some(r, func() int64 { return int64(r.Uint64()) }), some(r, func() []int32 { return some(r, r.Int32) }),
			some(r, newPoint), some(r, newPoint), maybe(r, newPoint()), map[string]int64{},
		}
		if r.IntN(2) == 0 {
			row.Counts[word()] = r.Int64()
		}
		var cells []string
		for _, cell := range []any{row.ID, row.Small, row.Flag, row.Name, row.Real, row.Bare, row.Grid, row.Points, row.Old, row.At, row.Counts} {
			cells = append(cells, string(st.Must(json.Marshal(cell))))
		}
		rows, shown = append(rows, row), append(shown, strings.Join(cells, " "))
	}
	return rows, shown
}

// layouts returns ways to write a file that between them use every encoding, codec and kind of page.
func layouts() map[string][]pq.WriterOption {
	encoded := func(codec compress.Codec, version int, ints, floats, texts encoding.Encoding) []pq.WriterOption {
		return []pq.WriterOption{
			pq.Compression(codec), pq.DataPageVersion(version), pq.PageBufferSize(700), pq.MaxRowsPerRowGroup(1500),
			pq.DefaultEncodingFor(pq.Int32, ints), pq.DefaultEncodingFor(pq.Int64, ints),
			pq.DefaultEncodingFor(pq.Double, floats), pq.DefaultEncodingFor(pq.ByteArray, texts),
		}
	}
	return map[string][]pq.WriterOption{
		"plain":      encoded(&pq.Uncompressed, 1, &pq.Plain, &pq.Plain, &pq.Plain),
		"dictionary": encoded(&pq.Snappy, 1, &pq.RLEDictionary, &pq.RLEDictionary, &pq.RLEDictionary),
		"delta":      encoded(&pq.Uncompressed, 2, &pq.DeltaBinaryPacked, &pq.ByteStreamSplit, &pq.DeltaByteArray),
		"lengths":    encoded(&pq.Zstd, 2, &pq.ByteStreamSplit, &pq.Plain, &pq.DeltaLengthByteArray),
		"fallback":   append(encoded(&pq.Lz4Raw, 2, &pq.RLEDictionary, &pq.Plain, &pq.RLEDictionary), pq.DictionaryMaxBytes(200)),
		"gzip":       {pq.Compression(&pq.Gzip)},
		"brotli":     {pq.Compression(&pq.Brotli)},
	}
}

func TestLayouts(t *testing.T) {
	rows, shown := records(2600)
	for name, options := range layouts() {
		t.Run(name, func(t *testing.T) { write(rows, options...).ExpectOwn(t, recordColumns, shown...) })
	}
	write([]record{}).ExpectOwn(t, recordColumns)
}

func TestOlderLists(t *testing.T) {
	type one struct {
		X int32 `parquet:"x"`
	}
	type wrapper struct {
		Items []one `parquet:"items"`
	}
	type row struct {
		C wrapper `parquet:"c"`
	}
	file := write([]row{{wrapper{[]one{{1}, {2}}}}, {}})
	file.ExpectOwn(t, "c ROW<items ARRAY<ROW<x INT>>>", `{"items":[{"x":1},{"x":2}]}`, `{"items":[]}`)
	asList := func(repeated string) ft.Stored {
		return edited(file, func(m *meta.FileMetaData) {
			m.Schema[1].ConvertedType, m.Schema[2].Name = thrift.New(deprecated.List), repeated
		})
	}
	asList("bag").ExpectOwn(t, "c ARRAY<INT>", "[1,2]", "[]")
	asList("array").ExpectOwn(t, "c ARRAY<ROW<x INT>>", `[{"x":1},{"x":2}]`, "[]")
	asList("c_tuple").ExpectOwn(t, "c ARRAY<ROW<x INT>>", `[{"x":1},{"x":2}]`, "[]")
}

func TestOnlyWantedColumnsAreRead(t *testing.T) {
	rows, _ := records(3)
	for cause, edit := range map[string]func(*meta.FileMetaData){
		"DECIMAL(50, 0) is not supported":  func(m *meta.FileMetaData) { m.Schema[1].LogicalType.Value = &meta.DecimalType{Precision: 50} },
		"LZO compression is not supported": func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = meta.LZO },
		"pages lie outside the file":       func(m *meta.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.DataPageOffset = 1 << 40 },
	} {
		file := edited(write(rows), edit)
		file.ExpectError(t, "column id: ", cause)
		if got, err := file.ReadOwn(0, "name"); len(got) != len(rows) || err != nil {
			t.Errorf("beside %s: got %v and error %v", cause, got, err)
		}
	}
	file := write(rows)
	clear(file.Data[len(magic):200])
	if got, err := file.ReadOwn(0, "no column"); len(got) != len(rows) || err != nil {
		t.Errorf("counting rows: got %v and error %v", got, err)
	}
}

func comparing[T column.Scalar](op string, t column.Type, values ...T) engine.Comparison {
	has := func(sign string) bool { return strings.Contains(op, sign) }
	return engine.Comparison{Less: has("<"), Equal: has("="), Greater: has(">"), Values: column.VectorOf(t, values...)}
}

func TestStatistics(t *testing.T) {
	bigint, double, text := column.BigInt.Type(), column.Double.Type(), column.String.Type()
	ints, floats := writeLeaf(pq.Int(64), int64(10), int64(20)), writeLeaf(pq.Leaf(pq.DoubleType), 1.0, 2.0)
	words, unsigned := writeLeaf(pq.String(), "b", "é"), writeLeaf(pq.Uint(32), int32(1), int32(-1))
	older := func(s ft.Stored, low, high []byte) ft.Stored {
		return edited(s, func(m *meta.FileMetaData) {
			m.RowGroups[0].Columns[0].MetaData.Statistics = meta.Statistics{Min: low, Max: high}
		})
	}
	for i, c := range []struct {
		file   ft.Stored
		filter engine.Comparison
		read   bool
	}{
		{ints, comparing[int64]("<", bigint, 10), false},
		{ints, comparing[int64]("<=", bigint, 10), true},
		{ints, comparing[int64](">", bigint, 20), false},
		{ints, comparing[int64](">=", bigint, 20), true},
		{ints, comparing[int64]("=", bigint, 9, 21), false},
		{ints, comparing[int64]("=", bigint, 9, 15), true},
		{ints, comparing[int64]("<>", bigint, 10), true},
		{writeLeaf(pq.Int(64), int64(10)), comparing[int64]("<>", bigint, 10), false},
		{writeLeaf(pq.Int(64)), comparing[int64]("<>", bigint, 10), false},
		{floats, comparing("<", double, 1.0), false},
		{floats, comparing("=", double, 3.0), false},
		{floats, comparing(">", double, 3.0), true}, // a NaN would be
		{floats, comparing("=", double, math.NaN()), true},
		{words, comparing("=", text, "a"), false},
		{words, comparing("=", text, "z"), true},
		{unsigned, comparing[int64](">", bigint, 1<<31), true},
		{unsigned, comparing[int64]("<", bigint, 1), false},
		{writeLeaf(pq.Timestamp(pq.Millisecond), int64(5)), comparing[int64]("=", column.TimestampOf(3), 5000), true},
		{writeLeaf(pq.Timestamp(pq.Millisecond), int64(5)), comparing[int64]("=", column.TimestampOf(3), 5), false},
		{writeLeaf(pq.Decimal(2, 9, pq.Int32Type), int32(-5)), comparing(">", column.DecimalOf(9, 2), column.Int128Of(-5)), false},
		{older(ints, nil, nil), comparing[int64]("<", bigint, 10), true},
		{older(ints, []byte{10, 7: 0}, []byte{20, 7: 0}), comparing[int64]("<", bigint, 10), false},
		{older(words, []byte("é"), []byte("b")), comparing("=", text, "b"), true},
		{older(unsigned, []byte{0xff, 0xff, 0xff, 0xff}, []byte{1, 3: 0}), comparing[int64]("=", bigint, 1), true},
	} {
		schema := st.Must(c.file.Schema())
		schema.Filters = []engine.Comparison{c.filter}
		if got := st.Must(c.file.Read(schema, 0)); len(got) > 0 != c.read {
			t.Errorf("case %d: got %v, want rows: %t", i, got, c.read)
		}
	}
}

// filtering is a source that passes its filters to a format.
type filtering struct {
	engine.Source
	schema *format.Schema
}

func (s filtering) TakeFilter(f engine.ScanFilter) bool {
	s.schema.ScanFilters = append(s.schema.ScanFilters, f)
	return true
}

// filterIDs adds a filter on the first column.
func filterIDs(schema *format.Schema, passes func(id int64) bool, bounds ...engine.Comparison) *engine.InputStream {
	in, f := &engine.InputStream{Source: filtering{schema: schema}}, new(engine.RuntimeFilter)
	f.Set(&engine.Condition{Bounds: bounds, NewTest: func() engine.RowTest {
		return func(c *column.Chunk, rows []int32) []int32 {
			return xslices.Filter(rows, func(row int32) bool { return passes(c.Columns[0].Ints[row]) })
		}
	}})
	in.AddFilter(f, []int{0})
	return in
}

func TestFiltersKeepExactlyTheRowsThatPass(t *testing.T) {
	rows, shown := records(5000)
	for name, options := range layouts() {
		file := write(rows, options...)
		for _, passes := range []func(int64) bool{
			func(id int64) bool { return slices.Contains([]int64{3, 1499, 2600, 4999}, id) },
			func(id int64) bool { return id*id%11 < 2 },
		} {
			schema := st.Must(file.Schema())
			filterIDs(&schema, passes)
			filterIDs(&schema, func(id int64) bool { return id%2 == 1 })
			var want []ft.Record
			for id := int64(1); id < int64(len(rows)); id += 2 {
				if passes(id) {
					want = append(want, ft.Record{Position: id, Text: shown[id]})
				}
			}
			for _, limit := range []int64{0, 40} {
				if got := st.Must(file.Read(schema, limit)); !slices.Equal(got, want) {
					t.Errorf("%s, in units of %d: got %d rows, want %d, or other values", name, limit, len(got), len(want))
				}
			}
		}
	}
}

func TestRuntimeBoundsSkipRowGroups(t *testing.T) {
	rows, _ := records(300)
	file := write(rows, pq.MaxRowsPerRowGroup(100))
	schema := st.Must(file.Schema())
	in := filterIDs(&schema, func(int64) bool { return true }, comparing[int64](">=", column.BigInt.Type(), 250))
	if got := st.Must(file.Read(schema, 0)); len(got) != 100 || got[0].Position != 200 || in.Records() != 200 {
		t.Errorf("got %d rows and skipped %d, want the last row group alone", len(got), in.Records())
	}
}

func TestLargeRowGroupsAreSlicedIfTheirPagesAreSmall(t *testing.T) {
	type row struct {
		Text string `parquet:"text,plain"`
	}
	rows := slices.Repeat([]row{{strings.Repeat("x", 1<<12)}}, 5000)
	for pageBytes, sliced := range map[int]bool{1 << 18: true, 2 * sliceLoad: false} {
		file := write(rows, pq.PageBufferSize(pageBytes))
		s := st.Must(newScan(file.File(), st.Must(file.Schema())))
		unit := st.Must(s.Next(nil, engine.Limit{Rows: math.MaxInt64, Bytes: math.MaxInt64}))
		if unit.Last == sliced || unit.Load > sliceLoad {
			t.Errorf("with pages of %d bytes, the first unit has %d rows and a load of %d", pageBytes, unit.Rows, unit.Load)
		}
	}
}

func TestDamage(t *testing.T) {
	rows, _ := records(20)
	file := write(rows)
	cut := func(data []byte) ft.Stored { return ft.Stored{Format: file.Format, Data: data} }
	for length := 0; length < len(file.Data); length += 1 + length/8 {
		cut(file.Data[:length]).ExpectError(t, "ends too soon")
	}
	cut([]byte("id,name\n1,a\n2,b\n")).ExpectError(t, "is not a Parquet file")
	cut([]byte("PARE....PARE")).ExpectError(t, "encrypted")
	cut([]byte("PAR1\xff\xff\xff\x7fPAR1")).ExpectError(t, "footer is longer than the file")
	cut([]byte("PAR1\x29\xfc\xff\xff\xff\xff\x07\x07\x00\x00\x00PAR1")).ExpectError(t, "footer cannot be decoded")
	edited(file, func(m *meta.FileMetaData) { m.RowGroups[0].NumRows++ }).ExpectError(t, "do not have its 21 rows")
	writeLeaf(pq.Timestamp(pq.Millisecond), int64(math.MaxInt64)).ExpectError(t, "column c: a value is outside the range of TIMESTAMP_LTZ(3)")
	flipped := writeLeaf(pq.String(), strings.Repeat("x", 5000), "a", "z")
	flipped.Data[2000]++
	flipped.ExpectError(t, "column c: ", "fails its checksum")
}

func FuzzRead(f *testing.F) {
	rows, _ := records(12)
	for _, options := range layouts() {
		f.Add(withoutChecksums(write(rows, options...)).Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { ft.Stored{Format: Definition(), Data: data}.ExpectNoPanic(t) })
}

func TestEachChangedByte(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads the file thousands of times")
	}
	rows, _ := records(12)
	for _, name := range []string{"dictionary", "delta"} {
		file := withoutChecksums(write(rows, append(layouts()[name], pq.Compression(&pq.Uncompressed))...))
		r := rand.New(rand.NewPCG(3, 4))
		for i := 0; i < len(file.Data); i += 1 + r.IntN(6) {
			was := file.Data[i]
			file.Data[i] = byte(r.Uint32())
			file.ExpectNoPanic(t)
			file.Data[i] = was
		}
	}
}

// withoutChecksums zeroes each page's checksum in place, so that damage reaches the decoders.
func withoutChecksums(s ft.Stored) ft.Stored {
	for _, chunk := range st.Must(readFooter(s.File())).RowGroups[0].Columns {
		for ps := st.Must(openPages(s.File(), &chunk)); ps.at < ps.end; {
			start := ps.at
			p := st.Must(ps.next())
			header, sum := s.Data[start:p.offset], binary.AppendVarint(nil, int64(p.CRC))
			zero := append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0)
			copy(header, bytes.Replace(header, sum, zero, 1))
		}
	}
	return s
}
