package infer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// textFields takes each column's values, with | between them, and names the columns a, b and so on.
func textFields(columns ...string) (fields []*infer.Field) {
	for i, values := range columns {
		f := &infer.Field{Name: string(rune('a' + i))}
		for value := range strings.SplitSeq(values, "|") {
			f.Text(value)
		}
		fields = append(fields, f)
	}
	return fields
}

// typesOf resolves a locale and lists the fields' types.
func typesOf(given infer.Locale, fields []*infer.Field) string {
	var types []string
	for _, c := range given.Resolve(fields).Columns(fields) {
		types = append(types, c.Type.String())
	}
	return strings.Join(types, "; ")
}

// Each case must give its type in any order of the values, and when their halves are observed apart and merged.
func TestTypeOfText(t *testing.T) {
	for values, want := range map[string]string{
		"| ":                               "STRING",
		"1| -2 |+3|":                       "BIGINT",
		"-9223372036854775808|0":           "BIGINT",
		"9223372036854775808|1":            "DECIMAL(38, 0)",
		"9007199254740992|0.5":             "DOUBLE",
		"9007199254740993|0.25":            "DECIMAL(38, 2)",
		"9007199254740993|1e3":             "STRING",
		strings.Repeat("9", 39):            "STRING",
		"1|2.5":                            "DOUBLE",
		"1|1e3":                            "DOUBLE",
		"1|NaN|-Infinity":                  "DOUBLE",
		"1|007":                            "STRING",
		"1|+4915112345678":                 "STRING",
		"10.100.200.255":                   "STRING",
		"1,234,567|12":                     "BIGINT",
		"1.234,5|7":                        "DOUBLE",
		"true|FALSE":                       "BOOLEAN",
		"true|1":                           "STRING",
		"08:00|23:59:59":                   "TIME(0)",
		"08:00:00.5":                       "TIME(3)",
		"25:00":                            "STRING",
		"2026-03-01":                       "DATE",
		"2026-02-30":                       "STRING",
		"2026-03-01|08:00":                 "STRING",
		"2026-03-01|2026-03-01 08:00":      "TIMESTAMP(3)",
		"2026-03-01 08:00:00.000001":       "TIMESTAMP(6)",
		"2026-03-01|2026-03-01T08:00Z":     "TIMESTAMP_LTZ(3)",
		"03/04/2026":                       "STRING",
		"03/04/2026|31/01/2026":            "DATE",
		"01/31/2026|31/01/2026":            "DATE", // each has only one reading
		"01/31/2026|31/01/2026|03/04/2026": "STRING",
	} {
		list, r := strings.Split(values, "|"), rand.New(rand.NewPCG(1, 2))
		for range 8 {
			half := r.IntN(len(list) + 1)
			merged := textFields(strings.Join(list[:half], "|"))
			merged[0].Merge(&textFields(strings.Join(list[half:], "|"))[0].Shape)
			whole := textFields(strings.Join(list, "|"))
			if got, ofMerged := typesOf(infer.Locale{}, whole), typesOf(infer.Locale{}, merged); got != want || ofMerged != want {
				t.Errorf("%q: got %s, and %s when merged at %d; want %s", list, got, ofMerged, half, want)
				break
			}
			r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		}
	}
}

func TestOneColumnResolvesTheLocaleOfAll(t *testing.T) {
	for _, c := range []struct {
		given, want infer.Locale
		columns     []string
		types       string
	}{
		{columns: []string{"1.234"}, types: "DOUBLE"},
		{columns: []string{"1,234"}, types: "STRING"},
		{columns: []string{"1,234", "2,5"}, want: infer.Locale{Decimal: ','}, types: "DOUBLE; DOUBLE"},
		{columns: []string{"1,234", "2.5"}, want: infer.Locale{Decimal: '.'}, types: "BIGINT; DOUBLE"},
		{columns: []string{"1.234"}, given: infer.Locale{Delimiter: ';'}, want: infer.Locale{Delimiter: ';'}, types: "STRING"},
		{columns: []string{"1,2"}, given: infer.Locale{Delimiter: ','}, want: infer.Locale{Delimiter: ','}, types: "STRING"},
		{columns: []string{"1.234", "2.5"}, given: infer.Locale{Decimal: ','}, want: infer.Locale{Decimal: ','}, types: "BIGINT; STRING"},
		{columns: []string{"03/04/2026", "31/01/2026"}, want: infer.Locale{Order: text.DayFirst}, types: "DATE; DATE"},
		{columns: []string{"03/04/2026", "01/31/2026"}, want: infer.Locale{Order: text.MonthFirst}, types: "DATE; DATE"},
		{
			columns: []string{"03/04/2026", "31/01/2026"},
			given:   infer.Locale{Order: text.MonthFirst}, want: infer.Locale{Order: text.MonthFirst}, types: "DATE; STRING",
		},
	} {
		fields := textFields(c.columns...)
		if got, types := c.given.Resolve(fields), typesOf(c.given, fields); got != c.want || types != c.types {
			t.Errorf("%q, given %+v: got %+v and %s, want %+v and %s", c.columns, c.given, got, types, c.want, c.types)
		}
	}
}

func TestWarnings(t *testing.T) {
	for values, want := range map[string]string{
		"1,234":       `"1,234" may be a fraction or a whole number; ` + infer.DecimalAdvice,
		"1,5|2.5":     "its numbers use points and commas unlike others; " + infer.DecimalAdvice,
		"03/04/2026":  `"03/04/2026" may have its day or its month first; ` + infer.DateOrderAdvice,
		"1|2|n/a":     `"n/a" is not a number; TRY_CAST makes such values NULL`,
		"1|n/a":       "",
		"1|2|007":     "",
		"1|2.5":       "",
		"one|two|one": "",
	} {
		var wanted []infer.Warning
		if want != "" {
			wanted = []infer.Warning{{Column: "a", Message: "column a is read as text, since " + want}}
		}
		fields := textFields(values)
		if got := (infer.Locale{}).Resolve(fields).Warnings(fields); !slices.Equal(got, wanted) {
			t.Errorf("%s: got %q, want %q", values, got, wanted)
		}
	}
}

func TestTypeOfJSON(t *testing.T) {
	objects := func(n int, keys func(i int) []string) func(*infer.Shape) {
		return func(s *infer.Shape) {
			for i := range n {
				s.Object()
				for _, key := range keys(i) {
					s.Member(key).Number("1")
				}
			}
		}
	}
	listed := func(keys ...[]string) func(*infer.Shape) {
		return objects(len(keys), func(i int) []string { return keys[i] })
	}
	ownKey := func(i int) []string { return []string{fmt.Sprint("k", i)} }
	for name, c := range map[string]struct {
		observe func(*infer.Shape)
		want    string
	}{
		"a quoted number":          {func(s *infer.Shape) { s.Quoted("12") }, "STRING"},
		"a quoted date":            {func(s *infer.Shape) { s.Quoted("2026-03-01") }, "DATE"},
		"a boolean":                {(*infer.Shape).Bool, "BOOLEAN"},
		"a value too deep to type": {func(s *infer.Shape) { s.Bool(); s.Opaque() }, "STRING"},
		"an empty array":           {func(s *infer.Shape) { s.Element() }, "ARRAY<STRING>"},
		"arrays in arrays":         {func(s *infer.Shape) { s.Element().Element().Number("1.5") }, "ARRAY<ARRAY<DOUBLE>>"},
		"an array and an object":   {func(s *infer.Shape) { s.Element(); s.Object() }, "STRING"},
		"an empty object":          {listed(nil), "MAP<STRING, STRING>"},
		"keys in any order":        {listed([]string{"b"}, []string{"a", "b"}), "ROW<b BIGINT, a BIGINT>"},
		"case across objects":      {listed([]string{"id"}, []string{"ID"}), "ROW<id BIGINT, ID BIGINT>"},
		"case within an object":    {listed([]string{"id", "ID"}), "ROW<id BIGINT, ID BIGINT>"},
		"keys that seldom repeat":  {objects(41, ownKey), "MAP<STRING, BIGINT>"},
		"a key past the limit": {func(s *infer.Shape) {
			objects(5000, ownKey)(s)
			s.Member("last").Number("0.5")
		}, "MAP<STRING, DOUBLE>"},
	} {
		var f infer.Field
		c.observe(&f.Shape)
		if got := typesOf(infer.Locale{}, []*infer.Field{&f}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWiden(t *testing.T) {
	bigint, double, str, null := column.BigInt.Type(), column.Double.Type(), column.String.Type(), column.Null.Type()
	row := func(name string, t column.Type) column.Type { return column.RowOf(column.Field{Name: name, Type: t}) }
	for _, c := range []struct {
		inferred, found column.Type
		want            string
	}{
		{bigint, double, "DOUBLE"},
		{bigint, column.DecimalOf(38, 0), "DECIMAL(38, 0)"},
		{double, column.DecimalOf(38, 0), "DECIMAL(38, 9)"},
		{bigint, column.Boolean.Type(), "STRING"},
		{bigint, bigint, "STRING"}, // the value did not fit, so the type must change
		{column.Date.Type(), column.TimestampOf(3), "TIMESTAMP(3)"},
		{column.TimestampOf(6), column.Type{Kind: column.TimestampLTZ, Precision: 3}, "TIMESTAMP_LTZ(6)"},
		{column.ArrayOf(bigint), column.ArrayOf(double), "ARRAY<DOUBLE>"},
		{row("a", bigint), row("A", double), "ROW<a DOUBLE>"},
		{row("a", bigint), row("b", null), "ROW<a BIGINT, b STRING>"},
		{column.MapOf(str, bigint), row("a", double), "MAP<STRING, DOUBLE>"},
	} {
		before := c.inferred.String()
		if got := infer.Widen(c.inferred, c.found).String(); got != c.want || c.inferred.String() != before {
			t.Errorf("%s with %s: got %s, want %s; the first is now %s", before, c.found, got, c.want, c.inferred)
		}
	}
}
