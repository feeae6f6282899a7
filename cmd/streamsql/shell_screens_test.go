package main

import (
	"fmt"
	"strings"
	"testing"
)

const esc, pageDown = "\x1b", "\x1b[6~"

// requests appends so many lines of an access log for a minute past noon.
func (c *console) requests(minute int, path string, status, n int) {
	c.append("access.log", strings.Repeat(fmt.Sprintf(`10.0.0.1 - - [01/Mar/2026:12:%02d:00 +0000] "GET %s HTTP/1.1" %d 5 "-" "curl"`+"\n", minute, path, status), n))
}

func (c *console) stopsAndLeaves() {
	c.t.Helper()
	c.press("q")
	c.await(atPrompt)
	c.press(`\q` + "\r")
	c.exits()
}

func TestShellChartShowsAnOutageAndASpike(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	for _, minute := range []int{0, 1, 2, 18, 19, 20} {
		for status := 201; status <= 207; status++ {
			sh.requests(minute, "/", status, 208-status)
		}
	}
	sh.press(".mode line\rSELECT status, date_trunc('minute', ts) AS t, count(*) FROM tail('access.log') GROUP BY ALL;\r")
	sh.await(`. 201: 7 .* 206: 2\s+\+1 smaller not drawn\n7 ┤\S{8} {61}\S{8}\n(?s:.*)12:00 +12:10 +12:15 +12:20\n`)
	sh.requests(20, "/", 207, 99)
	sh.await(`205: 3  . 207: 100\s+\+1 smaller not drawn\n100 ┤`)
	sh.press("cc")
	sh.await(`207  2026-03-01 12:20:00.000 +100 █`)
	sh.stopsAndLeaves()
}

func TestShellChartOfManyRowsDrawsTheNewest(t *testing.T) {
	t.Parallel()
	for order, extent := range map[string]string{"ASC": "last", "DESC": "first"} {
		sh := startShell(t)
		sh.append("steps.csv", "step\n12000\n")
		sh.press(".mode line\rSELECT n, count(*) FROM tail('steps.csv'), generate(rows => 12000) WHERE n < step GROUP BY n ORDER BY n " + order + ";\r")
		sh.await(`\n +2000 .* 11999\n` + extent + ` 10,000 of 12,000 rows`)
		sh.stopsAndLeaves()
	}
}

func TestShellTableFollowsItsNewestRows(t *testing.T) {
	t.Parallel()
	for _, minute := range []string{"date_trunc('minute', ts)", "strftime(ts, '%H:%M')"} {
		sh := startShell(t)
		for n := range 40 {
			sh.requests(n, "/", 200, 3)
		}
		sh.press("SELECT " + minute + " AS t, count(*) / 7e0 AS share, 3e-4 AS small, {'id': 1} AS r FROM tail('access.log') GROUP BY t;\r")
		sh.await(`12:39\S* │ 0\.428571 │ 0\.0003 │ \{id: 1\} │\n└.*\nlast \d+ of 40 rows`)
		sh.requests(40, "/", 200, 70)
		sh.await(`12:39\S* │  0\.428571 │.*\n.*12:40\S* │ 10\.0      │.*\n└.*\nlast \d+ of 41 rows`)
		sh.stopsAndLeaves()
	}
}

func TestShellFindsAStackTraceAndShowsItWhole(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	trace := `Panic: C:\\new \u001b]0;title\u0007 ` + strings.Repeat("wide ", 20)
	for frame := range 30 {
		trace += fmt.Sprintf(`\n\tat frame%d(Main.java)`, frame)
	}
	sh.append("app.jsonl", `{"ms": 0.12345678901234, "message": "`+trace+`"}`+"\n"+strings.Repeat(`{"ms": 1.5, "message": "fine"}`+"\n", 100))
	sh.press("FROM tail('app.jsonl');\r")
	sh.await(`last \d+ of 101 rows`)
	sh.press("/q" + "\x7f" + paste("FRAME2") + "\r")
	sh.await(`▸ 0\.123457 │ Panic: .*…`)
	sh.press("\r")
	sh.await(`── record 1 ──\nms +│ 0\.12345678901234\nmessage │ Panic: C:\\new \\x1b\]0;title\\x07 wide.*\n +┆ wide.*\n +│     at frame0\(Main\.java\)\n(?s:.*)lines 1–21 of 33`)
	sh.press(pageDown)
	sh.await(`at frame29\(Main\.java\)\nlines 13–33 of 33`)
	sh.press("/frame1(\r")
	sh.await(`── record 1 ──\n +│     at frame1\(`)
	sh.press(esc)
	sh.await(`first \d+ of 101 rows`)
	sh.press("/absent\r")
	sh.await(`no match for absent\z`)
	sh.stopsAndLeaves()
}

func TestShellTakesTheCommandsOfDuckDBAndPsql(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("CREATE TABLE people (name STRING); CREATE VIEW names AS FROM people;\r", "")
	sh.enter(".tables\r", "│ people │ table │ name    │")
	sh.enter(".schema nam%\r", "\nCREATE VIEW names AS FROM people;\nstreamsql>")
	sh.enter(`\dt`+"\r", "┤\n│ people │ table │\n└")
	sh.enter(`\d peo`+"\t\r", "│ name │ STRING │")
	sh.enter(`\x`+"\r", "Expanded display is on.")
	sh.enter("SELECT 1 AS a, 'x' || chr(10) || 'y' AS bc;\r", "── record 1 ──\na  │ 1\nbc │ x\n   │ y\n")
	sh.press("SELECT n, 'live' AS how FROM generate(rate => 100);\r")
	sh.await(`── record \d\d ──\nn   │ \d+\nhow │ live\nlast \d of`)
	sh.stopsAndLeaves()
}

func TestShellWatchesSeveralViews(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.requests(0, "/a", 200, 1)
	sh.requests(1, "/b", 500, 2)
	sh.enter("CREATE VIEW logs AS FROM tail('access.log');\r", "")
	sh.enter("CREATE MATERIALIZED VIEW top AS SELECT path, count(*) AS n FROM logs GROUP BY path ORDER BY n DESC LIMIT 5;\r", "Job 1")
	sh.enter("CREATE MATERIALIZED VIEW rate AS SELECT ts, status, count(*) AS n FROM logs GROUP BY ALL;\r", "Job 2")
	sh.enter(".watch top nope\r", `there is no table "nope"`)
	sh.enter(".watch top:pie\r", "end it with :table, :bars")
	sh.enter(".watch 'DROP VIEW logs'\r", "is neither")

	sh.press(`.watch top rate:line "SELECT count(*) AS n, status FROM logs GROUP BY status":bars` + "\r")
	sh.await(`▸ top ─+ 2 rows ─\n path  n\n /b    2\n /a    1\n\n─ rate ─.*\n. 200: 1  . 500: 2\n(?s:.*)─ SELECT count.*\nstatus  n\n   200  1 █+.?\n   500  2 █+\n`)
	sh.requests(2, "/a", 200, 4)
	sh.await(`/a    5\n /b    2\n(?s:.*)200: 4(?s:.*)200  5 █`)
	sh.resize(200, 50)
	sh.await(`▸ top ─+ 2 rows ─   ─ rate ─`)
	sh.press("\tcz")
	sh.await(`▸ rate ─+\n┌(?s:.*)12:02:00.000 │    200 │ 4 │\n└.*\n3 rows · q stops · z shows all`)
	sh.press("\r")
	sh.await(`── record 3 ──\nts +│ 2026-03-01 12:02:00.000\n`)
	sh.press("qzq")
	sh.await(`▸ top|─ top ─(?s:.*)` + atPrompt)
	sh.showsOnce("─ top ─")

	// A query that fails leaves the others running.
	sh.enter("SET 'on-error' = 'fail';\r", "")
	sh.press(`.watch top "SELECT 1 DIV (status - 404) FROM logs"` + "\r")
	sh.await(`─ SELECT 1 DIV.* 7 rows ─`)
	sh.requests(3, "/c", 404, 1)
	sh.await(`FAILED ─`)
	sh.requests(3, "/d", 200, 9)
	sh.await(`/d +9\n`)
	sh.stopsAndLeaves()
}
