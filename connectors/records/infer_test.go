package records_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// transcript is a table's format and columns, and then its rows, bad records and notes.
type transcript struct {
	lines   []string
	misfits []error
}

func (t *transcript) Bad(_ engine.Record, cause error) error {
	if _, ok := errors.AsType[*format.TypeMismatch](cause); ok {
		t.misfits = append(t.misfits, cause)
	}
	kind := "bad: "
	if engine.IsStrayLine(cause) {
		kind = "stray: "
	}
	t.lines = append(t.lines, kind+cause.Error())
	return nil
}

func (t *transcript) Late(engine.Record, time.Duration) error { return nil }

func (t *transcript) emit(c *column.Chunk) error {
	for row := range c.Len {
		var values []string
		for _, v := range c.Columns {
			values = append(values, string(text.JSON{}.Append(nil, v, row)))
		}
		t.lines = append(t.lines, strings.Join(values, " "))
	}
	return nil
}

// read infers a table from a sample, and reads data as it: a byte, and then a record, at a time.
func read(sample, data, hint string, options ...string) (t transcript, _ error) {
	req := connectors.Request{Owner: "file()"}
	req.Notify = func(note string) { t.lines = append(t.lines, "note: "+strings.TrimPrefix(note, "in: ")) }
	for _, o := range options {
		name, value, _ := strings.Cut(o, "=")
		req.Options = append(req.Options, option.Given{Name: name, Value: value})
	}
	codec, err := records.Bind(req, []option.Spec{records.FormatOption("").Spec}, hint)
	if err != nil {
		return t, err
	}
	textOf := func(c *records.Codec, stored string) ([]byte, error) {
		r, err := c.Text(iotest.OneByteReader(strings.NewReader(stored)))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	}
	codec, err = codec.Infer(records.Sample{Label: "in", Finite: true, Excerpts: func(c *records.Codec) ([]format.Excerpt, error) {
		all, err := textOf(c, sample)
		return []format.Excerpt{{Data: all, Name: "in", AtStart: true, AtEnd: true}}, err
	}})
	if err != nil {
		return t, err
	}
	layout, err := codec.Layout(nil)
	if err != nil {
		return t, err
	}
	columns := layout.Describe("in", true).Columns
	t.lines = slices.Insert(t.lines, 0, codec.Format.Name+" "+strings.TrimPrefix(column.RowOf(columns...).String(), "ROW"))
	var wanted []int
	for i := range columns {
		wanted = append(wanted, i)
	}
	projection, err := layout.Project(wanted)
	if err != nil {
		return t, err
	}
	all, err := textOf(codec, data)
	decoder := projection.NewDecoder()
	for p := 0; p < len(all); {
		n, _ := records.Split(projection, all[p:], 1)
		_ = decoder.Decode(&engine.Batch{Rejects: &t}, records.Morsel{Data: all[p : p+n], Position: int64(p), AtStart: p == 0}, t.emit)
		p += n
	}
	return t, err
}

// A case's text has a ¦ where the sample ends, if that is not at its end.
var cases = []struct{ data, hint, option, want string }{
	{data: "hello, world\nso long, and thanks\n", want: `raw <line STRING> | "hello, world" | "so long, and thanks"`},
	{data: "2026-03-01 08:00:00,123 up\n2026-03-01 08:00:01,456 down\n", want: `raw <line STRING> | "2026-03-01 08:00:00,123 up" | "2026-03-01 08:00:01,456 down"`},
	{data: "a\n b\nc\n d", option: `record_start=^\S`, want: `raw <line STRING> | "a\n b" | "c\n d"`},
	{data: "caf\xe9\n", option: "encoding=latin1", want: `raw <line STRING> | "café"`},
	{data: "a\x00,\x00b\x00\n\x00", want: "in: it looks like UTF-16 with no byte-order mark; if so, give encoding => 'utf-16le'"},

	{data: "id,zip,ok,t\n1,007,TRUE,08:00\n", want: `csv <id BIGINT, zip STRING, ok BOOLEAN, t TIME(0)> | 1 "007" true "08:00:00"`},
	{data: "1,a\r2,\"b\rc\"\r", want: `csv <column0 BIGINT, column1 STRING> | 1 "a" | 2 "b\rc"`},
	{data: "a,A,,b,\n1,2,3,4,\n", want: `csv <a BIGINT, A_1 BIGINT, column2 BIGINT, b BIGINT> | 1 2 3 4`},
	{data: "sep=;\r\nn;d\r\n1.234,5;31.01.2026\r\n2.000;1.2.2026\r\n", want: `csv <n DOUBLE, d DATE> | 1234.5 "2026-01-31" | 2000.0 "2026-02-01"`},
	{data: "n,m\n\"1,234\",0.5\n", want: `csv <n BIGINT, m DOUBLE> | 1234 0.5`},
	{data: "n;m\n1.234;1\n", want: `csv <n STRING, m BIGINT> | note: column n is read as text, since "1.234" may be a fraction or a whole number; ` +
		`give decimal_separator => '.' or decimal_separator => ',' | "1.234" 1`},
	{data: "n;m\n1.234;1\n", option: "decimal_separator=,", want: `csv <n BIGINT, m BIGINT> | 1234 1`},
	{data: "d\n03/04/2026\n", hint: "csv", want: `csv <d STRING> | note: column d is read as text, since "03/04/2026" may have its day or its month first; ` +
		`give date_order => 'DMY' or date_order => 'MDY' | "03/04/2026"`},
	{data: "d|e\n03/04/2026|1/31/2026\n", want: `csv <d DATE, e DATE> | "2026-03-04" "2026-01-31"`},
	{data: "Report,,\n,,\na,b,c\n1,2,3\n,,\n", want: `csv <a BIGINT, b BIGINT, c BIGINT> | note: what is above the header is skipped, from "Report" on; ` +
		`header => false reads every line | 1 2 3 | note: rows of bare delimiters are skipped; skip_empty_rows => false reads them as NULLs`},
	{data: "a, b\n1, \"x, y\"\n2, z\n", hint: "csv", want: `csv <a BIGINT, b STRING> | 1 "x, y" | 2 "z"`},
	{data: "name\nLee, Ann\nDoe, Jo\n", hint: "csv", want: `csv <name STRING> | bad: expected 1 fields but found 2 | bad: expected 1 fields but found 2`},
	{data: "a,n\nann, \nbob,2\n", want: `csv <a STRING, n BIGINT> | "ann" null | "bob" 2`},
	{data: "ann,NA\nbob,2\n", hint: "csv", option: "null_literal=NA", want: `csv <column0 STRING, column1 BIGINT> | "ann" null | "bob" 2`},
	{data: "n\n\n1\n\n", hint: "csv", want: `csv <n BIGINT> | null | 1 | null`},
	{data: "land,2024,2025,2026\nx,1,2,3\n", hint: "csv", want: "csv <land STRING, `2024` BIGINT, `2025` BIGINT, `2026` BIGINT> | \"x\" 1 2 3"},
	{data: "land,2025,2026\nx,1,2\n", hint: "csv", want: "csv <land STRING, `2025` BIGINT, `2026` BIGINT> | \"x\" 1 2"},
	{data: "2025,2026\n0.5,2\n", hint: "csv", want: "csv <`2025` DOUBLE, `2026` BIGINT> | 0.5 2"},
	{data: "x,2025,2026\ny,1990,1999\n", want: `csv <column0 STRING, column1 BIGINT, column2 BIGINT> | "x" 2025 2026 | "y" 1990 1999`},
	{data: "a,b\n1,2\n,,\n", want: `csv <a BIGINT, b BIGINT> | 1 2 | note: rows with no value, and with too many or too few delimiters, are skipped`},
	{data: "[1,2,3]\n[4,5,6]\n", want: `raw <line STRING> | "[1,2,3]" | "[4,5,6]"`},
	{data: "[1,2,3]", hint: "json", want: `in: "[1,2,3]": the record is not a JSON object, as the json format needs; format => 'raw' reads any line`},
	{data: "n,d\n1,2026-03-01\n¦01,\n,2026-03-01 08:00\n", want: `csv <n BIGINT, d DATE> | 1 "2026-03-01" | ` +
		`bad: column n: "01" would lose something as BIGINT; the type was inferred from a sample, so give types => 'n STRING' | ` +
		`bad: column d: "2026-03-01 08:00" would lose something as DATE; the type was inferred from a sample, so give types => 'd TIMESTAMP(3)'`},

	{data: `{"n":9223372036854775807,"w":9223372036854775808,"s":"1","t":"2026-03-01T08:00:00.1234+01:00"}`, hint: "csv",
		want: `json <n BIGINT, w DECIMAL(38, 0), s STRING, t TIMESTAMP_LTZ(6)> | 9223372036854775807 9223372036854775808 "1" "2026-03-01 07:00:00.123400Z"`},
	{data: "{\"o\":{\"a\":[1]},\"m\":1,\"e\":{}}\n{\"m\":[2],\"o\":{\"a\":[1.5,null],\"b\":null}}\n",
		want: `json <o ROW<a ARRAY<DOUBLE>, b STRING>, m STRING, e MAP<STRING, STRING>> | {"a":[1.0],"b":null} "1" {} | {"a":[1.5,null],"b":null} "[2]" null`},
	{data: "[\n {\n  \"a\": \"}\\\"\"\n },{\"a\":\"b\"}]", want: `json <a STRING> | "}\"" | "b"`},
	{data: "{\"a\":1}{\"a\":2} {\n\"a\":3}", want: `json <a BIGINT> | 1 | 2 | 3`},
	{data: "{\"a\":1,\n{\"a\":2}\n", want: `json <a BIGINT> | bad: malformed JSON at byte 8: expected a key in double quotes, but the line ends | 2`},
	{data: "{\"a\":[\n{\"a\":[2]}\n{\"a\":[3]}\n", want: `json <a ARRAY<BIGINT>> | bad: malformed JSON at byte 7: expected a value, but the line ends | [2] | [3]`},
	{data: "{\"a\":[\n{\"b\":2}\n]}\n", want: `json <a ARRAY<ROW<b BIGINT>>> | [{"b":2}]`},
	{data: "\x00\x00{\"a\":1}\n\x00\x00\x00{\"a\":2}\n\ufeff{\"a\":3}\n\x00", want: `json <a BIGINT> | 1 | 2 | 3`},
	{data: "\x00\x00s,n\n\x00\x00\x00a,1\nb,2\n\x00\x00", want: `csv <s STRING, n BIGINT> | "a" 1 | "b" 2`},
	{data: `{"x":NaN,"y":[Infinity,-Infinity,1]}`, want: `json <x DOUBLE, y ARRAY<DOUBLE>> | "NaN" ["Infinity","-Infinity",1.0]`},
	{data: `[{"a":1},`, want: "the JSON array is never closed; wait until it is all written, or copy it again"},
	{data: "{\"o\":{\"a\":1}}\n¦{\"o\":{\"a\":1.5}}\n{\"o\":{\"b\":1}}\n{\"o\":{\"b\":2}}\n", want: `json <o ROW<a BIGINT>> | {"a":1} | ` +
		`bad: column o.a: "1.5" is not a valid BIGINT; the type was inferred from a sample, so give types => 'o ROW<a DOUBLE>' | ` +
		`note: field o.b was not in the sample, and is left out; to read it, name it in the query | {"a":null} | {"a":null}`},

	{data: "null\n" + `{"schema":{"fields":[{"field":"after","fields":[{"field":"d","type":"int32","name":"io.debezium.time.Date"},` +
		`{"field":"t","type":"int64","name":"io.debezium.time.MicroTimestamp"},{"field":"z","type":"string","name":"io.debezium.time.ZonedTimestamp"},` +
		`{"field":"p","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2","connect.decimal.precision":"9"}}]}]},` +
		`"payload":{"op":"c","after":{"d":31,"t":1500001,"z":"2026-03-01T08:00:00Z","p":"z8c="}}}`,
		want: `debezium-json <d DATE, t TIMESTAMP(6), z TIMESTAMP_LTZ(6), p DECIMAL(9, 2)> | ` +
			`"1970-02-01" "1970-01-01 00:00:01.500001" "2026-03-01 08:00:00.000000Z" -123.45`},

	{data: "at=1 msg=\"a \\\"b\\\"\" e=\nmsg=\"\" at=2 e=x up\n¦at=\"3\n", want: `logfmt <at BIGINT, msg STRING, e STRING, up BOOLEAN> | 1 "a \"b\"" null null | 2 "" "x" true | ` +
		`stray: column at: its quote does not close at the end of the value; inside quotes, write a quote as \" | null null null null`},
	{data: "2026-03-01 08:00:00,123 7 up\n2026-03-01 08:00:01,000 down\nother\n", option: `pattern=^(?P<ts>\S+ \S+) (?:(?P<n>\d+) )?(?P<m>.*)`,
		want: `regex <ts TIMESTAMP(3), n BIGINT, m STRING> | "2026-03-01 08:00:00.123" 7 "up" | "2026-03-01 08:00:01.000" null "down" | ` +
			`stray: the record does not match the pattern; if it continues the line before, give record_start => 'a pattern for first lines' | null null null`},
	{data: `::1 - ann [01/Mar/2026:08:00:00 +0100] "GET /a b HTTP/1.1" 200 - "-" "x \"y\"" 0.5` + "\n" + `::1 - - [01/Mar/2026:08:00:00 +0000] "\x16\x03" 400 7`,
		want: `access-log <ip STRING, ident STRING, user STRING, ts TIMESTAMP_LTZ(3), method STRING, path STRING, protocol STRING, ` +
			`status INT, bytes BIGINT, referer STRING, agent STRING, rest STRING, forwarded STRING, vhost STRING> | ` +
			`"::1" null "ann" "2026-03-01 07:00:00.000Z" "GET" "/a b" "HTTP/1.1" 200 null null "x \"y\"" "0.5" "::1" null | ` +
			`"::1" null null "2026-03-01 08:00:00.000Z" null "\\x16\\x03" null 400 7 null null null "::1" null`},
}

func TestInfer(t *testing.T) {
	for _, c := range cases {
		sample, later, _ := strings.Cut(c.data, "¦")
		found, err := read(sample, sample+later, c.hint, slices.DeleteFunc([]string{c.option}, func(o string) bool { return o == "" })...)
		got := strings.Join(found.lines, " | ")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q\n got: %s\nwant: %s", c.data, got, c.want)
		}
	}
}

func TestManyKeysMakeAMap(t *testing.T) {
	var data strings.Builder
	for i := range 50 {
		fmt.Fprintf(&data, `{"by":{"user%d":{"n":%[1]d}}}`+"\n", i)
	}
	found, err := read(data.String(), "", "")
	if want := "json <by MAP<STRING, ROW<n BIGINT>>>"; err != nil || found.lines[0] != want {
		t.Errorf("got %q, %v; want %s", found.lines, err, want)
	}
}

func TestABannerOfAnyLengthLeavesTheFormat(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {120, 2000}, {5000, 150}, {5000, 6}} {
		data := strings.Repeat("starting up\n", size[0]) + strings.Repeat(`{"n":1}`+"\n", size[1])
		if found, err := read(data, "", ""); err != nil || found.lines[0] != "json <n BIGINT>" {
			t.Errorf("%d lines of text and %d of JSON: got %q, %v", size[0], size[1], found.lines, err)
		}
	}
}

// Whatever the input, nothing panics, and the inferred types hold every value of the sample.
func FuzzTypesHoldTheirSample(f *testing.F) {
	formats := []string{"", "csv", "json", "logfmt", "access-log", "debezium-json"}
	for i, c := range cases {
		f.Add(c.data, uint8(0))
		f.Add(c.data, uint8(i))
	}
	f.Fuzz(func(t *testing.T, data string, hint uint8) {
		if strings.Contains(strings.ToLower(data), `"schema"`) {
			t.Skip("an envelope may declare types that its values do not have")
		}
		if found, _ := read(data, data, formats[int(hint)%len(formats)]); len(found.misfits) > 0 {
			t.Errorf("%q as %s: %v", data, found.lines[0], found.misfits)
		}
	})
}
