//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// checkpoints times each query without a checkpoint and with one. Most end before
// the default interval does, so a third run saves their state forty times as often.
func (b *bench) checkpoints() {
	fmt.Println("| Query | No checkpoint | Share of that rate, every 10 s | every 250 ms |\n|---|--:|--:|--:|")
	state := filepath.Join(b.scratch, "state")
	var logSums [2]float64
	queries := b.queriesIn(streamingSuite)
	for _, q := range queries {
		var plain cost
		var saving [2]cost
		for range b.runs {
			plain.keepBest(b.ours(streamingSuite, q, b.events))
			for i, interval := range []string{"10s", "250ms"} {
				saving[i].keepBest(b.ours(streamingSuite, q, b.events, "--checkpoint", state, "--checkpoint-interval", interval))
				check(os.RemoveAll(state))
			}
		}
		fmt.Printf("| %s | %.2f s |", q.name, plain.time.Seconds())
		for i, c := range saving {
			fmt.Printf(" %.0f%% |", 100*c.speedOver(plain))
			logSums[i] += math.Log(c.speedOver(plain)) / float64(len(queries))
		}
		fmt.Println()
	}
	fmt.Printf("| geometric mean | | %.0f%% | %.0f%% |\n", 100*math.Exp(logSums[0]), 100*math.Exp(logSums[1]))
	b.recovery(state)
}

// recovery times a run that loads an aggregate's state, changes a thousand of its keys, and saves that.
func (b *bench) recovery(state string) {
	fmt.Println("\n| Keys | Checkpoint | A run that changes 1,000 of them | Memory | It adds |\n|--:|--:|--:|--:|--:|")
	for _, keys := range []int{10_000, 10_000_000} {
		input := must(os.Create(filepath.Join(b.scratch, "keys.csv")))
		run := func(rows int) (c cost, bytes int64) {
			out := bufio.NewWriter(input)
			for i := range rows {
				fmt.Fprintf(out, "user-%08x,%d\n", uint32(i*(keys/rows))*2654435761, i%100)
			}
			check(out.Flush())
			c.keepBest(command(b.streamsql, "--once", "--checkpoint", state, "--var", "keys="+input.Name(), "-e",
				discard+"SELECT k, COUNT(*), SUM(v) FROM tail('${keys}', columns => 'k STRING, v INT') GROUP BY k"))
			for _, path := range must(filepath.Glob(filepath.Join(state, "*", "state-*"))) {
				bytes += must(os.Stat(path)).Size()
			}
			return c, bytes
		}
		_, before := run(keys)
		resumed, after := run(1000)
		fmt.Printf("| %d | %.1f MB | %v | %d kB |\n", keys, float64(before)/1e6, resumed, (after-before)/1000)
		check(input.Close())
		check(os.RemoveAll(state))
	}
}
