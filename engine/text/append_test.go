package text

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
)

func nested(t column.Type, children ...*column.Vector) *column.Vector {
	return &column.Vector{Type: t, Len: 1, Spans: []column.Span{{End: int32(children[0].Len)}}, Children: children}
}

func TestAppend(t *testing.T) {
	integer, str := column.Int.Type(), column.String.Type()
	numbers, words := column.VectorOf[int64](integer, 1, 2), column.VectorOf(str, `a"`, "")
	words.SetNull(1)
	row := column.RowOf(column.Field{Name: "n", Type: integer}, column.Field{Name: "s", Type: str})
	for _, c := range []struct {
		value      *column.Vector
		text, json string
	}{
		{column.VectorOf(column.Boolean.Type(), true), "TRUE", "true"},
		{column.VectorOf(column.Double.Type(), math.Inf(1)), "Infinity", `"Infinity"`},
		{column.VectorOf(column.DecimalOf(5, 3), column.Int128Of(-5)), "-0.005", "-0.005"},
		{column.VectorOf(column.Bytes.Type(), "hi"), "hi", `"aGk="`},
		{column.VectorOf(column.TimestampOf(0), -Second), "1969-12-31 23:59:59", `"1969-12-31 23:59:59"`},
		{column.VectorOf(instant, Day+1), "1970-01-01 19:00:00.000001", `"1970-01-01 19:00:00.000001"`},
		{column.VectorOf(column.Interval.Type(), -Day-2*Minute), "-1 00:02:00.000", `"-1 00:02:00.000"`},
		{column.VectorOf[int64](column.MonthInterval.Type(), 14), "+1-02", `"+1-02"`},
		{nested(column.ArrayOf(str), words), `[a", NULL]`, `["a\"",null]`},
		{nested(column.MapOf(integer, str), numbers, words), `{1=a", 2=NULL}`, `{"1":"a\"","2":null}`},
		{nested(row, numbers, words), `(1, a")`, `{"n":1,"s":"a\""}`},
	} {
		if got := string(Append(nil, c.value, 0, newYork(t))); got != c.text {
			t.Errorf("%s: got %s, want %s", c.value.Type, got, c.text)
		}
		if got := string(JSON{Zone: newYork(t)}.Append(nil, c.value, 0)); got != c.json {
			t.Errorf("%s: got %s, want %s", c.value.Type, got, c.json)
		}
	}
}

func FuzzJSONString(f *testing.F) {
	f.Add("a long plain start, then \"\\\n\x00\x7f é \xff and a plain end")
	f.Fuzz(func(t *testing.T, s string) {
		var got string
		if err := json.Unmarshal(AppendJSONString(nil, s), &got); err != nil || got != string([]rune(s)) {
			t.Errorf("%q came back as %q, %v", s, got, err)
		}
	})
}
