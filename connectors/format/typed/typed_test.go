package typed_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	ft "github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

var (
	tinyint, integer, bigint = column.TinyInt.Type(), column.Int.Type(), column.BigInt.Type()
	float, double, str       = column.Float.Type(), column.Double.Type(), column.String.Type()
	instant                  = column.Type{Kind: column.TimestampLTZ, Precision: 6}
)

func row(namesAndTypes ...any) column.Type {
	return column.RowOf(ft.Schema(namesAndTypes...).Columns...)
}

// read returns each row of stored columns as a table of the given columns has it, or else one error.
func read(stored *column.Vector, table column.Type) (shown []string) {
	schema := format.Schema{Columns: table.Fields, Zone: time.FixedZone("", 3600)}
	for i := range table.Fields {
		schema.Wanted = append(schema.Wanted, i)
	}
	var columns []typed.Column
	for _, f := range stored.Type.Fields {
		columns = append(columns, typed.Column{Field: f})
	}
	b, err := typed.Bind(schema, columns)
	if err != nil {
		return []string{err.Error()}
	}
	in := format.Input{Bad: func(_ int64, cause error) error { shown = append(shown, "bad: "+cause.Error()); return nil }}
	_ = b.NewOutput().Emit((&column.Chunk{Columns: stored.Children}).Pick(nil, b.Read), column.AllRows(stored.Len), 0, in, func(c *column.Chunk) error {
		for i := range c.Len {
			shown = append(shown, string(text.JSON{}.Append(nil, &column.Vector{Type: table, Len: c.Len, Children: c.Columns}, i)))
		}
		return nil
	})
	return shown
}

func rowOf(names string, children ...*column.Vector) *column.Vector {
	v := &column.Vector{Type: column.Row.Type(), Len: children[0].Len, Children: children}
	for i, name := range strings.Fields(names) {
		v.Type.Fields = append(v.Type.Fields, column.Field{Name: name, Type: children[i].Type})
	}
	return v
}

func TestConversions(t *testing.T) {
	ints := column.VectorOf[int64]
	cents := column.VectorOf(column.DecimalOf(9, 2), column.Int128Of(150), column.Int128Of(12300))
	for _, c := range []struct {
		stored *column.Vector
		to     column.Type
		want   []string
	}{
		{ints(integer, 1), bigint, []string{`{"c":1}`}},
		{ints(bigint, 1, 300, 2), tinyint, []string{`{"c":1}`, `bad: column c: "300"`, `{"c":2}`}},
		{ints(bigint, 2), double, []string{`{"c":2.0}`}},
		{ints(bigint, 2, 100), column.DecimalOf(3, 1), []string{`{"c":2.0}`, "bad: "}},
		{ints(bigint, 2), str, []string{`{"c":"2"}`}},
		{column.VectorOf(double, 2, 2.5, math.NaN()), integer, []string{`{"c":2}`, "bad: ", "bad: "}},
		{cents, column.DecimalOf(4, 2), []string{`{"c":1.50}`, "bad: "}},
		{cents, column.DecimalOf(9, 3), []string{`{"c":1.500}`, `{"c":123.000}`}},
		{cents, bigint, []string{"bad: ", `{"c":123}`}},
		{column.VectorOf(str, "2026-03-01", "soon"), column.Date.Type(), []string{`{"c":"2026-03-01"}`, "bad: "}},
		{ints(column.TimestampOf(6), -1), column.TimestampOf(3), []string{`{"c":"1969-12-31 23:59:59.999"}`}},
		{ints(instant, 0), column.TimestampOf(0), []string{`{"c":"1970-01-01 01:00:00`}},
		{ints(column.Date.Type(), 1), column.TimestampOf(0), []string{`{"c":"1970-01-02 00:00:00`}},
		{column.NewVector(column.Null.Type(), 1), row("x", integer), []string{`{"c":null}`}},
		{rowOf("A b", ints(integer, 1), ints(integer, 2)), row("b", bigint, "z", str, "a", str), []string{`{"c":{"b":2,"z":null,"a":"1"}}`}},
		{rowOf("a", ints(integer, 1)), str, []string{`{"c":"{\"a\":1}"}`}},
		{ints(bigint, 1), instant, []string{"column c: the file holds BIGINT, which cannot be read as TIMESTAMP_LTZ(6)"}},
		{rowOf("a", ints(integer, 1)), row("a", column.Boolean), []string{"column c.a: the file holds INT"}},
	} {
		if got := read(rowOf("c", c.stored), row("c", c.to)); !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s as %s: got %q, want %q", c.stored.Type, c.to, got, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	stored := rowOf("id NAME", column.VectorOf[int64](integer, 1), column.VectorOf(str, "x"))
	got, want := read(stored, row("ID", integer, "name", str, "id", integer, "gone", str)), `{"ID":null,"name":"x","id":1,"gone":null}`
	if !slices.Equal(got, []string{want}) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUnite(t *testing.T) {
	for _, c := range []struct {
		a, b column.Type
		want string
	}{
		{integer, bigint, "BIGINT"},
		{integer, float, "DOUBLE"},
		{float, float, "FLOAT"},
		{integer, column.DecimalOf(5, 2), "DECIMAL(12, 2)"},
		{column.DecimalOf(38, 0), column.DecimalOf(5, 2), "DECIMAL(38, 2)"},
		{column.Date.Type(), column.TimestampOf(3), "TIMESTAMP(3)"},
		{column.TimestampOf(3), instant, "TIMESTAMP_LTZ(6)"},
		{column.Null.Type(), integer, "INT"},
		{column.ArrayOf(column.Null.Type()), column.Null.Type(), "ARRAY<STRING>"},
		{column.ArrayOf(integer), column.ArrayOf(bigint), "ARRAY<BIGINT>"},
		{row("a", integer), row("a", bigint, "b", str), "ROW<a BIGINT, b STRING>"},
		{integer, column.Boolean.Type(), "STRING"},
	} {
		a, b := []column.Field{{Name: "c", Type: c.a}}, []column.Field{{Name: "C", Type: c.b}}
		for _, got := range [][]column.Field{infer.NullAsString(typed.MergeColumns(a, b)), infer.NullAsString(typed.MergeColumns(b, a))} {
			if len(got) != 1 || got[0].Type.String() != c.want {
				t.Errorf("%s with %s: got %v, want %s", c.a, c.b, got, c.want)
			}
		}
	}
}

func TestDecimal(t *testing.T) {
	zeros := strings.Repeat("\x00", 15)
	for stored, want := range map[string]string{
		"": "0", "\xff": "-1", "\x00\xff": "255", zeros + zeros + "\x01": "1",
		"\xff\x80" + zeros: "-170141183460469231731687303715884105728", "\x00\x80" + zeros: "too large",
	} {
		got := "too large"
		if x, fits := typed.Decimal(stored); fits {
			got = x.Big().String()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", stored, got, want)
		}
	}
}
