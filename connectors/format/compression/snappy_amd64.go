package compression

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// A compressed column of numbers has two elements for each value, of a few bytes each. The library branches on the kind and
// length of every one, which is most of the time of a Parquet scan. This decoder treats short literals and copies alike, through tables.

// snappyMargin is how far past an element's start decodeElements may read or write, unless the element is a long literal.
const snappyMargin = 128

// snappyTables is read by the assembly.
type snappyTables struct {
	// By tag: the element's length, the bits of the next four bytes that are its offset, and what the tag adds to that.
	// A short literal's offset is its length, and a long one's is zero.
	length, offsetMask, offsetBase [256]uint32
	// By offset: a shuffle that repeats so many bytes, and how many bytes of it are whole repeats.
	pattern [16][16]byte
	period  [16]uint32
}

var elementTables = func() (t snappyTables) {
	for tag := range uint32(256) {
		t.length[tag] = tag>>2 + 1
		switch kind := tag & 3; {
		case kind == 1:
			t.length[tag], t.offsetMask[tag], t.offsetBase[tag] = tag>>2&7+4, 0xff, tag>>5<<8
		case kind > 1:
			t.offsetMask[tag] = ^uint32(0) >> (16 * (3 - kind))
		case t.length[tag] <= 60:
			t.offsetBase[tag] = t.length[tag]
		}
	}
	for offset := uint32(1); offset < 16; offset++ {
		t.period[offset] = 16 - 16%offset
		for i := range uint32(16) {
			t.pattern[offset][i] = byte(i % offset)
		}
	}
	return t
}()

// decodeElements goes on from some places in dst and src, and returns those of the first
// element that is invalid or near an end. Both must have more than snappyMargin bytes left.
//
//go:noescape
func decodeElements(dst, src []byte, written, read int, t *snappyTables) (nowWritten, nowRead int)

// decodeSnappyQuickly reports whether it has filled dst from a valid block. If not, the library has the last word.
func decodeSnappyQuickly(dst, src []byte) bool {
	if !cpu.X86.HasAVX2 {
		return false
	}
	_, read := binary.Uvarint(src)
	written := 0
	for read < len(src) {
		if min(len(dst)-written, len(src)-read) > snappyMargin {
			written, read = decodeElements(dst, src, written, read, &elementTables)
		}
		var header [5]byte
		copy(header[:], src[read:])
		tag, operand := header[0], binary.LittleEndian.Uint32(header[1:])
		length := int(elementTables.length[tag])
		if tag&3 == 0 {
			extra := max(length-60, 0)
			if read += 1 + extra; extra > 0 {
				length = int(operand&(^uint32(0)>>(32-8*extra))) + 1
			}
			if length > min(len(dst)-written, len(src)-read) {
				return false
			}
			written, read = written+copy(dst[written:], src[read:read+length]), read+length
			continue
		}
		offset := int(operand&elementTables.offsetMask[tag] + elementTables.offsetBase[tag])
		if offset == 0 || offset > written || length > len(dst)-written {
			return false
		}
		for read += 1 + 1<<(tag&3-1); length > 0; length, written = length-1, written+1 {
			dst[written] = dst[written-offset]
		}
	}
	return read == len(src) && written == len(dst)
}
