package memlimit

// Live returns the bytes that the last collection found live, and the limit.
func Live() (live, limit int64) {
	used, most := measure("/gc/heap/live:bytes")
	return int64(used), int64(min(most, 1<<62))
}

// WithGarbage returns the bytes of the heap's objects now, which no live ones can exceed.
func WithGarbage() int64 {
	used, _ := measure("/memory/classes/heap/objects:bytes")
	return int64(used)
}
