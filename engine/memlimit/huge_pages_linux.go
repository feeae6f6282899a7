package memlimit

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// heapStep is how much address space Go maps at a time as the heap grows.
const heapStep = 4 << 20

// advisedEnd is how far into the heap huge pages have been asked for.
var advisedEnd atomic.Uintptr

func adviseHugePages(start, size uintptr) {
	end := (start + size + heapStep - 1) &^ (heapStep - 1)
	if advised := advisedEnd.Load(); end > advised && advisedEnd.CompareAndSwap(advised, end) {
		start = max(start&^(heapStep-1), advised)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // it is only advice
	}
}
