package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/disk/disktest"
)

var spillStride = flag.Int("spill-stride", 23, "fail only one in so many file operations while state is on disk")

var shopKills = flag.Int("shop-kills", 20, "how often TestKillsLoseAndRepeatNothing kills")

func TestEveryFileOperationMayFail(t *testing.T) {
	want := undisturbed(t, "shop.sql", faultyOrders)
	for _, fault := range []disktest.Fault{disktest.Once, disktest.Full, disktest.Halt} {
		for _, variant := range []string{"checkpoint-interval=1ms", "checkpoint-interval=1h", spillAll} {
			t.Run(fmt.Sprint(fault, "/", variant), func(t *testing.T) {
				t.Parallel()
				n, stride := 1, 1
				if variant == spillAll { // each key group writes for itself
					stride = *spillStride
				}
				for runWithFault(t, fault, n, variant, want) {
					n += stride
				}
				t.Log(n-1, "operations")
			})
		}
	}
}

const faultyOrders, spillAll = 60, "state-memory=1B"

// runWithFault runs a script twice as its input grows, with a fault at the nth file operation, and
// another in the recovery from that. It reports whether there were so many operations.
func runWithFault(t *testing.T, fault disktest.Fault, n int, variant string, want []string) (struck bool) {
	s, d := newShop(t), disktest.New(uint64(n))
	run := func() error {
		return s.run(d, io.Discard, s.script("shop.sql"), "once=true", "batch-rows=12", "checkpoint=state", "checkpoint-interval=1ms", variant)
	}
	d.Arm(fault, n)
	for range 2 {
		s.sell(faultyOrders / 2)
		if err := run(); struck || !d.Struck() {
			check(t, err)
			continue
		}
		if struck = true; n%3 == 0 {
			d.Kill()
		} else {
			check(t, d.Crash())
		}
		d.Arm(disktest.Halt, 1+n%40)
		_ = run() // whether it gets as far as the fault or not
		check(t, d.Crash())
		check(t, run())
	}
	s.wantNothingHidden(fmt.Sprint("operation ", n))
	check(t, d.Crash())
	s.wantOutput(want, fmt.Sprint("operation ", n))
	return struck
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	for _, script := range []string{"shop.sql", "operators.sql"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s, dice := newShop(t).sell(50), rand.New(rand.NewPCG(1, 0))
			path, err := filepath.Abs(filepath.Join(restartScripts, script))
			check(t, err)
			for range *shopKills {
				cmd := command(t, "-f", path, "--checkpoint", "state", "--batch-interval", "2ms",
					"--checkpoint-interval", fmt.Sprint(1+dice.IntN(60), "ms"), "--parallelism", fmt.Sprint(1+dice.IntN(4)), "--state-memory", []string{"1B", "1GB"}[dice.IntN(2)])
				var stderr strings.Builder
				cmd.Dir, cmd.Stderr = s.dir, &stderr
				check(t, cmd.Start())
				for range dice.IntN(100) { // the pauses only spread the kills, and nothing waits on them
					s.sell(dice.IntN(4))
					time.Sleep(2 * time.Millisecond)
				}
				_ = cmd.Process.Kill() // its status tells if it had ended
				if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
					t.Fatalf("it ended by itself: %s", &stderr)
				}
			}
			check(t, s.run(nil, io.Discard, s.script(script), "once=true", "checkpoint=state"))
			s.wantOutput(undisturbed(t, script, s.orders), "the kills")
			s.wantNothingHidden("the kills")
		})
	}
}

// The folder holds what a crash left of both scripts under the first release, in the second of two runs.
func TestCrashedShopGoesOn(t *testing.T) {
	const orders = 250 // of which it had 150
	want, s := newShop(t).sell(orders), newShop(t).sell(orders)
	check(t, os.CopyFS(s.dir, os.DirFS(fixtureRoot+"/v1/shop")))
	for _, script := range []string{"shop.sql", "operators.sql"} {
		check(t, want.run(nil, io.Discard, want.script(script), "once=true"))
		check(t, s.run(nil, io.Discard, s.script(script), "once=true", "checkpoint=state/"+script))
	}
	s.wantOutput(want.output(), "resuming")
}
