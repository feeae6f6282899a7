package find

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/streamsql/streamsql/engine/column"
)

// pairs returns a bit mask of the positions i in the first block where s[i] == first and s[i+gap] == last.
func pairs(s string, gap int, first, last byte) uint64 {
	// A whole block may be read, whatever the length, unless that would reach into another page.
	const page = 4096
	text, places := unsafe.StringData(s), len(s)-gap
	if places <= 0 || uintptr(unsafe.Pointer(text))%page > uintptr(page-Block-gap) {
		return pairsWords(s, gap, first, last)
	}
	return pairsSSE2(text, gap, first, last) & (^uint64(0) >> (uint(Block-min(places, Block)) & 63))
}

func candidates(dst []int32, texts []string, rows []int32, part string) []int32 {
	if len(rows) == 0 || part == "" || !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return append(dst[:0], rows...)
	}
	dst = column.Resized(dst, len(rows))
	return dst[:candidatesAVX2(dst, texts[:rows[len(rows)-1]+1], rows, part)]
}

//go:noescape
func candidatesAVX2(dst []int32, texts []string, rows []int32, part string) (count int)

//go:noescape
func pairsSSE2(text *byte, gap int, first, last byte) uint64
