package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// inWorkspace returns what some statements print in a folder's workspace, once its jobs have read what is there. They must warn of nothing.
func inWorkspace(t *testing.T, dir, sql string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, "--workspace", filepath.Join(dir, "w"), "--once", "--format", "csv", "-e", sql)
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "Warning") || strings.Contains(stderr.String(), "rebuilds") {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return string(printed)
}

// changelog is a query of the rows that a folder of changes adds up to.
func changelog(dir, columns string) string {
	return fmt.Sprintf("FROM file('%s/*', format => 'debezium-json', columns => '%s')", dir, columns)
}

const layeredViews = `
	CREATE VIEW src AS FROM tail('in.csv', columns => 'k INT, pad STRING');
	CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) AS n, max(pad) AS pad FROM src GROUP BY k;
	CREATE MATERIALIZED VIEW halves AS SELECT k % 2 AS k, sum(n) AS n, max(pad) AS pad FROM counts GROUP BY 1;
	CREATE TABLE sums (k INT, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'sums', 'format' = 'debezium-json');
	INSERT INTO sums SELECT k, n FROM halves;
	CREATE TABLE copied AS SELECT k, pad FROM src;
	CREATE TABLE again (k INT);
	INSERT INTO again SELECT k FROM copied;
	CREATE MATERIALIZED VIEW padded AS SELECT k, n, repeat(pad, 5) AS pad FROM counts;`

// The rows are long, so that journals are compacted between the kills.
func TestKillsLoseAndRepeatNothingInAWorkspace(t *testing.T) {
	t.Parallel()
	t.Run("in memory", func(t *testing.T) { killWorkspace(t, layeredViews) })
	t.Run("on disk", func(t *testing.T) { killWorkspace(t, "SET 'state-memory' = '1kB';"+layeredViews) })
}

func killWorkspace(t *testing.T, script string) {
	t.Parallel()
	dir, dice, rows := t.TempDir(), rand.New(rand.NewPCG(1, 0)), 0
	add := func() {
		pad := strings.Repeat("x", 4000)
		check(t, appendFile(filepath.Join(dir, "in.csv"), fmt.Sprintf("%d,%s\n%d,%s\n", rows%10, pad, rows%10+1, pad)))
		rows += 2
	}
	add()
	for range *shopKills {
		cmd := command(t, "--workspace", "w", "--batch-interval", "2ms", "--checkpoint-interval", "50ms", "-e", script)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		check(t, cmd.Start())
		for range dice.IntN(150) { // the pauses only spread the kills, and nothing waits on them
			add()
			time.Sleep(2 * time.Millisecond)
		}
		_ = cmd.Process.Kill() // standard error tells if it had ended
		if _ = cmd.Wait(); strings.Contains(stderr.String(), "Warning") || cmd.ProcessState.Exited() {
			t.Fatal(&stderr)
		}
	}
	last := command(t, "--workspace", "w", "--once", "-e", script)
	last.Dir = dir
	check(t, last.Run())
	got := inWorkspace(t, dir, "SELECT count(*) AS n FROM again; SELECT sum(n) AS n FROM padded; "+changelog(filepath.Join(dir, "sums"), "k INT, n BIGINT")+" ORDER BY k")
	if want := fmt.Sprintf("n\n%d\nn\n%[1]d\nk,n\n0,%d\n1,%[2]d\n", rows, rows/2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// testdata/workspaces has a project for each version of the format, as kill -9 left it.
func TestStoredWorkspacesOpen(t *testing.T) {
	projects, _ := filepath.Glob("../../testdata/workspaces/v*")
	if len(projects) == 0 {
		t.Fatal("there are none")
	}
	for _, project := range projects {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS(project)))
		t.Setenv("SKIPPED", "/health")
		check(t, appendFile(filepath.Join(dir, "in.jsonl"), `{"path":"/b","status":500}`+"\n"+`{"path":"/health","status":200}`+"\n"))
		setup, err := os.ReadFile(filepath.Join(dir, "setup.sql"))
		check(t, err)
		const fired = `{"status":"firing","alert":"failing","text":"/b fails","row":{"path":"/b","errors":1}}` + "\n"
		if got := inWorkspace(t, dir, string(setup)); got != fired {
			t.Errorf("%s: the alert said %q", project, got)
		}
		got := inWorkspace(t, dir, "FROM teams ORDER BY team; FROM former; FROM halved; FROM firsts ORDER BY path; SELECT count(*) AS n FROM paths; "+
			changelog(filepath.Join(dir, "out"), "team STRING, n BIGINT")+" ORDER BY team")
		const teams = "team,n\ngreen,2\nred,2\n"
		if want := teams + "path,team\n/z,grey\n" + "half\n3\n" + "path,status\n/a,500\n/b,200\n" + "n\n4\n" + teams; got != want {
			t.Errorf("%s:\n got %q\nwant %q", project, got, want)
		}
	}
}
