package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

// startPipeline runs cat | streamsql -i on a terminal, in one process group as a user's shell would. What is written to feed goes through cat.
func startPipeline(t *testing.T, setup string, args ...string) (sh *console, feed *os.File) {
	fed, feed, err := os.Pipe()
	check(t, err)
	defer fed.Close()
	t.Cleanup(func() { feed.Close() })
	cmd := command(t, args...)
	cmd.Path, cmd.Args = st.Must(exec.LookPath("sh")), append([]string{"sh", "-c", `cat | streamsql -i --batch-interval 10ms -f setup.sql "$@"`, "sh"}, args...)
	cmd.Stdin, cmd.Env = fed, append(cmd.Env, "TMPDIR="+cmd.Dir)
	check(t, appendFile(filepath.Join(cmd.Dir, "setup.sql"), setup))
	sh = startConsole(t, cmd, 160, 40)
	sh.await(`SELECT \* FROM stdin;(?s:.*)` + atPrompt)
	return sh, feed
}

func feedLines(t *testing.T, feed io.Writer, line string, n int) {
	_, err := io.WriteString(feed, strings.Repeat(line+"\n", n))
	check(t, err)
}

func TestShellKeepsAPipeForEveryQuery(t *testing.T) {
	t.Parallel()
	sh, feed := startPipeline(t, "CREATE FUNCTION twice(x) AS 2 * x;")
	feedLines(t, feed, "level,n", 1)
	feedLines(t, feed, "info,1", 3)
	sh.press("SELECT level, twice(sum(n)) AS s FROM stdin GROUP BY level;\r")
	sh.await(`info +│ +6 │`)
	feedLines(t, feed, "warn,5", 1)
	sh.await(`warn +│ +10 │`)
	sh.press(ctrlC)
	sh.await(atPrompt)

	// Ctrl-C stops a statement that shows no live view too, and still spares the producer.
	sh.enter(".mode csv\r", "")
	sh.press("CREATE TABLE wait AS FROM tail('absent.log');\r")
	sh.readUpTo(editingEnds)
	for !strings.Contains(sh.text(), "Waiting for a first line") {
		check(t, sh.apply(st.Must(readCode(sh.output))))
	}
	sh.press(ctrlC)
	if sh.await(atPrompt); strings.Contains(sh.text(), "canceled") {
		t.Errorf("Ctrl-C is reported as an error:\n%s", sh.text())
	}
	sh.enter(".mode table\r", "")

	// With no query to read it, the pipe goes to a file that has no name.
	feedLines(t, feed, "debug,1", 1_500_000)
	sh.press("SELECT count(*) AS a, (SELECT max(n) FROM stdin) AS b FROM stdin;\r")
	sh.await(`│ 1500004 │ +5 │`)
	sh.press("q")
	sh.await(atPrompt)
	if files := st.Must(filepath.Glob(filepath.Join(sh.Dir, "streamsql-*"))); files != nil {
		t.Errorf("the pipe is in %q", files)
	}

	// Once it has closed, it is as a file.
	check(t, feed.Close())
	sh.enter("SELECT count(*) AS waited FROM stdin;\r", "1500004")
	sh.enter("COPY (SELECT level, count(*) AS n FROM stdin GROUP BY level ORDER BY n DESC) TO 'out.csv'; FROM 'out.csv' LIMIT 1;\r", "│ debug │ 1500000 │")
	sh.press(ctrlD)
	sh.exits()
}

func TestShellSaysWhatItCouldNotKeepOfAPipe(t *testing.T) {
	t.Parallel()
	sh, feed := startPipeline(t, "SELECT nope;", "--pipe-limit", "1MiB")
	sh.showsOnce("^^^^")
	feedLines(t, feed, "level,n", 1)
	feedLines(t, feed, "debug,1", 2_000_000)
	feedLines(t, feed, "error,2", 1)
	check(t, feed.Close())
	sh.enter("SELECT max(level), count(DISTINCT level) FROM stdin;\r", "stdin has outgrown --pipe-limit, so this query lacks")
	sh.enter("SET emit = 'final'; SELECT max(level) AS a, count(DISTINCT level) AS b FROM stdin;\r", "│ error │ 2 │")
	sh.press(ctrlD)
	sh.exits()
}

func TestCheckpointedJobReadsAKeptPipeOnce(t *testing.T) {
	t.Parallel()
	sh, feed := startPipeline(t, "", "--checkpoint", "state")
	feedLines(t, feed, `{"k": "a"}`, 3)
	const create = "CREATE OR REPLACE ALERT seen AS SELECT k, count(*) AS n FROM stdin GROUP BY k HAVING "
	sh.press(create + "n = 3;\r")
	sh.await(`firing] seen: k=a, n=3`)
	sh.press(create + "n = 5;\r")
	sh.await(`resolved] Resolved: seen: k=a, n=3`)
	feedLines(t, feed, `{"k": "a"}`, 2)
	sh.await(`firing] seen: k=a, n=5`)
	check(t, feed.Close())
	sh.press(ctrlD)
	sh.exits()
}

func TestAlertsTakeAKeptPipeAsABacklog(t *testing.T) {
	t.Parallel()
	sh, feed := startPipeline(t, "", "--workspace", "w", "--batch-rows", "20000")
	feedLines(t, feed, `{"k": "a", "v": 1}`, 1_000_000) // more than a job takes in at once
	sh.press("CREATE ALERT few AS SELECT count(*) AS n FROM stdin HAVING n < 900000;\r")
	sh.await(`Job 1 .*(?s:.*)` + atPrompt)
	const view = "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, %s AS n FROM stdin GROUP BY k;\r"
	sh.press(fmt.Sprintf(view, "count(*)") + "CREATE ALERT few_in_view AS FROM totals WHERE n < 900000; CREATE ALERT many AS FROM totals WHERE n >= 1000000;\r")
	sh.await(`firing] many: k=a, n=1000000`)

	// The view is computed from the pipe's start again, and the alert on it sees no dip, whether or not the view keeps its columns.
	sh.press(fmt.Sprintf(view, "count(v) + 1") + "CREATE ALERT more AS FROM totals WHERE n > 1000000;\r")
	sh.await(`firing] more: k=a, n=1000001`)
	sh.press(fmt.Sprintf(view, "sum(v) * 2") + "CREATE ALERT twice AS FROM totals WHERE n >= 2000000;\r")
	sh.await(`firing] twice: k=a, n=2000000`)
	check(t, feed.Close())
	sh.press(ctrlD)
	if sh.exits(); strings.Contains(sh.text(), "[few") || strings.Contains(sh.text(), "resolved]") {
		t.Errorf("an alert went by a part of the pipe:\n%s", sh.text())
	}
}

func TestPipedDataGetsAHintBeforeItsEnd(t *testing.T) {
	t.Parallel()
	p := start(t)
	fmt.Fprintln(p.stdin, `{"level": "info"}`)
	if err := p.Wait(); err == nil || !strings.Contains(p.stderr.String(), "| streamsql -i") {
		t.Errorf("exit: %v; standard error: %s", err, &p.stderr)
	}
}
