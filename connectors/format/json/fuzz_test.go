package json_test

import (
	stdjson "encoding/json"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// The names have no letters, since encoding/json has its own rules for their case.
func FuzzAgainstStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"1":"a","2":12,"3":1.5,"4":["x",null,3]}` + "\n" + `{"1":"b","2":123456789,"3":-0.125,"4":[]}`,
		`{"3": 1e-7, "x": {"y": [true, false, null, -0.0E+1]}, "1": {"k": 1}}` + "\r\n\n",
		`{"1":"\ud83d\ude00\ud800\u0041\"\\\b","2":1.0e2,"2":null}`,
		`{"2":01}` + "\n" + `{"2":-}` + "\n" + `{"3":1.}` + "\n" + `{"x":1x}` + "\n" + `{"":"",}`,
		"{\"1\":\"\t\"}\n{\"1\":\"\xff\"}\n{\"1\":\"a\n\"}\n{\"\n{",
		`{"0":"\ud800\udC`,
		`{"4":[1,],"5":{"1":2}}` + "\n" + `{"5":{"1":null},"5":{"1":"x","z":0}}`,
		shuffledRecords(600),
	} {
		f.Add(seed)
	}
	inner := column.RowOf(column.Field{Name: "1", Type: column.String.Type()})
	format := open(f, "1", column.String, "2", column.BigInt, "3", column.Double, "4", column.ArrayOf(column.String.Type()), "5", inner)
	f.Fuzz(func(t *testing.T, data string) {
		var want []formattest.Record
		position := 1
		for line := range strings.Lines(data) {
			if strings.Count(line, "[")+strings.Count(line, "{") > 900 {
				t.Skip("the limits on nesting differ")
			} else if strings.HasPrefix(line, "\x00") || strings.HasPrefix(line, "\ufeff") {
				t.Skip("encoding/json passes no padding before a record")
			}
			if strings.Trim(line, " \t\r\n") != "" {
				want = append(want, formattest.Record{Position: int64(position), Text: reference(t, line)})
			}
			position += len(line)
		}
		got := formattest.Decode(t, format.NewDecoder(), data, 1)
		if !slices.EqualFunc(got, want, func(g, w formattest.Record) bool {
			return g == w || g.Position == w.Position && w.Text == bad && strings.HasPrefix(g.Text, bad)
		}) {
			t.Errorf("%q\n got: %v\nwant: %v", data, got, want)
		}
		expectSameAlone(t, format, strings.Repeat(strings.TrimSuffix(data, "\n")+"\n", 8))
	})
}

// shuffledRecords has enough keys out of order for the decoder to stop predicting them,
// with varied spacing, escapes, and now and then a fault.
func shuffledRecords(n int) string {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var records strings.Builder
	for range n {
		members := [][2]string{
			{"1", pick(`"a"`, `"\u00e9\"x"`, `"\ud83d\ude00"`, "null")}, {"2", pick("7", "-12", "123456789012")},
			{"3", pick("0.5", "358.53551175589524", "1e3")}, {"4", pick("[]", `["\n", "b"]`)},
			{`u\u006enwanted`, pick("true", `{"k\t": [1, "\u00E9"], "j":2}`, "-1.5")},
			{"x", pick("1", "20", `"\u0041"`, `"b"`, "false", "0", "null", "3.25", `"\u00g1"`, "01")},
		}
		spelled := make([]string, len(members))
		for i, at := range r.Perm(len(members)) {
			spelled[i] = `"` + members[at][0] + `"` + pick(": ", ": ", ": ", ":", " : ") + members[at][1]
		}
		records.WriteString("{" + strings.Join(spelled, pick(",", ", ")) + "}\n")
	}
	return records.String()
}

const bad = "bad: "

type raw = stdjson.RawMessage

func reference(t *testing.T, line string) string {
	var object map[string]raw
	if stdjson.Unmarshal([]byte(line), &object) != nil || object == nil || !utf8.ValidString(line) {
		return bad
	}
	if strings.HasPrefix(string(object["2"]), `"`) || strings.HasPrefix(string(object["3"]), `"`) {
		t.Skip("encoding/json reads no numbers from strings")
	}
	values := []string{
		orNull(object["1"], asString), orNull(object["2"], asInteger), orNull(object["3"], asDouble),
		orNull(object["4"], asStrings), orNull(object["5"], asRow),
	}
	if slices.Contains(values, bad) {
		return bad
	}
	return strings.Join(values, " ")
}

func orNull(value raw, as func(raw) string) string {
	if value == nil || string(value) == "null" {
		return "null"
	}
	return as(value)
}

func asString(value raw) string {
	var s string
	if stdjson.Unmarshal(value, &s) != nil {
		s = string(value)
	}
	return string(text.AppendJSONString(nil, s))
}

func asInteger(value raw) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(string(value)), "e")
	if strings.Trim(mantissa, "-0.") == "" { // whatever the exponent
		return "0"
	}
	if f, err := strconv.ParseFloat(string(value), 64); err != nil || f == 0 {
		return bad
	}
	if n, ok := new(big.Rat).SetString(string(value)); ok && n.IsInt() && n.Num().IsInt64() {
		return n.Num().String()
	}
	return bad
}

func asDouble(value raw) string {
	var f float64
	if stdjson.Unmarshal(value, &f) != nil {
		return bad
	}
	return string(text.AppendFloat(nil, f, column.Double))
}

func asStrings(value raw) string {
	var elements []raw
	if stdjson.Unmarshal(value, &elements) != nil {
		return bad
	}
	var shown []string
	for _, e := range elements {
		shown = append(shown, orNull(e, asString))
	}
	return "[" + strings.Join(shown, ",") + "]"
}

func asRow(value raw) string {
	var object map[string]raw
	if stdjson.Unmarshal(value, &object) != nil {
		return bad
	}
	return `{"1":` + orNull(object["1"], asString) + "}"
}
