package main

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
	"github.com/streamsql/streamsql/repl/setting"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/scripts")

// TestMain puts the test binary on the PATH as streamsql.
func TestMain(m *testing.M) {
	testscript.Main(s3test.WarmedUp{M: m}, map[string]func(){"streamsql": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "../../testdata/scripts",
		UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": exitStatus, "private": private, "parquet": writeParquet, "append": appendLines, "lacks": lacks,
		},
	})
}

// exitStatus runs streamsql, and checks its exit status: status N ARGS...
func exitStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := ts.Exec("streamsql", args[1:]...).(interface{ ExitCode() int }); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// private checks that only its owner can read a file: private FILE
func private(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	if ts.Check(err); info.Mode().Perm() != 0o600 {
		ts.Fatalf("%s has the mode %v", args[0], info.Mode())
	}
}

// appendLines adds lines to a file: append FILE LINE...
func appendLines(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(appendFile(ts.MkAbs(args[0]), strings.Join(args[1:], "\n")+"\n"))
}

// lacks checks that no name or file under a folder has some text: lacks DIR TEXT
func lacks(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.Contains(entry.Name(), args[1]) || !entry.IsDir() && strings.Contains(ts.ReadFile(path), args[1])) {
			ts.Fatalf("%s has %q", path, args[1])
		}
		return err
	}))
}

func TestManualListsEverySetting(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range setting.Specs() {
		row := "| `" + spec.Name + "` | " + spec.Default + " | " + spec.Doc + " | " + strings.Join(spec.Aliases, ", ") + " |"
		if !strings.Contains(string(manual), strings.ReplaceAll(row, "  ", " ")) {
			t.Errorf("docs/cli.md lacks the row\n%s", strings.ReplaceAll(row, "  ", " "))
		}
	}
}
