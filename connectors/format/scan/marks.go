package scan

import (
	"math/bits"
	"unsafe"
)

// Class is a set of bytes: A, B, and all that are less than Below, which is at most 128.
type Class struct{ A, B, Below byte }

// Marks has a bit for each byte of a Window, set if the byte is in some Class.
type Marks struct{ bits Window }

// Next returns the first marked offset from p on. All offsets past the window's end are marked.
func (m Marks) Next(p int) int {
	for {
		if word := m.bits.Word(p>>3) >> (p & 7); word != 0 {
			return p + bits.TrailingZeros64(word)
		}
		p = p&^7 + 64
	}
}

// Marker finds the bytes of one Class.
type Marker struct {
	Class
	bitmap []byte
}

// block is how many bytes are marked at a time.
const block = 64

// Mark marks a window of n bytes. The result is valid until the next call.
func (m *Marker) Mark(w Window, n int) Marks {
	blocks := (n + block - 1) / block
	size := (blocks + 2) * block / 8
	if len(m.bitmap) < size {
		m.bitmap = make([]byte, size+size/2)
	}
	mark(m.bitmap, w, blocks, m.Class)
	m.bitmap[n/8] |= 0xff << (n % 8)
	for i := n/8 + 1; i < size; i++ {
		m.bitmap[i] = 0xff
	}
	return Marks{Window{unsafe.Pointer(&m.bitmap[0])}}
}

// markWords is the portable form of mark.
func markWords(bitmap []byte, w Window, blocks int, c Class) {
	const lows, highs = 0x7f * ones, 0x80 * ones
	const gather = 0x0002040810204081 // moves each byte's high bit into the top byte
	a, b, below := uint64(c.A)*ones, uint64(c.B)*ones, uint64(0x80-c.Below)*ones
	for i := range bitmap[:blocks*block/8] {
		word := w.Word(8 * i)
		x, y := word^a, word^b
		others := (x&lows + lows | x) & (y&lows + lows | y) & (word&lows + below | word)
		bitmap[i] = byte(^others & highs * gather >> 56)
	}
}
