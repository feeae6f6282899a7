package scan

import (
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// Stops is a bitmap of the bytes in a Segment that end the plain text of a JSON string: quotes, backslashes and control characters.
type Stops struct{ bits Segment }

// from returns the stops of at least 57 bytes from p on.
func (m Stops) from(p int) uint64 { return m.bits.Word(p>>3) >> (p & 7) }

// Next returns the first stop from p on. Every offset past the segment's end is a stop.
func (m Stops) Next(p int) int {
	for {
		if word := m.from(p); word != 0 {
			return p + bits.TrailingZeros64(word)
		}
		p = p&^7 + 64
	}
}

// JSONIndexer finds the stops and line ends of a segment of JSON Lines. Its results are valid until the next call of Index.
type JSONIndexer struct {
	// LineEnds has the offset of each line break.
	LineEnds []int32
	// ASCII is set only if no byte is above 127. Such a byte in the padding may clear it too.
	ASCII  bool
	bitmap []byte
}

const (
	block  = 64 // the bytes that are indexed at a time
	stride = 64 * block
)

// Index indexes a segment of n bytes.
func (m *JSONIndexer) Index(w Segment, n int) Stops {
	blocks := (n + block - 1) / block
	size := (blocks + 2) * block / 8
	if len(m.bitmap) < size {
		m.bitmap = make([]byte, size+size/2)
	}
	m.LineEnds, m.ASCII = m.LineEnds[:0], true
	for p := 0; p < n; p += stride { // in strides, so that LineEnds need not have room for a line break at every byte
		had := len(m.LineEnds)
		ends := slices.Grow(m.LineEnds, stride+1)
		lines, high := indexBlocks(m.bitmap, ends[had:cap(ends)], w, p, min(p+stride, blocks*block))
		m.LineEnds, m.ASCII = ends[:had+lines], m.ASCII && !high
	}
	for int(m.LineEnds[len(m.LineEnds)-1]) >= n {
		m.LineEnds = m.LineEnds[:len(m.LineEnds)-1]
	}
	m.bitmap[n/8] |= 0xff << (n % 8)
	for i := n/8 + 1; i < size; i++ {
		m.bitmap[i] = 0xff
	}
	return Stops{Segment{unsafe.Pointer(&m.bitmap[0])}}
}

// indexBlocks sets the stops of the blocks between two offsets, writes the offsets of their line breaks to ends, and
// reports whether any byte has its high bit set. It may write one element of ends more than it counts.
func indexBlocks(bitmap []byte, ends []int32, w Segment, from, to int) (lines int, high bool) {
	if !hasAVX2 {
		return indexBlocksPortable(bitmap, ends, w, from, to)
	}
	return indexBlocksAVX2(&bitmap[from/8], &ends[0], w.start, from, to)
}

// indexBlocksPortable is indexBlocks without assembly.
func indexBlocksPortable(bitmap []byte, ends []int32, w Segment, from, to int) (lines int, high bool) {
	var all uint64
	bitmap = bitmap[:to/8]
	for i := uint(from / 8); i < uint(len(bitmap)); i++ {
		word := w.Word(int(8 * i))
		all |= word
		// Each sum sets the high bit of bytes that are no stop. Flipping bit 1 moves the quote to just above the control characters.
		low := word &^ highs
		bitmap[i] = gather(^(((low^2*ones)+(0x7f-' ')*ones)&((low^'\\'*ones)+0x7f*ones) | word) & highs)
	}
	for p := from; ; lines++ {
		n := strings.IndexByte(w.Text(p, to), '\n')
		if n < 0 {
			return lines, all&highs != 0
		}
		ends[lines], p = int32(p+n), p+n+1
	}
}

// gather packs the high bits of a word that has no others.
func gather(word uint64) byte { return byte(word * 0x0002040810204081 >> 56) }
