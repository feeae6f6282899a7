package generate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

func generate(options ...string) engine.Table {
	return st.Must(st.Readable(connectors.Registry{Connector()}.Call(connectors.Env{}, "generate", connectors.Schema{}, st.Options(options...))))
}

// datagen has a column of each type, named a, b, and so on. In options, # stands for fields.a.
func datagen(options string, types ...column.Type) (engine.Table, error) {
	var schema connectors.Schema
	for i, t := range types {
		schema.Columns = append(schema.Columns, column.Field{Name: string(rune('a' + i)), Type: t})
	}
	given := st.Options(strings.Fields("connector=datagen " + strings.ReplaceAll(options, "#", "fields.a."))...)
	return st.Readable(connectors.Registry{Datagen()}.Define(connectors.Env{}, "t", schema, given))
}

func TestSuite(t *testing.T) {
	for name, counting := range map[string]func(*testing.T, int) engine.Table{
		"full speed": func(_ *testing.T, rows int) engine.Table { return generate(fmt.Sprint("rows=", rows)) },
		"paced":      func(_ *testing.T, rows int) engine.Table { return generate("30000", fmt.Sprint(rows)) },
		"datagen": func(_ *testing.T, rows int) engine.Table {
			return st.Must(datagen(fmt.Sprint("#kind=sequence #start=0 #end=999999 number-of-rows=", rows), column.Int.Type()))
		},
	} {
		t.Run(name, func(t *testing.T) { st.Run(t, st.Subject{Counting: counting}) })
	}
}

func TestRateFollowsTheBatchTime(t *testing.T) {
	r := st.Must(st.Start(t, generate("rate=2.5", "rows=5")))
	for _, want := range [][]string{
		{"[0, 2026-01-01 00:00:00.000]"},
		{"[1, 2026-01-01 00:00:00.400]", "[2, 2026-01-01 00:00:00.800]"},
		{"[3, 2026-01-01 00:00:01.200]", "[4, 2026-01-01 00:00:01.600]"},
	} {
		rows, _, err := r.Next()
		st.WantError(t, err, "")
		st.WantRows(t, st.Texts(rows), want...)
	}
}

func TestValues(t *testing.T) {
	text, integer := column.String.Type(), column.Int.Type()
	for _, c := range []struct {
		typ           column.Type
		options, each string
		distinct      int // at least
	}{
		{column.Boolean.Type(), "#null-rate=0.5", `true|false|null`, 3},
		{column.TinyInt.Type(), "", `-?1?\d?\d`, 200},
		{column.BigInt.Type(), "", `-?\d+`, 1000},
		{integer, "#min=-1 #max=1", `-1|0|1`, 3},
		{column.DecimalOf(3, 1), "#min=-0.1 #max=0.1", `-0\.1|0\.[01]`, 3},
		{column.DecimalOf(38, 30), "#min=-99999999", `-?\d{1,8}\.\d{30}`, 1000},
		{column.Double.Type(), "#min=1 #max=2", `1\.\d+`, 1000},
		{column.Float.Type(), "", `[\d.]+E\d+`, 990},
		{text, "", `[0-9a-f]{100}`, 1000},
		{text, "#length=2 #var-len=true", `[0-9a-f]{1,2}`, 200},
		{text, "#kind=sequence #start=8 #end=11", `8|9|10|11`, 4},
		{column.Date.Type(), "", `2026-01-01`, 1},
		{column.Time.Type(), "", `00:00:00`, 1},
		{column.TimestampOf(0), "#max-past=2s", `2025-12-31 23:59:5[89]|2026-01-01 00:00:00`, 2},
		{column.Interval.Type(), "#min=1000 #max=1000", `\+0 00:00:01.000`, 1},
		{column.ArrayOf(integer), "#length=2 #element.min=7 #element.max=8", `\[[78], [78]\]`, 4},
		{column.MapOf(integer, text), "#key.min=1 #key.max=2 #value.length=1", `\{(1=.|2=.|1=., 2=.)\}`, 100},
		{column.RowOf(column.Field{Name: "x", Type: text}), "#x.length=1 #null-rate=0.1", `\(.\)|null`, 17},
	} {
		rows := st.Must(st.Read(t, st.Must(datagen(c.options+" number-of-rows=1000", c.typ)), engine.Limit{}))
		each := regexp.MustCompile(`^\[(` + c.each + `)\]$`)
		if i := slices.IndexFunc(rows, func(row string) bool { return !each.MatchString(row) }); i >= 0 {
			t.Errorf("%s with %q gave %s", c.typ, c.options, rows[i])
		}
		slices.Sort(rows)
		if n := len(slices.Compact(rows)); n < c.distinct {
			t.Errorf("%s with %q gave only %d distinct values", c.typ, c.options, n)
		}
	}
}

func TestValuesDependOnSeedAndColumnAlone(t *testing.T) {
	table := st.Must(datagen("number-of-rows=40000", column.BigInt.Type(), column.BigInt.Type()))
	read := func(seed uint64, columns ...int) []string {
		r := st.Must(st.Start(t, table, columns...))
		r.Seed = seed
		return st.Must(r.All())
	}
	a, b := read(1, 0), read(1, 1)
	for i, both := range read(1, 0, 1) {
		if want := strings.Replace(a[i]+b[i], "][", ", ", 1); both != want || a[i] == b[i] {
			t.Fatalf("row %d is %s, want %s", i, both, want)
		}
	}
	if read(2, 0)[0] == a[0] {
		t.Error("another seed gave the same value")
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		"fields.z.min=1":                   `the table has no field "z"`,
		"#length=1":                        "does not suit that field's type and kind",
		"#min=2 #max=1":                    `"fields.a.min" must not be greater than fields.a.max`,
		"#max=128":                         `must be a number that TINYINT can hold, not "128"`,
		"#kind=sequence #start=1":          `"fields.a.end" is needed`,
		"#kind=sequence #start=1 #end=0":   "must not be less than",
		"#kind=sequence #start=1 #end=200": "out of range for TINYINT",
		"#null-rate=2":                     "a number from 0 to 1",
		"fields.b.length=1000000":          "larger than the limit of 64 MiB",
		"fields.b.kind=sequence":           "only for a number or a string",
	} {
		_, err := datagen(options, column.TinyInt.Type(), column.ArrayOf(column.String.Type()))
		st.WantError(t, err, want)
	}
}
