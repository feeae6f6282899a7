package column

import "sync/atomic"

// counting holds 0, 1, 2, … It is replaced by a longer run, never changed.
var counting atomic.Pointer[[]int32]

// IsAllRows reports whether a selection is one that AllRows returned, so that a loop need not read it. It may miss one.
func IsAllRows(rows []int32) bool {
	all := counting.Load()
	return all != nil && len(rows) > 0 && &rows[0] == &(*all)[0]
}

// AllRows returns the selection 0 to n-1. It is shared: callers must not write to it.
func AllRows(n int) []int32 {
	if rows := counting.Load(); rows != nil && n <= len(*rows) {
		return (*rows)[:n:n]
	}
	rows := make([]int32, max(2*n, ChunkRows))
	for i := range rows {
		rows[i] = int32(i)
	}
	counting.Store(&rows)
	return rows[:n:n]
}
