package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/streamsql/streamsql/connectors/format"
	ft "github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/option"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

type groupFile struct{ *bytes.Buffer }

func (f groupFile) ReadAt(data []byte, offset int64) (int, error) {
	return bytes.NewReader(f.Bytes()).ReadAt(data, offset)
}

// written returns a file with a row group for each run of chunks. It goes on from the footer each time.
func written(s format.Schema, compression string, groups ...[]*column.Chunk) (ft.Stored, error) {
	given := []option.Given{{Name: "compression", Value: compression}}
	e := st.Must(encode(s, st.Must(option.Bind("", []option.Spec{format.Compression.Spec}, given))))
	out, encoder := bytes.NewBuffer(e.Header), e.NewEncoder()
	footer := st.Must(e.Grouping.Open(nil)).Footer()
	for _, chunks := range groups {
		var encoded []byte
		for _, c := range chunks {
			var err error
			if encoded, err = encoder(encoded, c); err != nil {
				return ft.Stored{}, err
			}
		}
		w := st.Must(e.Grouping.Open(footer))
		st.Must(0, w.Write(groupFile{out}, int64(out.Len()), encoded, 2))
		footer = w.Footer()
	}
	return ft.Stored{Format: Definition(), Data: append(out.Bytes(), footer...)}, nil
}

var leafTypes = []column.Type{
	column.Boolean.Type(), column.TinyInt.Type(), column.SmallInt.Type(), column.Int.Type(), column.BigInt.Type(),
	column.DecimalOf(9, 2), column.DecimalOf(18, 0), column.DecimalOf(38, 10), column.Float.Type(), column.Double.Type(),
	column.String.Type(), column.Bytes.Type(), column.Date.Type(), {Kind: column.Time, Precision: 3}, {Kind: column.Time, Precision: 6},
	column.TimestampOf(3), column.TimestampOf(6), {Kind: column.TimestampLTZ, Precision: 3}, column.Null.Type(),
}

func randomType(r *rand.Rand, depth int) column.Type {
	switch r.IntN(3 + 2*depth) {
	case 0:
		return column.ArrayOf(randomType(r, depth+1))
	case 1:
		return column.MapOf(column.String.Type(), randomType(r, depth+1))
	case 2:
		return column.RowOf(column.Field{Name: "x", Type: randomType(r, depth+1)}, column.Field{Name: "y", Type: randomType(r, depth+1)})
	}
	return leafTypes[r.IntN(len(leafTypes))]
}

// randomize sets a row to one of about so many values, or to NULL by a chance.
func randomize(r *rand.Rand, v *column.Vector, row int, spread int64, nulls float64) {
	n := r.Int64N(spread) - spread/2
	switch kind := v.Type.Kind; {
	case r.Float64() < nulls || kind == column.Null:
		v.SetNull(row)
	case kind == column.Boolean:
		v.Bools[row] = n < 0
	case kind == column.TinyInt || kind == column.SmallInt:
		v.Ints[row] = int64(int8(n))
	case kind == column.Time:
		v.Ints[row] = (n + spread/2) * 1000
	case kind.Layout() == column.Ints:
		v.Ints[row] = n
		if v.Type.Precision == milliDigits {
			v.Ints[row] *= 1000
		}
	case kind == column.Decimal:
		v.Decimals[row], _ = column.Int128Of(n).Mul(column.Pow10(v.Type.Precision - 7))
	case kind.Layout() == column.Floats:
		v.Floats[row] = float64(n) / 4
	case kind.Layout() == column.Strings:
		v.Strings[row] = strings.Repeat(fmt.Sprint("é", n), int(n&3))
	case kind == column.Row:
		for _, child := range v.Children {
			randomize(r, child, row, spread, nulls)
		}
	default:
		start := v.Children[0].Len
		for range r.IntN(4) {
			for i, child := range v.Children {
				if at := child.Extend(); kind == column.Map && i == 0 {
					child.Strings[at] = fmt.Sprint(at - start)
				} else {
					randomize(r, child, at, spread, nulls)
				}
			}
		}
		v.Spans[row] = column.Span{Start: int32(start), End: int32(v.Children[0].Len)}
	}
}

func TestWrittenRowsReadBack(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			typ, most := randomType(r, 0), []int{3, 300}[seed%2]
			if seed < uint64(len(leafTypes)) {
				typ, most = leafTypes[seed], 3000
			}
			if seed < 12 && typ.Kind.Layout() == column.Strings || seed == 0 {
				most = 80_000 // for several pages
			}
			var want []string
			groups := make([][]*column.Chunk, 1+r.IntN(2))
			for i := range groups {
				spread, nulls := []int64{1, 9, 1e6}[r.IntN(3)], []float64{0, .2, .9}[r.IntN(3)]
				for range 1 + r.IntN(4) {
					c := column.NewChunk([]column.Type{typ})
					c.Reset(1 + r.IntN(most))
					for row := range c.Len {
						randomize(r, c.Columns[0], row, spread, nulls)
						want = append(want, string(text.JSON{}.Append(nil, c.Columns[0], row)))
					}
					groups[i] = append(groups[i], c)
				}
			}
			s := st.Must(written(ft.Schema("c", typ), []string{"snappy", "zstd", "gzip", "none"}[r.IntN(4)], groups...))
			s.ExpectOwn(t, "c "+strings.ReplaceAll(typ.String(), "NULL", "STRING"), want...)
			if typ.Kind != column.Null {
				expectLibraryCounts(t, s, len(want))
			}
		})
	}
}

// expectLibraryCounts has another reader decode every page.
func expectLibraryCounts(t *testing.T, s ft.Stored, want int) {
	t.Helper()
	reader, rows, got := pq.NewReader(bytes.NewReader(s.Data)), make([]pq.Row, 100), 0
	var err error
	for n := 0; err == nil; got += n {
		n, err = reader.ReadRows(rows)
	}
	if err != io.EOF || got != want { //nolint:errorlint // it is never wrapped
		t.Errorf("parquet-go read %d rows of %d: %v", got, want, err)
	}
}

func chunkOf(v *column.Vector, weights ...int64) []*column.Chunk {
	return []*column.Chunk{{Len: v.Len, Columns: []*column.Vector{v}, Weights: weights}}
}

func TestWrittenBounds(t *testing.T) {
	wide, long := column.DecimalOf(38, 0), strings.Repeat("z", maxBoundBytes+1)
	for want, v := range map[string]*column.Vector{
		"-3 7":      column.VectorOf[int64](column.Int.Type(), 7, -3, 0),
		"-5 2":      column.VectorOf(wide, column.Int128Of(2), column.Int128Of(-5), column.Int128Of(-1)),
		"-0.0 0.0":  column.VectorOf(column.Double.Type(), math.Copysign(0, -1)),
		"-1.5 2.0":  column.VectorOf(column.Float.Type(), 2, -1.5),
		" é":        column.VectorOf(column.String.Type(), "z", "", "é"),
		"none, NaN": column.VectorOf(column.Double.Type(), 1, math.NaN(), 2),
		"none, big": column.VectorOf(column.String.Type(), "a", long),
	} {
		footer := st.Must(readFooter(st.Must(written(ft.Schema("c", v.Type), "none", chunkOf(v))).File()))
		got := "none"
		if b := footer.bounds(footer.leaves[0], &footer.RowGroups[0].Columns[0].MetaData.Statistics); b != nil {
			got = fmt.Sprintf("%s %s", text.Append(nil, b, 0, nil), text.Append(nil, b, 1, nil))
		}
		if want, _, _ = strings.Cut(want, ","); got != want {
			t.Errorf("%s: got %q, want %q", v.Type, got, want)
		}
	}
}

func TestValuesThatChangeOrAreRefused(t *testing.T) {
	write := func(v *column.Vector, weights ...int64) (ft.Stored, error) {
		return written(ft.Schema("c", v.Type), "snappy", chunkOf(v, weights...))
	}
	st.Must(write(column.VectorOf(column.String.Type(), "a\xff", "b"), 1, 2)).ExpectOwn(t, "c STRING", "\"a\ufffd\"", `"b"`, `"b"`)
	long := strings.Repeat("b", 0xA9) // whose length would complete the character before it
	st.Must(write(column.VectorOf(column.String.Type(), "\xc3", long))).ExpectOwn(t, "c STRING", "\"\ufffd\"", `"`+long+`"`)
	const duration = "c ROW<months BIGINT, days BIGINT, milliseconds BIGINT>"
	st.Must(write(column.VectorOf(column.Interval.Type(), text.Day+2000))).ExpectOwn(t, duration, `{"months":0,"days":1,"milliseconds":2}`)
	st.Must(write(column.VectorOf[int64](column.MonthInterval.Type(), 14))).ExpectOwn(t, duration, `{"months":14,"days":0,"milliseconds":0}`)

	nullKey := column.NewVector(column.MapOf(column.Int.Type(), column.Int.Type()), 1)
	nullKey.Spans[0] = column.Span{End: 1}
	nullKey.Children[0].SetNull(nullKey.Children[0].Extend())
	nullKey.Children[1].Extend()
	for want, v := range map[string]*column.Vector{
		"cannot have a NULL key":          nullKey,
		"unlike -0 00:00:00.001; cast it": column.VectorOf[int64](column.Interval.Type(), -1000),
	} {
		if _, err := write(v); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
