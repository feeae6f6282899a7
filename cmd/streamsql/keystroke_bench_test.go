package main

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// keystroke is a key, and a pattern that the screen matches only once it has been answered.
type keystroke struct{ key, answer string }

// BenchmarkKeystroke measures the time from a key to the frame that answers it, on a pseudo-terminal, while a query
// reads a million rows a second. It fails if one key in a hundred takes over 50 ms. Run it with -benchtime 35x, for 210 keys.
func BenchmarkKeystroke(b *testing.B) {
	const input, slowest = "generate(rate => 1000000)", 50 * time.Millisecond
	const ungrouped = "SELECT n, n / 7e0 AS x, 'user ' || (n % 1000) AS name FROM " + input
	const overTime = "SELECT n DIV 10000 AS step, n % 8 AS k, count(*) FROM " + input + " GROUP BY ALL"
	grouped := func(groups string) string {
		return "SELECT n * 7919 % " + groups + " AS k, count(*) AS c, sum(n) AS total FROM " + input + " GROUP BY k"
	}
	inView := []keystroke{{"\r", "── record"}, {"\r", "space pauses"}, {"/", `\n/\z`}, {"7", `\n/7\z`}, {"\r", `n finds the next`}, {esc, "/ searches"}}
	atThePrompt := slices.Repeat([]keystroke{{"x", `streamsql> x\z`}, {"\x7f", `streamsql>\z`}}, 3)
	inChart := slices.Repeat([]keystroke{{" ", "PAUSED"}, {" ", "space pauses"}}, 3)
	for _, c := range []struct {
		name, statement string
		keys            []keystroke
		showStatus      string
	}{
		{"ungrouped", ungrouped + ";", inView, ""},
		{"1000 groups", grouped("1000") + ";", inView, ""},
		{"1000000 groups", grouped("1000000") + " ORDER BY total DESC;", inView, ""},
		{"line chart", ".mode line\r" + overTime + ";", inChart, ""},
		{"three panes", `.watch "` + ungrouped + `" "` + grouped("1000") + `":bars "` + overTime + `":line`, inView, "z"},
		{"prompt, 1000 groups", "CREATE MATERIALIZED VIEW v AS " + grouped("1000") + ";", atThePrompt, "SHOW JOBS;\r"},
		{"prompt, 1000000 groups", "CREATE MATERIALIZED VIEW v AS " + grouped("1000000") + ";", atThePrompt, "SHOW JOBS;\r"},
	} {
		b.Run(c.name, func(b *testing.B) {
			sh := startConsole(b, command(b), 200, 50)
			sh.await(atPrompt)
			sh.press(c.statement + "\r")
			sh.await(`of [\d,]{7,} rows|1,000 rows|[\d,]{3,} rows · q|runs in the background(?s:.*)` + atPrompt)
			var delays []time.Duration
			for b.Loop() {
				for _, stroke := range c.keys {
					time.Sleep(20*time.Millisecond + rand.N(20*time.Millisecond)) // so that keys come at any point of a batch
					pressed := time.Now()
					sh.press(stroke.key)
					sh.await(stroke.answer)
					delays = append(delays, time.Since(pressed))
				}
			}
			slices.Sort(delays)
			for unit, share := range map[string]float64{"median-ms": 0.5, "p99-ms": 0.99, "max-ms": 1} {
				b.ReportMetric(delays[int(share*float64(len(delays)-1))].Seconds()*1000, unit)
			}
			const rate = `([\d,]+) rows/s`
			sh.press(c.showStatus)
			sh.await(rate)
			n, err := strconv.ParseFloat(strings.ReplaceAll(regexp.MustCompile(rate).FindStringSubmatch(sh.text())[1], ",", ""), 64)
			check(b, err)
			b.ReportMetric(n, "rows/s")
			if p99 := delays[(len(delays)-1)*99/100]; p99 > slowest {
				b.Errorf("one key in a hundred took %v or more", p99)
			}
			check(b, sh.Process.Kill())
			_ = sh.Wait() // which reports the kill
		})
	}
}
