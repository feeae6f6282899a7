package text

import (
	"math"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/variant"
)

func TestReadable(t *testing.T) {
	double := func(f float64) *column.Vector { return column.VectorOf(column.Double.Type(), f) }
	decimal := func(x uint64, scale int) *column.Vector {
		return column.VectorOf(column.DecimalOf(38, scale), column.Int128{Lo: x})
	}
	row := func(a, b column.Field, values ...*column.Vector) *column.Vector {
		return &column.Vector{Type: column.RowOf(a, b), Len: 1, Children: values}
	}
	words := func(s string) *column.Vector { return column.VectorOf(column.String.Type(), s) }
	for _, c := range []struct {
		value          *column.Vector
		exact, rounded string
	}{
		{double(3e-4), "0.0003", "0.0003"},
		{double(1431857103), "1431857103", "1431857103"},
		{double(1431857103.123456), "1431857103.123456", "1431857103.123"},
		{double(13), "13.0", "13.0"},
		{double(-7.0 / 3), "-2.3333333333333335", "-2.33333"},
		{double(1e-5 / 3), "0.0000033333333333333333", "0.00000333333"},
		{double(0.30000000000000004), "0.30000000000000004", "0.3"},
		{double(99.99999999999), "99.99999999999", "100.0"},
		{double(-122.419416), "-122.419416", "-122.419416"},
		{double(1e20 / 3), "3.333333333333333e+19", "3.33333e+19"},
		{double(5e-324), "5e-324", "4.94066e-324"},
		{double(math.Inf(-1)), "-Infinity", "-Infinity"},
		{double(math.NaN()), "NaN", "NaN"},
		{column.VectorOf(column.Float.Type(), float64(float32(3e-4))), "0.0003", "0.0003"},
		{decimal(233333333333333, 12), "233.333333333333", "233.333"},
		{decimal(0, 12), "0.000000000000", "0.0"},
		{decimal(123456789012350, 2), "1234567890123.50", "1234567890123.50"},
		{decimal(12345678901234567891, 4), "1234567890123456.7891", "1234567890123456.7891"},
		{column.VectorOf(column.Variant.Type(), string(variant.AppendFloat(nil, 3e-4))), "0.0003", "0.0003"},
		{column.VectorOf(column.Variant.Type(), string(variant.AppendText(nil, "3.0E-4"))), "3.0E-4", "3.0E-4"},
		{row(column.Field{Name: "a"}, column.Field{Name: "b"}, words("10"), double(1.0/3)), "{a: 10, b: 0.3333333333333333}", "{a: 10, b: 0.333333}"},
		{row(column.Field{Name: "EXPR$0"}, column.Field{Name: "EXPR$1"}, words("x"), double(3e-4)), "(x, 0.0003)", "(x, 0.0003)"},
		{row(column.Field{Name: "a"}, column.Rest(), words("x"), words(`{"b":"y","c":null}`)), "{a: x, b: y, c: NULL}", "{a: x, b: y, c: NULL}"},
	} {
		exact, rounded := Readable{time.UTC, false}.Append(nil, c.value, 0), Readable{time.UTC, true}.Append(nil, c.value, 0)
		if string(exact) != c.exact || string(rounded) != c.rounded {
			t.Errorf("got %s and %s, want %s and %s", exact, rounded, c.exact, c.rounded)
		}
	}
}
