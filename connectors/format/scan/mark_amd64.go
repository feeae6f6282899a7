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
