package json_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/engine/column"
)

var point = column.RowOf(formattest.Schema("x", column.Int, "y", column.String).Columns...)

func open(t testing.TB, namesAndTypes ...any) format.Format {
	return formattest.Open(t, json.Definition(), formattest.Schema(namesAndTypes...))
}

func TestValues(t *testing.T) {
	ints := column.ArrayOf(column.Int.Type())
	for _, c := range []struct {
		of          any
		value, want string
	}{
		{column.BigInt, `0`, `0`},
		{column.BigInt, `-12345678`, `-12345678`},
		{column.BigInt, `1234567890123456`, `1234567890123456`},
		{column.BigInt, `-9223372036854775808`, `-9223372036854775808`},
		{column.BigInt, `9223372036854775808`, `bad: column v: "9223372036854775808" is out of range for BIGINT`},
		{column.BigInt, `"42"`, `42`},
		{column.BigInt, `1e3`, `1000`},
		{column.BigInt, `1.5`, `bad: column v: "1.5" is not a valid BIGINT`},
		{column.BigInt, `true`, `bad: column v: "true" is not a valid BIGINT`},
		{column.BigInt, `""`, `bad: column v: "" is not a valid BIGINT`},
		{column.BigInt, `null`, `null`},
		{column.TinyInt, `128`, `bad: column v: "128" is out of range for TINYINT`},
		{column.Double, `-0.25`, `-0.25`},
		{column.Double, `-0`, `-0.0`},
		{column.Double, `0.1234567890123456789`, `0.12345678901234568`},
		{column.Double, `1E10`, `1.0E10`},
		{column.Double, `"NaN"`, `"NaN"`},
		{column.Float, `0.1`, `0.1`},
		{column.DecimalOf(20, 2), `123456789012345678.905`, `123456789012345678.91`},
		{column.Boolean, `false`, `false`},
		{column.String, `"é\n\u00e9\ud83d\ude00\ud83d\/"`, `"é\né😀�/"`},
		{column.String, `{"a": [1, "\n"]}`, `"{\"a\": [1, \"\\n\"]}"`},
		{column.String, `1.50`, `"1.50"`},
		{column.Bytes, `"aGk="`, `"aGk="`},
		{column.Bytes, `"hi"`, `bad: column v: "hi" is not base64, as BYTES must be`},
		{column.Date, `"2026-03-01"`, `"2026-03-01"`},
		{column.TimestampOf(3), `"2026-03-01T09:00:00.123456+01:00"`, `"2026-03-01 08:00:00.123"`},
		{column.TimestampOf(3), `"2026-02-30 08:00:00.000"`, `bad: column v: "2026-02-30 08:00:00.000" is not a valid TIMESTAMP`},
		{ints, `[ 1 , null,"3" ]`, `[1,null,3]`},
		{column.ArrayOf(ints), `[[],[1],null]`, `[[],[1],null]`},
		{ints, `7`, `bad: column v: "7" is not a valid ARRAY<INT>`},
		{column.MapOf(column.String.Type(), ints), `{"a":null,"b":[],"a":[1]}`, `{"a":[1],"b":[]}`},
		{column.MapOf(column.Int.Type(), point), `{"1":{}}`, `{"1":{"x":null,"y":null}}`},
		{point, `{"Y":"b","z":[{}],"x":1}`, `{"x":1,"y":"b"}`},
		{column.ArrayOf(point), `[{"x":1},{"x":"one"}]`, `bad: column v.x: "one" is not a valid INT`},
	} {
		formattest.Expect(t, open(t, "v", c.of), fmt.Sprintf("{\"v\":%s}\n { \"v\" : %[1]s } ", c.value), c.want, c.want)
	}
}

func TestKeys(t *testing.T) {
	long := strings.Repeat("long", 20)
	f := open(t, "id", column.Int, "ID", column.Int, "name", column.String, long, column.Int)
	for line, want := range map[string]string{
		`{}`:                                    `null null null null`,
		`{"name":"a","ID":2,"id":1}`:            `1 2 "a" null`,
		`{"Id":1,"n\u0061me":"a"}`:              `1 null "a" null`,
		`{"name":"a","NAME":"b"}`:               `null null "a" null`,
		`{"NAME":"b","name":"a"}`:               `null null "a" null`,
		`{"Id":"x","id":1}`:                     `1 null null null`,
		`{"id":null,"id":1}`:                    `1 null null null`,
		`{"id":1,"id":null}`:                    `null null null null`,
		`{"` + long + `":4,"` + long + `er":5}`: `null null null 4`,
	} {
		formattest.Expect(t, f, line+"\n"+line, want, want)
	}
}

func TestUnwantedColumnKeepsItsKey(t *testing.T) {
	s := formattest.Schema("a", column.Int, "A", column.Int, "b", column.Int)
	s.Wanted = []int{2, 0}
	formattest.Expect(t, formattest.Open(t, json.Definition(), s), `{"A":"x","b":1}`, `1 null`)
}

func TestBadLinesSpareTheirNeighbours(t *testing.T) {
	f := open(t, "a", column.Int)
	for line, want := range map[string]string{
		`{"a":1`:                            `malformed JSON at byte 7: expected a comma or }, but the line ends`,
		`{"a":1,}`:                          `malformed JSON at byte 8: expected a key in double quotes, but found "}"`,
		`{"a":null,"b":"x`:                  `malformed JSON at byte 17: expected a closing quote, but the line ends`,
		`{"b":"\x"}`:                        `malformed JSON at byte 7: expected an escape such as \n or \u00e9, but found "\\x\"}"`,
		`{"b":[01]}`:                        `malformed JSON at byte 7: expected a value, but found "01]}"`,
		`{"a":1}{"a":2}`:                    `malformed JSON at byte 8: expected the end of the line, but found "{\"a\":2}"`,
		`[1]`:                               `the record is not a JSON object, as the json format needs; format => 'raw' reads any line`,
		"{\"b\":\"\xe9\"}":                  format.ErrNotUTF8.Error(),
		`{"b":` + strings.Repeat("[", 1001): `malformed JSON at byte 1005: expected at most 1000 levels of nesting, but found "[["`,
	} {
		formattest.Expect(t, f, "{\"a\":1}\n"+line+"\n{\"a\":2}\n", "1", "bad: "+want, "2")
	}
}

func TestPositions(t *testing.T) {
	got := fmt.Sprint(formattest.Decode(t, open(t, "a", column.Int).NewDecoder(), "\ufeff{\"a\":1}\r\n \r\n\n{\"a\":2}", 0))
	if want := "[{3 1} {16 2}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestManyWindowsAndChunks(t *testing.T) {
	var data strings.Builder
	var want []string
	for i := range 3000 {
		s := strings.Repeat("x", i%70)
		if i%1000 == 999 {
			s = strings.Repeat("y", 50_000)
		}
		fmt.Fprintf(&data, "{\"k%d\":0,\"s\":\"%s\\t\",\"n\":[%d]}\n", i, s, i)
		want = append(want, fmt.Sprintf(`[%d] "%s\t"`, i, s))
	}
	formattest.Expect(t, open(t, "n", column.ArrayOf(column.Int.Type()), "s", column.String), data.String(), want...)
}

func TestStopsWhenTold(t *testing.T) {
	stop, rows := errors.New("stop"), 0
	in := format.Input{Data: []byte("{}\nx\n{}\n"), Bad: func(int64, error) error { return stop }}
	err := open(t).NewDecoder().Decode(in, func(c *column.Chunk) error { rows += c.Len; return nil })
	if !errors.Is(err, stop) || rows != 1 {
		t.Errorf("got %d rows and %v", rows, err)
	}
}

func TestOptions(t *testing.T) {
	s := formattest.Schema("a", column.Int, "p", point)
	lenient := formattest.Open(t, json.Definition(), s, "json.ignore-parse-errors=true")
	formattest.Expect(t, lenient, `{"a":"x","p":{"x":[],"y":"b"}}`, `null {"x":null,"y":"b"}`)
	strict := formattest.Open(t, json.Definition(), s, "json.fail-on-missing-field=true")
	formattest.Expect(t, strict, "{\"a\":null,\"p\":null}\n{\"a\":1}", `null null`, `bad: column p: the record has no such key`)
}

func TestEncode(t *testing.T) {
	s := formattest.Schema("t", column.TimestampOf(3), `"`, point)
	for standard, want := range map[string]string{
		"SQL":      `{"t":"2026-03-01 08:00:00.000","\"":{"x":1,"y":null}}`,
		"ISO-8601": `{"t":"2026-03-01T08:00:00.000","\"":{"x":1,"y":null}}`,
	} {
		d := json.Definition()
		e, err := d.Encode(s, formattest.Options(t, d, "json.timestamp-format.standard="+standard))
		if err != nil {
			t.Fatal(err)
		}
		if got := formattest.Recode(t, formattest.Open(t, d, s), `{"\"":{"x":1},"t":"2026-03-01 08:00"}`, e); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
