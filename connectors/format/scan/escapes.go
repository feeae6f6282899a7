package scan

import (
	"math/bits"
	"slices"
	"unsafe"
)

// The loops here take all the stops of a word in turn, so that finding one does not wait for a load.

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// shortEscape returns what a JSON escape of two bytes stands for, or zero if there is none at p.
func (w Segment) shortEscape(p int) byte {
	if w.At(p) != '\\' {
		return 0
	}
	return shortEscapes[w.At(p+1)]
}

// pastEscape clears the lowest stop, and the bit of the byte that it escapes.
func pastEscape(stops uint64) uint64 { return stops &^ (stops & -stops * 3) }

// SkipEscaped returns the first stop from p on that is no part of an escape of two bytes.
func (w Segment) SkipEscaped(m Stops, p int) int {
	for {
		base := m.Next(p)
		for stops := m.from(base); stops != 0; stops = pastEscape(stops) {
			stop := base + bits.TrailingZeros64(stops)
			if w.shortEscape(stop) == 0 {
				return stop
			}
			p = stop + 2
		}
	}
}

// AppendEscaped is SkipEscaped, and appends the text that it passes. It may overwrite dst's spare room.
func (w Segment) AppendEscaped(dst []byte, m Stops, p int) (_ []byte, stop int) {
	type piece [16]byte // which is copied whole, so that short runs take no branch
	for {
		base := m.Next(p)
		dst = slices.Grow(dst, base-p+block+len(piece{}))
		out, n := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)
		for stops := m.from(base); stops != 0; stops = pastEscape(stops) {
			stop := base + bits.TrailingZeros64(stops)
			*(*piece)(unsafe.Add(out, n)) = *(*piece)(unsafe.Add(w.start, p))
			for i := len(piece{}); i < stop-p; i += len(piece{}) {
				*(*piece)(unsafe.Add(out, n+i)) = *(*piece)(unsafe.Add(w.start, p+i))
			}
			n += stop - p
			c := w.shortEscape(stop)
			if c == 0 {
				return dst[:n], stop
			}
			*(*byte)(unsafe.Add(out, n)) = c
			n, p = n+1, stop+2
		}
		dst = dst[:n]
	}
}
