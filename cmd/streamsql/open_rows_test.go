package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// event is a line of JSON, some seconds after noon.
func event(second int, key string, n int) string {
	return fmt.Sprintf(`{"ts": "2026-03-01 12:%02d:%02d", "k": %q, "n": %d}`+"\n", second/60, second%60, key, n)
}

const followedEvents = "CREATE VIEW t AS FROM tail('*.jsonl', event_time => 'ts', delay => '5s');"

// watchEvents shows a query over the view t, whose file starts with some events.
func watchEvents(t *testing.T, events, query string, args ...string) *console {
	cmd := command(t, append(args, "--batch-interval", "10ms", "-e", followedEvents+query)...)
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	check(t, os.WriteFile(filepath.Join(cmd.Dir, "a.jsonl"), []byte(events), 0o600))
	return startConsole(t, cmd, 100, 40)
}

func TestOpenWindowsUpdateUntilTheyClose(t *testing.T) {
	t.Parallel()
	c := watchEvents(t, event(10, "a", 0), `SELECT minute(window_start) AS m, count(*) AS c, 6 % sum(n) AS q
		FROM TUMBLE(t, ts, INTERVAL '1' MINUTE) GROUP BY window_start`)
	c.await(`0 rows · q stops.*\n.*read 1 `) // the window divides by zero so far
	c.append("a.jsonl", event(20, "a", 4))
	c.await(`│ 0 │ 2 │ 2 │ open\n└.*\n1 row · 1 open · q stops.*\n.*read 2 · emitted 0`)
	c.append("a.jsonl", event(30, "a", 1)+event(70, "a", 7))
	c.await(`┤\n│ 0 │ 3 │ 1 │\n│ 1 │ 1 │ 6 │ open\n└.*\n2 rows · 1 open`)
	c.press("q")
	c.exits()
	c.showsOnce("│ 1 │ 1 │ 6 │ open")
	c.showsOnce("2 rows · 1 open, and not final")
	if !slices.Contains(c.styles, "\x1b[2m") || strings.Contains(c.text(), "kipped") {
		t.Errorf("the styles were %q, on:\n%s", c.styles, c.text())
	}
}

// The closed rows and the open ones are together what the query gives if its input ends.
func TestOpenRowsAreThoseThatTheEndWouldAdd(t *testing.T) {
	t.Parallel()
	const (
		tumble    = "TUMBLE(t, ts, INTERVAL '1' MINUTE)"
		perMinute = "(SELECT window_start, window_end, window_time, k, sum(n) AS s FROM " + tumble + " GROUP BY ALL)"
	)
	steps := []string{event(10, "a", 1) + event(12, "b", 7), event(50, "b", 3) + event(48, "a", 4), event(70, "a", 5) + event(72, "b", 2) + event(74, "a", 5)}
	for name, query := range map[string]string{
		"values":        "SELECT k, median(n), count(DISTINCT n), listagg(n::STRING, '-' ORDER BY ts) FROM " + tumble + " GROUP BY window_end, k",
		"hop":           "SELECT window_end, sum(n) FROM HOP(t, ts, INTERVAL '30' SECOND, INTERVAL '90' SECOND) GROUP BY window_end",
		"cumulate":      "SELECT window_end, sum(n) FROM CUMULATE(t, ts, INTERVAL '1' MINUTE, INTERVAL '3' MINUTE) GROUP BY window_end",
		"sessions":      "SELECT k, window_start, sum(n) FROM SESSION(t PARTITION BY k, ts, INTERVAL '30' SECOND) GROUP BY k, window_start, window_end",
		"its rows":      "SELECT n, window_end FROM SESSION(t, ts, INTERVAL '30' SECOND)",
		"top rows":      "SELECT k, n FROM " + tumble + " QUALIFY row_number() OVER (PARTITION BY window_start, window_end ORDER BY n DESC, ts) <= 2",
		"top sums":      "SELECT k, s FROM " + perMinute + " QUALIFY row_number() OVER (PARTITION BY window_start, window_end ORDER BY s DESC) = 1",
		"cascade":       "SELECT k, max(s) FROM TUMBLE((SELECT window_time AS at, k, s FROM " + perMinute + "), at, INTERVAL '1' HOUR) GROUP BY window_end, k",
		"lag":           "SELECT k, s - lag(s, 1, 0) OVER (PARTITION BY k ORDER BY window_time) FROM " + perMinute,
		"limit":         "SELECT k, s FROM " + perMinute + " ORDER BY window_end, k LIMIT 3",
		"union":         "SELECT k, s FROM " + perMinute + " UNION ALL SELECT k, -s FROM " + perMinute + " WHERE s > 2",
		"lateness":      "SET 'allowed-lateness' = '1h'; SELECT k, s FROM " + perMinute,
		"a table":       "SELECT name, s FROM " + perMinute + " JOIN (VALUES ('a', 'Ann'), ('b', 'Bob')) v (k, name) USING (k)",
		"an outer join": "SELECT coalesce(name, k), s FROM " + perMinute + " LEFT JOIN (VALUES ('a', 'Ann')) v (k, name) USING (k)",
		"itself":        "SELECT x.k, x.s, y.s FROM " + perMinute + " x JOIN " + perMinute + " y ON x.window_end = y.window_end AND x.k <> y.k",
		"sorted":        "SELECT k, s FROM " + perMinute + " ORDER BY s DESC",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := watchEvents(t, steps[0], query)
			for i, step := range steps {
				if i > 0 {
					c.append("a.jsonl", step)
				}
				whole := command(t, "--format", "csv", "-e", strings.Replace(followedEvents, "tail(", "file(", 1)+query)
				whole.Dir = c.Dir
				csv, err := whole.Output()
				check(t, err)
				c.awaitRows(strings.Split(strings.TrimSpace(string(csv)), "\n")[1:], name == "sorted")
			}
			c.press("q")
			c.exits()
			c.showsOnce("open, and not final")
		})
	}
}

// awaitRows waits for a table that has some rows, given as CSV.
func (c *console) awaitRows(want []string, inOrder bool) {
	c.t.Helper()
	row, bar := regexp.MustCompile(`(?m)^│ +(.*?) +[│┆]( open)?$`), regexp.MustCompile(` +│ +`)
	for c.readUpTo(frameEnds) {
		var got []string
		for _, match := range row.FindAllStringSubmatch(c.text(), -1) {
			got = append(got, bar.ReplaceAllString(match[1], ","))
		}
		if got = got[min(1, len(got)):]; !inOrder {
			slices.Sort(got)
			slices.Sort(want)
		}
		if slices.Equal(got, want) {
			return
		}
	}
	c.t.Fatalf("the rows never were %q:\n%s", want, c.text())
}

func TestManyOpenRowsLeaveRoomForClosedOnes(t *testing.T) {
	t.Parallel()
	c := watchEvents(t, event(10, "a", 1)+event(190, "a", 1),
		"SELECT window_end, sum(n) FROM CUMULATE(t, ts, INTERVAL '1' MINUTE, INTERVAL '1' DAY) GROUP BY window_end")
	c.await(`12:03:00.* +│ +1 │\n│ .*12:04:00.* +│ +2 │ open(?s:.*)first \d+ of 720 rows · 717 open`)
	c.press(down + down)
	c.await(`\n2–\d+ of 720 rows`)
	c.press("q")
	c.exits()

	c = watchEvents(t, event(10, "a", 1)+event(10, "b", 1), "SELECT sum(n) FROM HOP(t, ts, INTERVAL '1' SECOND, INTERVAL '1' DAY) GROUP BY window_end, k")
	c.await("too much is open to show")
	c.press("q")
	c.exits()
}

func TestChartsShowOpenWindows(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]string{"bars": `0 +4 █+\n1 +2 ░+\n2 rows · 1 open`, "line": `● s 2\n(?s:.*)2 rows · 1 open`} {
		c := watchEvents(t, event(10, "a", 4)+event(70, "a", 2),
			"SELECT minute(window_start) AS m, sum(n) AS s FROM TUMBLE(t, ts, INTERVAL '1' MINUTE) GROUP BY window_start", "--format", format)
		c.await(want)
		c.press("q")
		c.exits()
	}
}
