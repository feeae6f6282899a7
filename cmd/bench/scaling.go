//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
)

// scaling times each query on one worker and on all, and then a file against a pipe.
func (b *bench) scaling() {
	cores := runtime.GOMAXPROCS(0)
	fmt.Printf("| Query | 1 worker | %d workers | Gain |\n|---|--:|--:|--:|\n", cores)
	for _, q := range b.queriesIn(streamingSuite) {
		var one, all cost
		for range b.runs {
			one.keepBest(b.onCores(1, q))
			all.keepBest(b.onCores(cores, q))
		}
		fmt.Printf("| %s | %.2f s | %.2f s | %.2fx |\n", q.name, one.time.Seconds(), all.time.Seconds(), all.speedOver(one))
	}
	fmt.Println("\n| Input | `< file` | `cat file` and a pipe | Share of the rate |\n|---|--:|--:|--:|")
	b.pipe("JSON", "bid/part-0.jsonl", "SELECT channel, SUM(price) FROM stdin GROUP BY 1")
	b.pipe("CSV", "access/part-0.csv", "SELECT column3, SUM(column5) FROM stdin GROUP BY 1")
}

// onCores bounds the collector too, which would otherwise lend one worker a second core.
func (b *bench) onCores(n int, q query) *exec.Cmd {
	c := b.ours(streamingSuite, q, b.events)
	c.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(n))
	return c
}

func (b *bench) pipe(name, file, sql string) {
	path := filepath.Join(b.textInput(b.events, sql), file)
	var redirected, piped cost
	for range b.runs {
		redirected.keepBest(command("sh", "-c", `"$1" -e "$2" < "$3"`, "sh", b.streamsql, discard+sql, path))
		piped.keepBest(command("sh", "-c", `cat "$3" | "$1" -e "$2"`, "sh", b.streamsql, discard+sql, path))
	}
	fmt.Printf("| %s | %.2f s | %.2f s | %.0f%% |\n", name, redirected.time.Seconds(), piped.time.Seconds(), 100*piped.speedOver(redirected))
}
