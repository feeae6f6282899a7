package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine/disk/disktest"
	"github.com/streamsql/streamsql/parser/ast"
)

func TestFinalResultIsWrittenOnceThroughACrash(t *testing.T) {
	script := &ast.Source{Text: "COPY (SELECT n % 3 AS k, sum(n) AS s FROM generate(rows => 10) GROUP BY k ORDER BY s DESC) TO 'out.csv'"}
	const want = "k,s\n0,18\n2,15\n1,12\n"
	for n, struck := 1, true; struck; n++ {
		s, d := newShop(t), disktest.New(uint64(n))
		run := func() error {
			return s.run(d, io.Discard, script, "batch-rows=3", "checkpoint=state", "checkpoint-interval=1ms")
		}
		d.Arm(disktest.Halt, n)
		_ = run() // whether it gets as far as the fault or not
		struck = d.Struck()
		check(t, d.Crash())
		path := filepath.Join(s.dir, "out.csv")
		if got, err := os.ReadFile(path); err == nil && string(got) != want {
			t.Fatalf("a crash at operation %d left %q", n, got)
		}
		check(t, run())
		if got, err := os.ReadFile(path); string(got) != want {
			t.Fatalf("after a crash at operation %d: got %q, %v", n, got, err)
		}
	}
}

// A checkpoint takes another sort, which can be saved. The rows here fill several of the faster sort's runs.
func TestSortedCopyIsTheSameUnderACheckpoint(t *testing.T) {
	const rows = 30_000
	const input = `SELECT n, n * 7919 %% 1009 - 500 AS k, NULLIF(repeat('ab', CAST(n * 31 %% 40 AS INT)), 'ab') AS s, CAST(n %% 97 - 40 AS DECIMAL(20, 2)) AS d,
		CAST(n %% 13 AS DOUBLE) / 4 AS f, ARRAY[n %% 3, NULLIF(n %% 5, 0)] AS a, n %% 2 = 0 AS b FROM generate(rows => %d)`
	for _, query := range []string{
		"SELECT * FROM t ORDER BY k",
		"SELECT * FROM t ORDER BY n DESC",
		"SELECT * FROM t ORDER BY s DESC NULLS FIRST, d, b DESC",
		"SELECT s, a FROM t ORDER BY a DESC, f DESC, k + 1, a",
		"SELECT b, repeat('x', 99) AS same FROM t ORDER BY b",
	} {
		script := &ast.Source{Text: fmt.Sprintf("COPY (WITH t AS ("+input+") %s) TO 'out.jsonl'", rows, query)}
		written := func(settings ...string) string {
			s := newShop(t)
			check(t, s.run(disktest.New(1), io.Discard, script, append(settings, "batch-rows=7000", "parallelism=3")...))
			text, err := os.ReadFile(filepath.Join(s.dir, "out.jsonl"))
			check(t, err)
			return string(text)
		}
		if got, want := written(), written("checkpoint=state"); got != want || strings.Count(got, "\n") != rows {
			t.Errorf("%s: the files differ, or lack rows", query)
		}
	}
}
