package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/streamsql/streamsql/cmd/streamsql/firstheap"
)

// paceCollections has each collection set the pace for the next.
func paceCollections() {
	afterCollection(func() { pace(firstheap.Percent, firstheap.Usual) })
}

func pace(present, usual int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	percent := min(usual, garbagePercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()))
	if percent != present {
		debug.SetGCPercent(percent)
	}
	afterCollection(func() { pace(percent, usual) })
}

// garbagePercent returns how much garbage to allow beside what is live. A collection costs in proportion
// to the bytes with pointers, and state has few, so a large heap need not double before the next.
func garbagePercent(live, withPointers uint64) int {
	const leastBytes, leastPercent = 64 << 20, 10
	return int(max(100*max(leastBytes, 4*withPointers)/(live+1), leastPercent))
}

func afterCollection(f func()) { runtime.AddCleanup(new(*byte), func(f func()) { f() }, f) }
