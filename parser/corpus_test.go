package parser_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
)

var update = flag.Bool("update", false, "rewrite the results in testdata")

var testVariables = parser.Variables{
	Values: map[string]string{"n": "5", "neg": "-2.5", "yes": "true", "code": "007", "evil": "x' OR ''='${n}", "path": "a.csv"},
	Env:    func(name string) (string, bool) { return "hunter2", name == "PASSWORD" },
}

// A corpus file holds cases parted by blank lines. Each is SQL, then its results after "=> ".
// The cases of files named expr_* are expressions, and the rest are scripts.
type corpusCase struct{ sql, want string }

const arrow = "\n=> "

func readCorpus(t testing.TB) map[string][]corpusCase {
	paths, _ := filepath.Glob("testdata/*.txt")
	corpus := map[string][]corpusCase{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			sql, want, _ := strings.Cut(block, arrow)
			corpus[path] = append(corpus[path], corpusCase{sql, want})
		}
	}
	return corpus
}

func TestCorpus(t *testing.T) {
	for path, cases := range readCorpus(t) {
		run := runScript
		if strings.HasPrefix(filepath.Base(path), "expr_") {
			run = runExpr
		}
		var blocks []string
		for _, c := range cases {
			got := run(c.sql)
			if blocks = append(blocks, c.sql+arrow+got+"\n"); got != c.want && !*update {
				t.Errorf("%s: %s\n got: %s\nwant: %s", path, c.sql, got, c.want)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(blocks, "\n")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func runScript(sql string) string {
	var results []string
	for statement, err := range parser.Statements(&ast.Source{Text: sql}, testVariables) {
		results = append(results, outcome(statement, err))
	}
	return strings.Join(results, arrow)
}

func runExpr(sql string) string { return outcome(parser.ParseExpr(&ast.Source{Text: sql})) }

// outcome dumps a node, or gives the first line of an error: its place and its message.
func outcome(node any, err error) string {
	if err != nil {
		line, _, _ := strings.Cut(err.Error(), "\n")
		return line
	}
	return dump(node)
}
