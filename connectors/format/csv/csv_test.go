package csv_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/engine/column"
)

const unclosed = `bad: field 2 opens a quote that does not close at its end; inside quotes, write a quote as ""`

func TestDecode(t *testing.T) {
	schema := formattest.Schema("id", column.Int, "name", column.String)
	for _, c := range []struct{ data, option, want string }{
		{"1,a\r\n\r\n\n2,b", "", `1 "a" | 2 "b"`},
		{",\n\"\",\"\"\r\n", "", `null null | null ""`},
		{"\"1\",\"a,\"\"b\"\"\r\nc\"\r\n 007 , x \n", "", `1 "a,\"b\"\r\nc" | 7 " x "`},
		{"1,5\" disk\n2,\"\"\"\"\n", "", `1 "5\" disk" | 2 "\""`},
		{"\ufeff\"ID\", Name\nid,name\n1,a\n", "", `1 "a"`},
		{"n,s\n1,a\n", "header=true", `1 "a"`},
		{",s\n1,a\n", "header=true", `1 "a"`},
		{"id,name\n", "header=false", `bad: column id: "id" is not a valid INT`},
		{"1\n1,a,b\n2,c\n", "", `bad: expected 2 fields but found 1 | bad: expected 2 fields but found 3 | 2 "c"`},
		{"1\ta\n", "", `bad: expected 2 fields but found 1; if the delimiter is '\t', set 'csv.field-delimiter' = '\t'`},
		{"1\ta,b\n", `csv.field-delimiter=\t`, `1 "a,b"`},
		{"1,\"a\n2,b\n3,\"c\"\n", "", unclosed + ` | 2 "b" | 3 "c"`},
		{"1,\"a\n2,b", "", unclosed + ` | 2 "b"`},
		{"1,\"a\"b\n2,b\n", "", unclosed + ` | 2 "b"`},
		{",\xe9\n2,é\n", "", "bad: " + format.ErrNotUTF8.Error() + ` | 2 "é"`},
		{"3000000000,a\n1.5,b\n", "", `bad: column id: "3000000000" is out of range for INT | bad: column id: "1.5" is not a valid INT`},
		{"1,'a,''b'\n", "csv.quote-character='", `1 "a,'b"`},
		{"1,\"a\n", "csv.disable-quote-character=true", `1 "\"a"`},
		{"NA,NA\n12,\"NA\"\n,\n", "csv.null-literal=NA", `null null | 12 "NA" | null ""`},
		{"x,a\n", "csv.ignore-parse-errors=true", `null "a"`},
	} {
		f := formattest.Open(t, csv.Definition(), schema, strings.Fields(c.option)...)
		formattest.Expect(t, f, c.data, strings.Split(c.want, " | ")...)
		formattest.ExpectAnyCut(t, f, c.data, 1)
	}
}

func TestReadsOnlyWhatIsWanted(t *testing.T) {
	s := formattest.Schema("a", column.Double, "b", column.Int, "c", column.TimestampOf(0))
	s.Wanted = []int{2, 0}
	formattest.Expect(t, formattest.Open(t, csv.Definition(), s), "-0.5,x,2026-03-01 08:00:00\r\n1e2,\"\n\",\n1,2\n",
		`"2026-03-01 08:00:00" -0.5`, `null 100.0`, `bad: expected 3 fields but found 2`)
}

// Long inputs are framed from their end, and decoded a segment at a time.
func TestLongInputs(t *testing.T) {
	f := formattest.Open(t, csv.Definition(), formattest.Schema("a", column.String, "b", column.String))
	r := rand.New(rand.NewPCG(1, 2))
	for _, pieces := range [][]string{
		{"a,b\n", "\"a\nb\",\"\"\"\n\"\n", "\",\n\",\"\"\n"},
		{"\",\n\",\"\n\"\n"},
		{`"`, `""`, ",", "\n", "\r\n", "a", strings.Repeat("b", 300)},
		{"a,b\n", "a,\"" + strings.Repeat("b\n", 9000) + "\"\n"},
	} {
		var data strings.Builder
		for data.Len() < 40_000 {
			data.WriteString(pieces[r.IntN(len(pieces))])
		}
		formattest.ExpectAnyCut(t, f, data.String(), 1237)
	}
}

func TestEncode(t *testing.T) {
	d := csv.Definition()
	s := formattest.Schema("a,b", column.String, "n", column.Double, "ok", column.Boolean, "raw", column.Bytes)
	const data = "\"a,b\",n,ok,raw\n\"\",1.5,true,aGk=\n,,,\n\"x\"\"\ny\",1.0E10,false,\"\"\nNA,,,\n"
	for options, want := range map[string]string{
		"": data,
		"header=false delimiter=. csv.null-literal=NA": "\"\".\"1.5\".true.aGk=\nNA.NA.NA.NA\n\"x\"\"\ny\".\"1.0E10\".false.\"\"\n\"NA\".NA.NA.NA\n",
	} {
		e, err := d.Encode(s, formattest.Options(t, d, strings.Fields(options)...))
		if err != nil {
			t.Fatal(err)
		}
		if got := formattest.Recode(t, formattest.Open(t, d, s), data, e); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	d := csv.Definition()
	for options, want := range map[string]string{
		`delimiter="`:         `option "delimiter" must differ from the quote character`,
		`csv.null-literal=a,`: `option "csv.null-literal" must not hold the delimiter, a quote or a line break`,
	} {
		if _, err := d.Open(formattest.Schema("a", column.Int), formattest.Options(t, d, options)); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	agents := []string{"curl/8.5.0", `"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"`}
	var data []byte
	for i := range 50_000 {
		data = fmt.Appendf(data, "2026-03-01 07:58:%02d.%03d,10.0.%d.%d,GET,/%s,200,%d,%.3f,%s\n", i/1000, i%1000,
			r.IntN(256), r.IntN(256), strings.Repeat("x", 8+r.IntN(16)), r.IntN(50_000), r.ExpFloat64()*40, agents[r.IntN(2)])
	}
	s := formattest.Schema("ts", column.TimestampOf(3), "client", column.String, "verb", column.String, "path", column.String,
		"status", column.Int, "size", column.BigInt, "millis", column.Double, "agent", column.String)
	for _, s.Wanted = range [][]int{s.Wanted, {0, 1, 4, 5}, {}} {
		b.Run(fmt.Sprint(len(s.Wanted), " columns"), func(b *testing.B) {
			formattest.Benchmark(b, formattest.Open(b, csv.Definition(), s), data)
		})
	}
}
