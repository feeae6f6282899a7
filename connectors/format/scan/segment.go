// Package scan has the SIMD primitives of the JSON and CSV decoders, each with a portable twin. It is their only unsafe part: it checks
// no bounds, and relies on each Segment ending in a line break, which stops every scan, followed by Padding bytes.
package scan

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Padding is how far past a Segment's end may be read. What is there does not matter.
const Padding = 64

// Segment is a sequence of lines. Its methods take offsets that are within it, or just past its end.
type Segment struct{ start unsafe.Pointer }

// SegmentOf views the first n bytes of data, which end in a line break and have Padding more after them.
func SegmentOf(data []byte, n int) Segment {
	if data[n-1] != '\n' || len(data) < n+Padding {
		panic("scan: a segment must end in a line break and be padded")
	}
	return Segment{unsafe.Pointer(&data[0])}
}

// At returns the byte at p.
func (w Segment) At(p int) byte { return *(*byte)(unsafe.Add(w.start, p)) }

// Word returns the eight bytes from p, lowest first.
func (w Segment) Word(p int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(w.start, p))[:])
}

// Text views the bytes from p up to end.
func (w Segment) Text(p, end int) string {
	header := struct { // unsafe.String would check the length, which costs as much again
		data   unsafe.Pointer
		length int
	}{unsafe.Add(w.start, p), end - p}
	return *(*string)(unsafe.Pointer(&header))
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// CountDigits returns how many of a word's bytes are digits before the first that is not.
func CountDigits(word uint64) int {
	word ^= '0' * ones
	return bits.TrailingZeros64((word+0x76*ones|word)&highs) >> 3
}

// DigitsValue returns the number that a word's first n bytes spell, for n from 1 to 8.
func DigitsValue(word uint64, n int) uint64 {
	word = word << (-n * 8 & 63) & (0x0f * ones)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
