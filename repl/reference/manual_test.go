package reference

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/golden"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/session"
)

var (
	sqlBlock    = regexp.MustCompile("(?s)```sql\n(.*?)```")
	fileBlock   = regexp.MustCompile("(?s)```text file=(\\S+)\n(.*?)```")
	outputBlock = regexp.MustCompile("(?s)```text output\n(.*?)```")
)

// TestManualRuns runs the SQL of each page in order, in a session that may not reach the network, over
// the files of testdata/manual.txtar. A statement that needs a server only has to get as far as that refusal.
// A block marked "text file=NAME" is a further file, and those marked "text output" must be printed, in the page's order.
func TestManualRuns(t *testing.T) {
	for _, page := range st.Must(filepath.Glob("../../docs/*.md")) {
		name := strings.TrimSuffix(filepath.Base(page), ".md")
		text := string(st.Must(os.ReadFile(page)))
		blocks := sqlBlock.FindAllStringSubmatch(text, -1)
		if blocks == nil || name == "tutorial" { // which cmd/streamsql runs on a terminal
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := manualFiles(t)
			for _, file := range fileBlock.FindAllStringSubmatch(text, -1) {
				st.WantError(t, os.WriteFile(filepath.Join(dir, file[1]), []byte(file[2]), 0o600), "")
			}
			setUp, _ := os.ReadFile(filepath.Join(dir, name+".sql")) // most pages need none
			script := string(setUp)
			for _, block := range blocks {
				if !isExample(block[1]) {
					script += block[1]
				}
			}
			printed := runOffline(t, dir, &ast.Source{Name: name, Text: script + ".tick\n"})
			for _, block := range outputBlock.FindAllStringSubmatch(text, -1) {
				_, rest, found := strings.Cut(printed, block[1])
				if !found {
					t.Fatalf("the page shows\n%s\nbut its examples go on to print\n%s", block[1], printed)
				}
				printed = rest
			}
		})
	}
}

func runOffline(t *testing.T, dir string, script *ast.Source) string {
	var printed strings.Builder
	s := st.Must(golden.NewHarness(dir, false, session.Config{
		Console:   render.NewConsole(&printed, &printed),
		Variables: parser.Variables{Env: func(string) (string, bool) { return "https://secret.invalid", true }},
	}))
	err := s.RunEach(t.Context(), script, s.Printer(), func(err error) error {
		if !errors.Is(err, connectors.ErrOffline) {
			t.Error(err)
		}
		return nil
	})
	st.WantError(t, errors.Join(err, s.Close()), "")
	return printed.String()
}

// isExample reports whether a script is one of examples/, which cmd/streamsql runs against servers.
func isExample(sql string) bool {
	return slices.ContainsFunc(st.Must(filepath.Glob("../../examples/*.sql")), func(path string) bool {
		return string(st.Must(os.ReadFile(path))) == sql
	})
}

func manualFiles(t *testing.T) (dir string) {
	dir = t.TempDir()
	st.WantError(t, txtar.Write(st.Must(txtar.ParseFile("testdata/manual.txtar")), dir), "")
	st.WantError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), testenv.SelfSigned(t), 0o600), "")
	st.WantError(t, os.Mkdir(filepath.Join(dir, "events"), 0o700), "")
	file := st.Must(os.Create(filepath.Join(dir, "events", "1.avro")))
	w := st.Must(ocf.NewWriter(file, avro.MustParse(`"long"`)))
	st.WantError(t, errors.Join(w.Encode(int64(1)), w.Close(), file.Close()), "")
	return dir
}
