package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// codeBlock is a fenced block of a page. A name may follow its language.
type codeBlock struct{ language, name, text string }

func codeBlocks(page string) (blocks []codeBlock) {
	for _, found := range regexp.MustCompile("(?s)```(\\w+) ?(\\S*)\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, codeBlock{found[1], found[2], found[3]})
	}
	return blocks
}

// TestTutorial does as a reader would: it pastes each sql block into the shell and runs each sh block
// beside it. A text block is what the last command printed or, if that was nothing, part of the screen.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	check(t, err)
	sh := startShell(t)
	var sql, printed string
	var from int // where the last statement starts on the screen
	enter := func() {
		if !sh.takesPastes {
			sh.press("q")
			sh.await(atPrompt)
		}
		from = strings.LastIndex(sh.text(), "streamsql>")
		sh.press(paste(strings.TrimSpace(sql)) + "\r")
		sh.readUpTo(editingEnds)
		sh.await(atPrompt + `|q stops`)
	}
	for _, block := range codeBlocks(string(page)) {
		switch kind, text := block.language, block.text; {
		case kind == "sql":
			sql, printed = text, ""
			enter()
		case kind == "sh":
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", text)
			cmd.Dir = sh.Dir
			out, err := cmd.CombinedOutput()
			if printed = string(out); err != nil {
				t.Fatalf("%s\n%v: %s", text, err, out)
			}
		case printed != "":
			if !strings.Contains(printed, text) {
				t.Fatalf("got:\n%s\nwant:\n%s", printed, text)
			}
		default:
			for tries := 0; !strings.Contains(sh.text()[from:], text); tries++ {
				if sh.takesPastes && tries < 100 { // a view's job may not have had its first batch
					enter()
				} else if sh.takesPastes || !sh.readUpTo(frameEnds) {
					t.Fatalf("the screen lacks\n%s\nIt shows:\n%s", text, sh.text()[from:])
				}
			}
		}
	}
	sh.press(ctrlD)
	sh.exits()
	if strings.Contains(sh.text(), "^") {
		t.Errorf("a statement failed:\n%s", sh.text())
	}
}
