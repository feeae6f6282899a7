//go:build unix

// Bench checks streamsql's answers against DuckDB's on generated files, times both, and prints Markdown tables.
// Run it from the repository's root, with duckdb on the PATH:
//
//	go run ./cmd/bench                  # everything
//	go run ./cmd/bench startup latency  # some sections
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// bench holds what all sections share.
type bench struct {
	streamsql, duckdb string
	events, runs      int
	seed              uint64
	only              *regexp.Regexp
	scratch           string // a folder that is removed at the end
}

type section struct {
	name, title string
	run         func(*bench)
}

var sections = []section{
	{"answers", "Answers", func(b *bench) { b.checkAnswers(streamingSuite, shapeSuite, outputSuite, finiteSuite, liveSuite) }},
	{"queries", "Streaming queries", func(b *bench) { b.compare(streamingSuite, b.events) }},
	{"shapes", "Other shapes", func(b *bench) { b.compare(shapeSuite, b.events*2/5) }},
	{"parquet", "Parquet, answered once", func(b *bench) { b.compare(finiteSuite, b.events) }},
	{"live", "Parquet, live", func(b *bench) { b.compare(liveSuite, b.events) }},
	{"outputs", "Writing a million rows", func(b *bench) { b.compare(outputSuite, 1_000_000) }},
	{"scaling", "Workers and pipes", (*bench).scaling},
	{"checkpoints", "Checkpoints", (*bench).checkpoints},
	{"spill", "State larger than memory", (*bench).spill},
	{"startup", "Start-up", (*bench).startup},
	{"latency", "Latency", (*bench).latency},
	{"idle", "Idle queries", (*bench).idle},
}

func main() {
	var b bench
	flag.StringVar(&b.streamsql, "streamsql", "", "the binary to time; unset, one is built")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "DuckDB's command-line client")
	flag.IntVar(&b.events, "events", 5_000_000, "auction events and log lines to generate; shapes take two fifths, and the Parquet tables have 3 orders for every 10")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the input")
	flag.IntVar(&b.runs, "runs", 3, "how often to run each query; the fastest run counts")
	queries := flag.String("queries", "", "a file of queries to run in place of the sections")
	only := flag.String("only", ".*", "a regular expression for the names of the queries to run")
	flag.Parse()
	log.SetFlags(0)

	chosen := choose(flag.Args())
	if *queries != "" {
		chosen = []section{
			{title: "Answers", run: func(b *bench) { b.checkAnswers(textSuite(*queries)) }},
			{title: *queries, run: func(b *bench) { b.compare(textSuite(*queries), b.events) }},
		}
	}
	b.only = must(regexp.Compile("^(" + *only + ")$"))
	b.scratch = must(os.MkdirTemp("", "streamsql-bench-"))
	defer os.RemoveAll(b.scratch)
	b.findPrograms()
	for _, s := range chosen {
		fmt.Printf("\n## %s\n\n", s.title)
		s.run(&b)
	}
}

// choose returns the named sections, or all.
func choose(names []string) (chosen []section) {
	if len(names) == 0 {
		return sections
	}
	var known []string
	for _, s := range sections {
		known = append(known, s.name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			log.Fatalf("there is no section %q; choose from %s, after any flags", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, sections[i])
	}
	return chosen
}

func (b *bench) findPrograms() {
	if _, err := exec.LookPath(b.duckdb); err != nil {
		log.Fatalf("%v; install DuckDB's command-line client, or give its path with -duckdb", err)
	}
	if b.streamsql == "" {
		b.streamsql = filepath.Join(b.scratch, "streamsql")
		build := command("go", "build", "-o", b.streamsql, "./cmd/streamsql")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		check(build.Run())
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
