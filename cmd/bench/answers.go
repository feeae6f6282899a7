//go:build unix

package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
)

// checkAnswers runs the queries of some suites in both engines, on a tenth of the
// events, and stops the benchmark if any answer differs from DuckDB's.
func (b *bench) checkAnswers(suites ...suite) {
	fmt.Println("| Query | Rows | Against DuckDB |\n|---|--:|---|")
	wrong := 0
	for _, s := range suites {
		s.printed = true
		for _, q := range b.queriesIn(s) {
			if s.live {
				q.name += ", live"
			}
			if q.unchecked != "" {
				fmt.Printf("| %s | | not checked: %s |\n", q.name, q.unchecked)
				continue
			}
			ours := b.answer(b.ours(s, q, b.events/10))
			verdict := "equal"
			if err := compareResults(ours, b.answer(b.theirs(s, q, b.events/10))); err != nil {
				verdict, wrong = "WRONG: "+err.Error(), wrong+1
			}
			fmt.Printf("| %s | %d | %s |\n", q.name, len(ours), verdict)
		}
	}
	if wrong > 0 {
		log.Fatalf("%d of the answers differ from DuckDB's", wrong)
	}
}

// answer returns the rows that a process prints for a query or, for a COPY, those that DuckDB reads from its file.
func (b *bench) answer(process *exec.Cmd) []row {
	output := must(process.Output())
	for _, file := range must(filepath.Glob(filepath.Join(b.scratch, "out", "*"))) {
		output = must(command(b.duckdb, "-jsonlines", "-c", "FROM '"+strings.ReplaceAll(file, "'", "''")+"'").Output())
	}
	return parseResult(string(output))
}
