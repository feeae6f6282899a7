package workspace

import (
	"slices"
	"testing"
)

func FuzzScript(f *testing.F) {
	f.Add("CREATE VIEW v AS SELECT ';\n\n-- {\"length\":1}\n' -- ;")
	f.Add("\n-- {\"length\":99}\nSELECT 1;\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Decode([]byte(text)) // it must only not panic
		script, err := Encode([]Definition{{SQL: text}, {SQL: "SELECT 1"}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode(script)
		if err != nil || !slices.EqualFunc(got, []string{text, "SELECT 1"}, func(d Definition, sql string) bool { return d.SQL == sql }) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestTextIgnoresOnlyLayoutAndWhatToDoIfTheNameIsTaken(t *testing.T) {
	const sql = "CREATE MATERIALIZED VIEW v AS SELECT 'a b'"
	for other, same := range map[string]bool{
		"CREATE or replace MATERIALIZED VIEW v -- why\n AS SELECT 'a b'": true,
		"CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 'a b'":       true,
		"CREATE MATERIALIZED VIEW v AS SELECT 'a  b'":                    false,
		"CREATE VIEW v AS SELECT 'a b'":                                  false,
	} {
		if (Definition{SQL: sql}.Text() == Definition{SQL: other}.Text()) != same {
			t.Errorf("%s: want the same to be %v", other, same)
		}
	}
	if (Definition{SQL: "INSERT INTO t SELECT a OR replace(b)"}).Text() == (Definition{SQL: "INSERT INTO t SELECT a (b)"}).Text() {
		t.Error("a query's own OR is part of its text")
	}
}
