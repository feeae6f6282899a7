package complete

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
)

func newCompleter(t testing.TB) *Completer {
	s := session.New(runtime.New(runtime.Config{}), session.Config{Console: render.NewConsole(io.Discard, io.Discard)})
	err := s.Run(t.Context(), &ast.Source{Text: `
		CREATE TABLE orders (amount INT, "am I" STRING, ample AS amount * 2);
		CREATE VIEW ordered AS SELECT 1 AS amperes;
		CREATE FUNCTION twice(x INT) AS 2 * x;`})
	if err != nil {
		t.Fatal(err)
	}
	return New(t.Context(), s)
}

func TestOffers(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("logs", 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"logs/a-1.csv", "logs/.hidden", "logs/it's", "logs/\x1b[2J"} {
		if err := os.WriteFile(name, []byte("amber,zone\n1,2\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	c := newCompleter(t)
	for text, want := range map[string]string{
		"sel|":                               "select",
		"SELECT 1; SH|":                      "SHOW",
		"SELECT am| FROM orders":             "amount,ample",
		"SELECT o.| FROM ordered o":          "amperes",
		"SELECT am|":                         "amperes,amount,ample",
		"SELECT am| FROM 'logs/a-1.csv'":     "amber",
		"FROM tail('logs/a-1.csv') WHERE z|": "zone",
		"SELECT * FROM ord|":                 "ordered,orders",
		"SELECT * FROM gen|":                 "generate",
		"SELECT twi|":                        "twice",
		"SELECT twice|":                      "",
		"SELECT twi|ce":                      "",
		"SELECT 'twi|":                       "",
		"SELECT 1 -- twi|":                   "",
		"FROM 'l|":                           "logs/",
		"FROM file('logs/|')":                "logs/a-1.csv",
		".read logs/a-|":                     "logs/a-1.csv",
		"FROM generate(rat|":                 "rate => ",
		"FROM tail('x', event|":              "event_time => ",
		"FROM tail('x', format => 'cs|":      "csv",
		"SET 'batch-i|":                      "batch-interval",
		"SET 'emit' = 'f|":                   "final",
		"CREATE TABLE t WITH ('|":            "connector",
		"CREATE ALERT a WITH ('res|":         "resolved-text",
		"WITH ('connector' = 'filesy|":       "filesystem",
		"WITH ('connector'='socket', 'ho|":   "hostname",
		".mo|":                               ".mode",
		".mode b|":                           "bars",
	} {
		before, after, _ := strings.Cut(text, "|")
		var got []string
		for _, choice := range c.At(before, after).Choices {
			got = append(got, choice.Text)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestHints(t *testing.T) {
	c := newCompleter(t)
	for before, want := range map[string]string{
		"SELECT twice(":           "twice(x INT)",
		"SELECT TWICE(abs(1), '(": "twice(x INT)",
		"SELECT twice(1) ":        "",
		"FROM tail(":              "tail('path', option => value, ...)",
	} {
		if got := c.At(before, "").Hint; got != want {
			t.Errorf("%s: got %q, want %q", before, got, want)
		}
	}
}

func FuzzAt(f *testing.F) {
	f.Add("SELECT o.am", " FROM orders o")
	f.Add("SET 'batch-İ", "")
	f.Add(".help \"x", "')")
	f.Chdir(f.TempDir())
	c := newCompleter(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "/") { // it would read outside the test's folder
			t.Skip()
		}
		offer := c.At(before, after)
		for i, choice := range offer.Choices {
			if !strings.HasSuffix(before, offer.Typed) || !strings.EqualFold(offer.Stem()+offer.Insertion(i), choice.Text) {
				t.Errorf("after %q, %q is offered for %q", before, choice.Text, offer.Typed)
			}
		}
	})
}
