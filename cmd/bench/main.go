//go:build unix

// Bench times streamsql beside DuckDB on generated files, and prints a Markdown table.
// Run it from the repository's root, with duckdb on the PATH:
//
//	go build ./cmd/streamsql && go run ./cmd/bench
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func main() {
	streamsql := flag.String("streamsql", "./streamsql", "the binary to time")
	duckdb := flag.String("duckdb", "duckdb", "DuckDB's command-line client")
	queries := flag.String("queries", "testdata/bench/queries.sql", "the file of queries")
	only := flag.String("only", ".*", "a regular expression for the names of the queries to run")
	events := flag.Int("events", 5_000_000, "auction events and log lines to generate")
	seed := flag.Uint64("seed", 1, "the seed of the input")
	runs := flag.Int("runs", 3, "how often to run each query; the fastest run counts")
	flag.Parse()
	log.SetFlags(0)

	chosen, err := regexp.Compile("^(" + *only + ")$")
	check(err)
	data := dataset(*events, *seed)
	tables := strings.ReplaceAll(read("testdata/bench/tables.sql"), "${DATA}", data)
	views := strings.ReplaceAll(read("testdata/bench/tables.duckdb.sql"), "${DATA}", data)

	fmt.Println("| Query | streamsql | Memory | DuckDB | Memory | Speed |\n|---|--:|--:|--:|--:|--:|")
	var logSum, count float64
	for _, q := range parseQueries(read(*queries)) {
		if !chosen.MatchString(q.name) {
			continue
		}
		var ours, theirs cost
		for range *runs { // in turns, so that drift in the machine's speed meets both alike
			ours.keepBest(*streamsql, "-e", tables+"CREATE TABLE sink WITH ('connector' = 'blackhole') AS "+q.sql)
			theirs.keepBest(*duckdb, "-c", views+"EXPLAIN ANALYZE "+q.duckdb)
		}
		speed := theirs.time.Seconds() / ours.time.Seconds()
		fmt.Printf("| %s | %v | %v | %.1fx |\n", q.name, ours, theirs, speed)
		logSum, count = logSum+math.Log(speed), count+1
	}
	fmt.Printf("| geometric mean | | | | | %.2fx |\n", math.Exp(logSum/count))
}

type query struct{ name, sql, duckdb string }

func parseQueries(text string) (queries []query) {
	for _, section := range strings.Split(text, "\n-- name: ")[1:] {
		var q query
		var differs bool
		q.name, section, _ = strings.Cut(section, "\n")
		if q.sql, q.duckdb, differs = strings.Cut(section, "-- duckdb:\n"); !differs {
			q.duckdb = q.sql
		}
		queries = append(queries, q)
	}
	return queries
}

// cost is that of a whole process.
type cost struct {
	time      time.Duration
	megabytes int64
}

func (c cost) String() string { return fmt.Sprintf("%.2f s | %d MB", c.time.Seconds(), c.megabytes) }

func (c *cost) keepBest(program string, args ...string) {
	command := exec.Command(program, args...)
	command.Stderr = os.Stderr
	began := time.Now()
	check(command.Run())
	if took := time.Since(began); c.time == 0 || took < c.time {
		peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
		if runtime.GOOS == "darwin" { // which counts bytes, not kilobytes
			peak >>= 10
		}
		*c = cost{took, peak}
	}
}

func read(path string) string {
	content, err := os.ReadFile(path)
	check(err)
	return string(content)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
