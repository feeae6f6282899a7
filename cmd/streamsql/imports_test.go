package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/streamsql/streamsql/"

// mayImport gives, for each top-level folder, the others that its packages may import.
var mayImport = map[string][]string{
	"cmd":        {"repl", "parser", "connectors", "engine"},
	"repl":       {"planner", "parser", "connectors", "engine"},
	"planner":    {"parser", "engine"},
	"connectors": {"engine"},
	"engine":     {},
	"parser":     {},
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	folder := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := paths[0]
		allowed, known := mayImport[folder(from)]
		if !known {
			t.Errorf("%s is outside the top-level folders", from)
		}
		for _, to := range paths[1:] {
			ours := strings.HasPrefix(to, module)
			if ours && folder(to) != folder(from) && !slices.Contains(allowed, folder(to)) ||
				ours && from == module+"engine/column" && to != module+"engine/memlimit" && to != module+"engine/simd" ||
				strings.Contains(to, "pingcap") && folder(from) != "parser" {
				t.Errorf("%s may not import %s", from, to)
			}
		}
	}
}

func TestRuntimeKnowsNoFrontEnd(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", module+"repl/runtime/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"render", "session", "shell", "golden", "flink"} {
		if strings.Contains(string(listing), module+"repl/"+name) {
			t.Errorf("repl/runtime depends on repl/%s", name)
		}
	}
}
