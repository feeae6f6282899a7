package reference

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/function"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md from the declarations")

const (
	pagePath = "../../docs/functions.md"
	// marker ends the part of the page that is written by hand.
	marker = "<!-- The rest is generated: go test ./repl/reference -update -->\n"
	header = "| Function | Meaning | Example | Result |\n|---|---|---|---|\n"
)

func TestPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), marker)
	want := []byte(introduction + marker + tables())
	if *update {
		if err := os.WriteFile(pagePath, want, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if changes := diff.Diff(pagePath, page, "declarations", want); changes != nil {
		t.Errorf("run go test ./repl/reference -update\n%s", changes)
	}
}

func tables() string {
	var page strings.Builder
	family := ""
	for _, f := range function.All() {
		if f.Family != family {
			family = f.Family
			fmt.Fprintf(&page, "\n## %s\n\n%s", family, header)
		}
		page.WriteString(entry(f.Signatures(), f.Aliases, f.Doc, f.Example, f.Want))
	}
	fmt.Fprintf(&page, "\n## Aggregates\n\nThe examples read `%s`.\n\n%s", aggregate.ExampleTable, header)
	for _, f := range aggregate.All() {
		page.WriteString(entry([]string{f.Signature}, f.Aliases, f.Doc, f.Example, f.Want))
	}
	return page.String()
}

func entry(signatures, aliases []string, doc, example, want string) string {
	if len(aliases) > 0 {
		doc += " Also `" + strings.ToUpper(strings.Join(aliases, "`, `")) + "`."
	}
	cells := []string{"`" + strings.Join(signatures, "`<br>`") + "`", doc, "`" + example + "`", "`" + want + "`"}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
