package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/xslices"
)

var recordDemo = flag.Bool("demo", false, "have TestRecordDemo rewrite docs/demo.svg, the recording in the README")

// TestRecordDemo types a query into the shell at a person's pace while a log grows, and saves what the terminal shows.
func TestRecordDemo(t *testing.T) {
	if !*recordDemo {
		t.Skip("give -demo to record docs/demo.svg")
	}
	cmd := command(t)
	cmd.Env = append(cmd.Env, "NO_COLOR=")
	ctx, stopLog := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stopLog()
	writers.Go(func() { growAccessLog(ctx, t, filepath.Join(cmd.Dir, "access.log")) })

	sh := startConsole(t, cmd, 80, 24)
	sh.await(`Try this(?s:.*)` + atPrompt)
	film := animation{columns: 80, lines: 13}
	top := sh.row // the greeting is left out
	show := func(d time.Duration) { film.add(sh.cells[top:], d) }
	watch := func(d time.Duration) {
		for last, end := time.Now(), time.Now().Add(d); last.Before(end); last = time.Now() {
			shown := xslices.Map(sh.cells[top:], slices.Clone)
			sh.await(`q stops`)
			film.add(shown, time.Since(last))
		}
	}

	show(600 * time.Millisecond)
	for _, line := range []string{
		"SELECT path, count_if(status >= 500) AS errors, count(*) AS hits",
		"FROM tail('access.log') GROUP BY path ORDER BY hits DESC;",
	} {
		var typed string
		for keys := range slices.Chunk([]byte(line), 3) {
			typed += string(keys)
			sh.press(string(keys))
			sh.await(`(?s)streamsql>.*` + regexp.QuoteMeta(strings.TrimSpace(typed)))
			show(70 * time.Millisecond)
		}
		sh.press("\r")
	}
	sh.await(`q stops`)
	watch(4 * time.Second)
	film.poster = len(film.frames) - 1
	sh.press("c")
	watch(3 * time.Second)
	sh.press("q")
	sh.await(atPrompt)
	sh.press(ctrlD)
	sh.exits()
	check(t, os.WriteFile("../../docs/demo.svg", []byte(film.svg()), 0o666))
}

// growAccessLog appends made-up requests to a log, ten times a second.
func growAccessLog(ctx context.Context, t *testing.T, path string) {
	dice, pages := rand.New(rand.NewPCG(1, 1)), []string{"/", "/search", "/cart", "/login", "/pay"}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		var lines strings.Builder
		for range 20 + dice.IntN(20) {
			page, status := pages[min(dice.IntN(len(pages)), dice.IntN(len(pages)))], 200
			if dice.IntN(400) == 0 || page == "/pay" && dice.IntN(3) == 0 {
				status = 502
			}
			fmt.Fprintf(&lines, "192.0.2.1 - - [%s] \"GET %s HTTP/1.1\" %d 512\n", time.Now().Format("02/Jan/2006:15:04:05 -0700"), page, status)
		}
		if err := appendFile(path, lines.String()); err != nil {
			t.Error(err)
			return
		}
	}
}
