package memlimit

import (
	"sync/atomic"
	"unsafe"
)

// A process uses ordinary pages until Make has given it smallHeap bytes, in slices of countedBytes or more.
const smallHeap, countedBytes = 1 << 20, 4 << 10

var made atomic.Uint64

// Make is make for the bulk of a query's memory, and panics as MustReserve does. Where the heap grows for it, it asks
// for huge pages, since page faults and misses of the TLB would otherwise take much of a large query's time.
func Make[T any](length, capacity int) []T {
	size := uintptr(capacity) * unsafe.Sizeof(*new(T))
	MustReserve(int64(size))
	s := make([]T, length, capacity)
	if size >= countedBytes && made.Add(uint64(size)) > smallHeap {
		adviseHugePages(uintptr(unsafe.Pointer(unsafe.SliceData(s))), size)
	}
	return s
}
