//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

// command returns one whose errors show, and whose output is discarded.
func command(program string, args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Stderr = os.Stderr
	return c
}

// cost is that of a whole process.
type cost struct {
	time      time.Duration
	megabytes int64
}

func (c cost) String() string { return fmt.Sprintf("%.2f s | %d MB", c.time.Seconds(), c.megabytes) }

// speedOver returns how many times as fast c is as another.
func (c cost) speedOver(other cost) float64 { return other.time.Seconds() / c.time.Seconds() }

// keepBest runs a process, and takes its cost if it is the fastest yet.
func (c *cost) keepBest(process *exec.Cmd) {
	resetOwnPeak()
	began := time.Now()
	check(process.Run())
	if took := time.Since(began); c.time == 0 || took < c.time {
		peak := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
		if runtime.GOOS == "darwin" { // which counts bytes, not kilobytes
			peak >>= 10
		}
		*c = cost{took, peak}
	}
}

// resetOwnPeak is needed on Linux, where the peak memory of a process starts at its parent's.
func resetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // other systems have no such file
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
