//go:build unix

package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// suite is a file of queries, and how each engine runs them.
type suite struct {
	queries                 string
	ourTables, duckdbTables string // files of declarations
	// input returns the folder of the tables, which it generates if need be.
	input func(b *bench, events int, sql string) string
	// printed results are small, and are timed as at the prompt. Others are computed batch by batch, and discarded.
	printed bool
	// live tables are endless, and are read as far as they go.
	live bool
}

var (
	streamingSuite = textSuite("testdata/bench/queries.sql")
	shapeSuite     = textSuite("testdata/bench/shapes.sql")
	outputSuite    = textSuite("testdata/bench/outputs.sql")
	finiteSuite    = parquetSuite("testdata/bench/parquet/tables.sql", false)
	liveSuite      = parquetSuite("testdata/bench/parquet/tables.live.sql", true)
)

func textSuite(queries string) suite {
	return suite{queries: queries, ourTables: "testdata/bench/tables.sql", duckdbTables: "testdata/bench/tables.duckdb.sql", input: (*bench).textInput}
}

func parquetSuite(ourTables string, live bool) suite {
	return suite{
		queries: "testdata/bench/parquet/queries.sql", ourTables: ourTables, duckdbTables: "testdata/bench/parquet/tables.sql",
		input: (*bench).parquetInput, printed: true, live: live,
	}
}

type query struct {
	name, sql, duckdb string
	unchecked         string // why the engines may rightly give different answers, if they may
}

// queriesIn returns the chosen queries of a suite.
func (b *bench) queriesIn(s suite) (queries []query) {
	for _, section := range strings.Split("\n"+read(s.queries), "\n-- name: ")[1:] {
		var q query
		var differs bool
		q.name, section, _ = strings.Cut(section, "\n")
		if rest, ok := strings.CutPrefix(section, "-- unchecked: "); ok {
			q.unchecked, section, _ = strings.Cut(rest, "\n")
		}
		if q.sql, q.duckdb, differs = strings.Cut(section, "-- duckdb:\n"); !differs {
			q.duckdb = q.sql
		}
		if b.only.MatchString(q.name) {
			queries = append(queries, q)
		}
	}
	return queries
}

// These make an engine compute every column of a query's result, and discard it.
const (
	discard       = "CREATE TABLE sink WITH ('connector' = 'blackhole') AS "
	duckdbDiscard = "EXPLAIN ANALYZE "
)

// script returns a file of tables and then a query, with its input in place and its output folder empty.
func (b *bench) script(s suite, tables, discard, sql string, events int) string {
	out := filepath.Join(b.scratch, "out")
	check(os.RemoveAll(out))
	check(os.Mkdir(out, 0o755))
	if !s.printed && !strings.HasPrefix(sql, "COPY") {
		sql = discard + sql
	}
	return strings.NewReplacer("${DATA}", s.input(b, events, sql), "${OUT}", out).Replace(read(tables) + sql)
}

// ours returns the process that runs a query in streamsql.
func (b *bench) ours(s suite, q query, events int, flags ...string) *exec.Cmd {
	if s.printed {
		flags = append(flags, "--format", "jsonl", "--emit", "final")
	}
	if s.live {
		flags = append(flags, "--once")
	}
	return command(b.streamsql, append(flags, "-e", b.script(s, s.ourTables, discard, q.sql, events))...)
}

// theirs returns the process that runs a query in DuckDB.
func (b *bench) theirs(s suite, q query, events int) *exec.Cmd {
	return command(b.duckdb, "-jsonlines", "-c", b.script(s, s.duckdbTables, duckdbDiscard, q.duckdb, events))
}

// compare times a suite in both engines.
func (b *bench) compare(s suite, events int) {
	fmt.Println("| Query | streamsql | Memory | DuckDB | Memory | Speed |\n|---|--:|--:|--:|--:|--:|")
	queries := b.queriesIn(s)
	var speeds, memories []float64
	for _, q := range queries {
		var ours, theirs cost
		for range b.runs { // in turns, so that drift in the machine's speed meets both alike
			ours.keepBest(b.ours(s, q, events))
			theirs.keepBest(b.theirs(s, q, events))
		}
		speeds, memories = append(speeds, ours.speedOver(theirs)), append(memories, float64(ours.megabytes)/float64(theirs.megabytes))
		fmt.Printf("| %s | %v | %v | %.1fx |\n", q.name, ours, theirs, ours.speedOver(theirs))
	}
	if len(queries) > 0 {
		slowest, largest := slices.Index(speeds, slices.Min(speeds)), slices.Index(memories, slices.Max(memories))
		fmt.Printf("| geometric mean | | %.2f of DuckDB's | | | %.2fx |\n", geometricMean(memories), geometricMean(speeds))
		fmt.Printf("| worst | | %.2f (%s) | | | %.2fx (%s) |\n", memories[largest], queries[largest].name, speeds[slowest], queries[slowest].name)
	}
}

func geometricMean(ratios []float64) float64 {
	var logSum float64
	for _, r := range ratios {
		logSum += math.Log(r)
	}
	return math.Exp(logSum / float64(len(ratios)))
}

func read(path string) string { return string(must(os.ReadFile(path))) }
