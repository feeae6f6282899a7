// Package memlimit tells when the process has used up its memory limit, which is the Go runtime's soft limit.
// The collector keeps garbage within that limit, so only what is live can exceed it.
package memlimit

import (
	"errors"
	"math"
	"runtime"
	"runtime/metrics"
)

// ErrFull says that the memory limit has been reached.
var ErrFull = errors.New("the memory limit has been reached")

const (
	// usableShare leaves the collector room to work in. With none it would run all the time.
	usableShare = 0.9
	tightShare  = 0.7
	// A request under smallBytes or smallShare is always granted, so that a modest query does not fail for another's greed.
	smallBytes, smallShare = 1 << 20, 1.0 / 32
)

// Ceiling returns the highest limit that the process's address space allows, since Go cannot recover from running
// out of that. It falls as threads start, since each may map a stack.
func Ceiling() int64 {
	const (
		spare = 128 << 20 // for the next threads, and since Go maps 64 MiB at a time
		least = 16 << 20
		// The heap never unmaps, and a growing array cannot reuse the gaps that it leaves.
		mappedPerLive = 2
	)
	left, limited := addressSpace()
	if !limited {
		return math.MaxInt64
	}
	mapped, _ := measure("/memory/classes/total:bytes")
	return max(least, int64((mapped+float64(left)-spare)/mappedPerLive))
}

// Collected returns a channel that is closed after the next garbage collection.
// The nearer the limit, the sooner that comes, and waiting for it costs nothing.
func Collected() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	return collected
}

// Full reports whether what the last collection found live fills the limit.
func Full() bool {
	live, limit := measure("/gc/heap/live:bytes")
	return live > usableShare*limit
}

// Tight reports whether what the last collection found live leaves little room for a batch.
func Tight() bool {
	live, limit := measure("/gc/heap/live:bytes")
	return live > tightShare*limit
}

// StillFull is Full after a collection of its own.
func StillFull() bool {
	runtime.GC()
	return Full()
}

// Reserve returns ErrFull unless there is room for some more bytes. It comes before
// a step that would take them at once, and so could not be aborted in time.
func Reserve(bytes int64) error {
	if bytes < smallBytes || grants(float64(bytes)) {
		return nil
	}
	if runtime.GC(); grants(float64(bytes)) {
		return nil
	}
	return ErrFull
}

// MustReserve is Reserve for a caller that returns no error. engine.Guard turns its panic back into ErrFull.
func MustReserve(bytes int64) {
	if err := Reserve(bytes); err != nil {
		panic(err)
	}
}

// MustHaveRoom panics as MustReserve does if the heap is full. It is for a long step that takes memory piece by piece.
func MustHaveRoom() {
	if Full() && StillFull() {
		panic(ErrFull)
	}
}

func grants(bytes float64) bool {
	withGarbage, limit := measure("/memory/classes/heap/objects:bytes")
	return bytes < smallShare*limit || withGarbage+bytes <= usableShare*limit
}

func measure(metric string) (used, limit float64) {
	samples := []metrics.Sample{{Name: metric}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64())
}
