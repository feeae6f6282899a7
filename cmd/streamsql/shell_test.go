package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (c *console) append(name, text string) {
	check(c.t, appendFile(filepath.Join(c.Dir, name), text))
}

func TestShellTyping(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("SELECT 40\r+ 2 AS n;\r", "streamsql> SELECT 40\n       ... + 2 AS n;\n┌────┐")
	sh.enter(up+"\r", "│ 42 │")
	sh.enter("SELECT 1\r+ 20 AS n;"+up+ctrlE+"00\r", "│ 120 │")
	sh.enter("SELECT 7 AS n;\x1bb\x1bb* 3 \r", "│ 21 │")
	sh.enter("SELECT nope;\r", "^^^^")
	sh.enter("SELECT 'unfinished\r"+ctrlC+"\x1b[99~\x00"+paste("SELECT '世' -- pasted;\r\t|| 'x\x1b' AS s;")+"\r", "│ 世x │")
	sh.press(paste("SELECT 1;\r"))
	sh.await(`Enter runs this; Ctrl-C drops it\z`)
	sh.press(ctrlC + ctrlR + "select 4")
	sh.await(`SELECT 40\n.*\n +search: select 4\z`)
	sh.enter("\r", "│ 42 │")
	sh.enter("SELECT 'a' || chr(27) || '[2J' AS s;\r", `│ a\x1b[2J │`)
	sh.enter(".mode csv\r", "")
	sh.enter("SELECT 'a' || chr(27) || '[2J' AS s;\r", "s\na\\x1b[2J")
	sh.press(".quit\r")
	sh.exits()
}

func TestShellCompletionAndHelp(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.append("visits-1.csv", "page,pages_seen\n/,314\n")
	sh.press("sel\t * FROM 'vis\t' WHERE pag")
	sh.await(`select \* FROM 'visits-1.csv' WHERE pag\n +page +STRING\n +pages_seen +BIGINT\z`)
	sh.press("\t\t > abs(")
	sh.await(`WHERE pages_seen > abs\(\n +ABS\(x NUMBER\)`)
	sh.enter("1);\r", "314 │")
	sh.enter("help\r", "START JOB")
	sh.enter(".help lower\r", "Example: SELECT ")
	sh.enter(".help tail\r", "SELECT * FROM tail('path'")
	sh.enter(".help batch-interval\r", "(default 250ms)")
	sh.enter(".help hop\r", "HOP(table, time_column, slide, size)")
	sh.enter(".help alert\r", "resolved-text")
	sh.enter(".help .timer\r", ".timer on|off  show")
	sh.enter(".help lowre\r", `"lower"`)
	sh.press("exit;\r")
	sh.exits()
}

func TestShellHintsNameNoFlags(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.resize(250, 60)
	sh.append("in.csv", "a\nx\n")
	sh.enter("FROM generate(rows => 5000);\r", "; .mode csv prints everything")
	sh.enter("SELECT a::INT FROM 'in.csv';\r", "SET 'on-error' = 'skip'; SET 'dead-letter' = 'FILE' keeps them.")
	sh.enter("COPY (SELECT count(*) FROM generate()) TO 'out.csv';\r", "with SET 'emit' = 'final'")
	sh.press(ctrlD)
	sh.exits()
}

func TestShellLiveView(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	for n := range 50 {
		sh.append("in.log", fmt.Sprintf("k%02d\n", n))
	}
	sh.press("SELECT count(*) AS c, line FROM tail('in.log', format => 'raw') GROUP BY line;\r")
	sh.await(`first \d+ of 50 rows · q stops`)
	sh.append("in.log", "k00\n")
	sh.await(`┤\n│ 2 │ k00 `)
	sh.press(" " + strings.Repeat(down, 18))
	sh.await(`▸ 1 │ k17 +│\n└.*\n\d–18 of 50 rows · PAUSED`)
	sh.append("in.log", "k99\n")
	sh.await(`of 50 rows · PAUSED.*\n.*read 52`)
	sh.press(" ")
	sh.await(`of 51 rows`)
	sh.resize(120, 40)
	sh.await(`\d–3\d of 51 rows`)
	sh.press(end)
	sh.await(`k99 +│\n└.*\nlast`)
	sh.press("q")
	sh.await(`k99 +│\n└.*\nlast \d+ of 51 rows\nbatch (?s:.*)` + atPrompt)
	sh.showsOnce("┌")
	if !slices.Contains(sh.styles, "\x1b[1;33m") {
		t.Errorf("no cell was marked; the styles were %q", sh.styles)
	}

	// The prompt has learnt of the resize too.
	long := strings.Repeat("x", 100)
	sh.press(long)
	sh.await(`\nstreamsql> ` + long + `\z`)
	sh.resize(130, 40)
	sh.press(long)
	sh.await(`\nstreamsql> x{119}\nx{81}\z`)
	sh.press(ctrlC + ctrlD)
	sh.exits()
}

func TestShellFitsASmallerScreenWithoutColour(t *testing.T) {
	t.Parallel()
	sh := startShell(t, "NO_COLOR=1")
	sh.press("SELECT n, repeat('世', 30) AS wide FROM generate(rate => 100000);\r")
	sh.await(`世 │\n└.*\nlast 1\d of`)
	sh.resize(40, 12)
	sh.await(`世… +│\n└─.*┘\nlast \d of`)
	sh.press(ctrlC)
	sh.await(atPrompt)
	sh.press(".mode bars\rSELECT n % 2 AS k, count(*) FROM generate(rate => 100) GROUP BY k;\r")
	sh.await(`\n0 +[1-9]\d █+.*\n1 `)
	sh.press(ctrlC)
	sh.await(atPrompt)
	sh.press(ctrlD)
	sh.exits()
	if colour := regexp.MustCompile(`\d\dm`); slices.ContainsFunc(sh.styles, colour.MatchString) {
		t.Errorf("the styles were %q", sh.styles)
	}
}

func TestShellSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.resize(160, 24)
	sh.append("a.jsonl", `{"ts": "2026-03-01 12:00:50"}`+"\n")
	sh.append("b.jsonl", `{"ts": "2026-03-01 12:00:20"}`+"\n")
	sh.enter("SET 'idle-timeout' = '0'; CREATE VIEW t AS FROM tail('*.jsonl', event_time => 'ts', delay => '5s');\r", "")
	for query, want := range map[string]string{
		"SELECT count(*) FROM TUMBLE(t, ts, INTERVAL '1' MINUTE) GROUP BY window_start":                                    "watermark 2026-03-01 12:00:15\nthe next window closes at watermark 12:01:00; held back by b.jsonl",
		"SELECT count(*) FROM SESSION(t, ts, INTERVAL '1' DAY) GROUP BY window_start":                                      "closes at watermark 2026-03-02 12:00:50;",
		"SELECT max(c) FROM (SELECT window_end e, count(*) c FROM TUMBLE(t, ts, INTERVAL '1' HOUR) GROUP BY 1) GROUP BY e": "closes at watermark 13:00:00;",
		"SELECT count(*) OVER (ORDER BY ts) FROM t":                                                                        "the next row is released at watermark 12:00:20;",
		"SELECT n FROM generate(rate => 100) WHERE n < 0":                                                                  "no row has got past Calc: n WHERE n < 0",
		"SELECT * FROM tail('a.jsonl', start => 'end')":                                                                    "waiting for the first row from ",
	} {
		sh.press(query + ";\r")
		sh.await(`q stops.*\n.*\n?.*` + regexp.QuoteMeta(want) + `.*\z`)
		sh.press("q")
		sh.await(atPrompt)
	}
	sh.press(ctrlD)
	sh.exits()
}

func TestShellJobs(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.append("in.log", "")
	sh.enter("CREATE VIEW src AS FROM tail('in.log', format => 'raw');\r", "")
	sh.enter("CREATE TABLE echo WITH ('connector' = 'print') AS FROM src;\r", "Job 1 (echo) runs")
	sh.enter("CREATE MATERIALIZED VIEW total AS SELECT sum(line::INT) FROM src;\r", "Job 2 (total) runs")
	sh.enter("COPY (FROM src) TO 'out.csv';\r", "Job 3")

	// What a job prints goes above what is being typed.
	sh.press("SHOW\rJOB")
	sh.await(`\.\.\. JOB`)
	sh.append("in.log", "oops\n")
	sh.await(`(?s)\+I\[oops\]\n.*streamsql> SHOW\n +\.\.\. JOB`)
	sh.showsOnce("streamsql> SHOW")
	sh.enter("S;\r", "│ running │")
	for !strings.Contains(sh.text(), "job 2 (total) failed") || !regexp.MustCompile(`Job 3: .* read 1`).MatchString(sh.text()) {
		sh.enter("SHOW JOBS;\r", "Job 1: batch")
	}
	sh.showsOnce("job 2 (total) failed")
	sh.enter("FROM total;\r", "total is no longer kept up to date: job 2 has failed.")
	sh.press(ctrlD)
	sh.exits()
	if written, err := os.ReadFile(filepath.Join(sh.Dir, "out.csv")); !strings.HasSuffix(string(written), "oops\n") {
		t.Errorf("the job left %q and the error %v", written, err)
	}
}

func TestShellEndsOnSignals(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		for keys, shown := range map[string]string{"SELECT 'not run';": `not run';\z`, "FROM generate(rate => 10);\r": "q stops"} {
			sh := startShell(t)
			sh.press(keys)
			sh.await(shown)
			check(t, sh.Process.Signal(signal))
			if sh.exits(); strings.Contains(sh.text(), "│ not run") {
				t.Errorf("%v ran what was typed", signal)
			}
		}
	}
}

func TestShellHistoryIsPrivateAndKept(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("CREATE TABLE t (a INT)\rWITH ('password' = 'hunter2');\r", "^")
	sh.press(ctrlD)
	sh.exits()
	info, err := os.Stat(filepath.Join(sh.Dir, ".streamsql_history"))
	if check(t, err); info.Mode().Perm() != 0o600 {
		t.Errorf("history has the mode %v", info.Mode())
	}
	sh = startShell(t, "HOME="+sh.Dir)
	sh.press(up)
	sh.await(regexp.QuoteMeta("CREATE TABLE t (a INT)\n       ... WITH ('password' = '*******');"))
	sh.press(ctrlC + ctrlD)
	sh.exits()
}

func TestScriptLiveViewTakesKeysBesideAPipe(t *testing.T) {
	t.Parallel()
	cmd := command(t, "--batch-interval", "10ms", "-e", "SELECT line, count(*) FROM stdin(format => 'raw') GROUP BY line")
	stdin, err := cmd.StdinPipe()
	check(t, err)
	c := startConsole(t, cmd, 80, 24)
	fmt.Fprintln(stdin, "a")
	c.await(`│ a +│ +1 │\n.*\n1 row · q stops`)
	c.press("\r\r ")
	c.await("PAUSED")
	c.press("q")
	c.exits()
	c.showsOnce("┌")
}

func TestMetLimitPrintsEveryRow(t *testing.T) {
	t.Parallel()
	c := startConsole(t, command(t, "--batch-interval", "10ms", "-e", "SELECT n FROM generate(rate => 1000) LIMIT 40"), 80, 12)
	c.exits()
	c.showsOnce("│  0 │")
	c.showsOnce("│ 39 │")
}
