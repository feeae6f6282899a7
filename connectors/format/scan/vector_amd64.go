package scan

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// mark sets a bit for each byte of a class in so many blocks.
func mark(bitmap []byte, w Window, blocks int, c Class) {
	if !cpu.X86.HasAVX2 {
		markWords(bitmap, w, blocks, c)
		return
	}
	markAVX2(&bitmap[0], w.start, blocks, c.A, c.B, c.Below)
}

//go:noescape
func markAVX2(bitmap *byte, text unsafe.Pointer, blocks int, a, b, below byte)

func split(ends []int32, w Window, n int, delimiter, quote byte) Split {
	if x := &cpu.X86; !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPCLMULQDQ || !x.HasPOPCNT {
		return splitWords(ends, w, n, delimiter, quote)
	}
	separators, lines, doubled, misplaced := splitAVX2(&ends[0], w.start, n, delimiter, quote)
	return Split{separators, lines, doubled != 0, misplaced != 0}
}

//go:noescape
func splitAVX2(ends *int32, text unsafe.Pointer, n int, delimiter, quote byte) (separators, lines int, doubled, misplaced uint64)
