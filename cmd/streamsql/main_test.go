package main

import (
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamsql/streamsql/repl/session"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/scripts")

// TestMain puts the test binary on the PATH as streamsql.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"streamsql": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "../../testdata/scripts",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status, "private": private, "parquet": writeParquet},
	})
}

// status runs streamsql, and checks its exit status: status N ARGS...
func status(ts *testscript.TestScript, _ bool, args []string) {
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

func TestManualListsEverySetting(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range session.SettingSpecs() {
		row := "| `" + spec.Name + "` | " + spec.Default + " | " + spec.Doc + " | " + strings.Join(spec.Aliases, ", ") + " |"
		if !strings.Contains(string(manual), strings.ReplaceAll(row, "  ", " ")) {
			t.Errorf("docs/cli.md lacks the row\n%s", strings.ReplaceAll(row, "  ", " "))
		}
	}
}
