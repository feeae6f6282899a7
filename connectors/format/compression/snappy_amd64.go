package compression

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// A compressed column of numbers has a literal and a copy for each value, of a few bytes each. The library branches on the kind and length
// of each, which is most of the time of a Parquet scan. This decoder takes a sequence at a time, as LZ4's do: a literal of up to 16 bytes, which
// may be missing, and a copy. It blends the two in a register, so that a copy of the last value can read it straight from the store.

// snappyMargin is how far past a sequence's start decodeSequences may read or write, unless that is a long literal.
const snappyMargin = 160

// snappyTables is read by the assembly.
type snappyTables struct {
	// By tag: the element's length, the bits of the next four bytes that are its offset, and what the tag adds to that. A literal's offset is zero.
	length, offsetMask, offsetBase [256]uint32
	// By offset: a shuffle that repeats so many bytes, and how many bytes of it are whole repeats. Offset zero's repeats nothing.
	pattern [16][16]byte
	period  [16]uint32
	// prefix has the mask of a register's first n bytes, at 16 - n.
	prefix [32]byte
}

var elementTables = func() (t snappyTables) {
	for tag := range uint32(256) {
		t.length[tag] = tag>>2 + 1
		if kind := tag & 3; kind == 1 {
			t.length[tag], t.offsetMask[tag], t.offsetBase[tag] = tag>>2&7+4, 0xff, tag>>5<<8
		} else if kind > 1 {
			t.offsetMask[tag] = ^uint32(0) >> (16 * (3 - kind))
		}
	}
	for offset := uint32(1); offset <= 16; offset++ {
		t.period[offset%16], t.prefix[offset-1] = 16-16%offset, 0xff
		for i := range uint32(16) {
			t.pattern[offset%16][i] = byte(i % offset)
		}
	}
	return t
}()

// decodeSequences goes on from some places in dst and src, and returns those of the first
// element that is invalid or near an end. Both must have more than snappyMargin bytes left.
//
//go:noescape
func decodeSequences(dst, src []byte, written, read int, t *snappyTables) (nowWritten, nowRead int)

// decodeSnappyQuickly reports whether it has filled dst from a valid block. If not, the library has the last word.
func decodeSnappyQuickly(dst, src []byte) bool {
	if !cpu.X86.HasAVX2 {
		return false
	}
	_, read := binary.Uvarint(src)
	written := 0
	for read < len(src) {
		if min(len(dst)-written, len(src)-read) > snappyMargin {
			written, read = decodeSequences(dst, src, written, read, &elementTables)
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
