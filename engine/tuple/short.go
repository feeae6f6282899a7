package tuple

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/streamsql/streamsql/engine/column"
)

// Short is a tuple in two words, little-endian, with its length in the last byte.
// Most keys fit, and are then built, hashed and compared without a loop or a call.
type Short struct{ Lo, Hi uint64 }

// ShortBytes is the length of the longest tuple that a Short holds.
const ShortBytes = 15

// Long is the marker for a tuple that does not fit in a Short.
var Long = Short{Hi: 0xFF << 56}

// Len returns the tuple's length, which is above ShortBytes for Long.
func (s Short) Len() int { return int(s.Hi >> 56) }

// ShortOf returns the Short of an encoded tuple.
func ShortOf(t []byte) Short {
	if len(t) > ShortBytes {
		return Long
	}
	lo, hi := firstBytes(column.AsString(t))
	return Short{lo, hi | uint64(len(t))<<56}
}

// firstBytes returns a string of up to ShortBytes as two words, padded with zeros. It loads
// sixteen bytes whatever the length, as the runtime's hashes do, unless they cross a page.
//
//go:nocheckptr
//go:norace
func firstBytes(s string) (lo, hi uint64) {
	const smallestPage = 4096
	from := unsafe.Pointer(unsafe.StringData(s))
	if len(s) == 0 || uintptr(from)%smallestPage > smallestPage-16 {
		var padded [16]byte
		copy(padded[:], s)
		from = unsafe.Pointer(&padded)
	}
	words, mask := (*[16]byte)(from), &byteMasks[len(s)&ShortBytes]
	return binary.LittleEndian.Uint64(words[:]) & mask.Lo, binary.LittleEndian.Uint64(words[8:]) & mask.Hi
}

// byteMasks[n] has its first n bytes set.
var byteMasks = func() (masks [ShortBytes + 1]Short) {
	for n := range masks {
		masks[n] = Short{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// followedBy returns the tuple of s's values and then t's.
func (s Short) followedBy(t Short) Short {
	length := s.Hi>>56 + t.Hi>>56
	if length > ShortBytes {
		return Long
	}
	shift := s.Hi >> 56 * 8
	lo, hi := t.Lo<<(shift&63), t.Hi<<(shift&63)|t.Lo>>1>>(^shift&63)
	if shift >= 64 {
		lo, hi = 0, lo
	}
	return Short{s.Lo | lo, (s.Hi|hi)&(1<<56-1) | length<<56}
}

func shortInt(n int64) Short {
	sign := n >> 63
	size := uint(bits.Len64(uint64(n^sign))+7) >> 3
	digits := bits.ReverseBytes64(uint64(n) << (64 - 8*size))
	return Short{uint64(byte(tagZero+size)^byte(sign)) | digits<<8, digits>>56 | uint64(size+1)<<56}
}

func (e *Encoder) shortInts(dst []Short, v *column.Vector, rows []int32) {
	values := v.Ints
	if !column.IsAllRows(rows) {
		e.ints.Type = v.Type
		e.ints.Gather(v, rows)
		values = e.ints.Ints
	}
	for i := shortIntsQuickly(dst, values); i < len(dst); i++ {
		dst[i] = shortInt(values[i])
	}
}

func shortStrings(dst []Short, values []string, rows []int32) {
	for i, row := range rows {
		s := values[row]
		if len(s) > ShortBytes-2 {
			dst[i] = Long
			continue
		}
		lo, hi := firstBytes(s)
		if hasZero(lo, hi, len(s)) { // which needs its escape
			dst[i] = ShortOf(appendString(nil, s))
			continue
		}
		dst[i] = Short{tagValue | lo<<8, hi<<8 | lo>>56 | uint64(len(s)+2)<<56}
	}
}

// EncodeShort returns the Short of a tuple of the columns for each of rows.
// It is valid until the next call of EncodeShort.
func (e *Encoder) EncodeShort(columns []*column.Vector, rows []int32) []Short {
	e.shorts = column.Resized(e.shorts, len(rows))
	if len(columns) == 0 {
		clear(e.shorts)
		return e.shorts
	}
	e.shortValues(e.shorts, columns[0], rows)
	for _, v := range columns[1:] {
		e.pieces = column.Resized(e.pieces, len(rows))
		e.shortValues(e.pieces, v, rows)
		for i, piece := range e.pieces {
			e.shorts[i] = e.shorts[i].followedBy(piece)
		}
	}
	return e.shorts
}

func (e *Encoder) shortValues(dst []Short, v *column.Vector, rows []int32) {
	switch v.Type.Kind.Layout() {
	case column.Ints:
		e.shortInts(dst, v, rows)
	case column.Strings:
		shortStrings(dst, v.Strings, rows)
	case column.Bools:
		for i, row := range rows {
			if dst[i] = (Short{tagZero, 1 << 56}); v.Bools[row] {
				dst[i].Lo++
			}
		}
	case column.Decimals:
		for i, row := range rows {
			d := v.Decimals[row]
			dst[i] = shortInt(d.Hi + int64(d.Lo>>63)).followedBy(shortInt(int64(d.Lo)))
		}
	default:
		for i, row := range rows {
			e.value = AppendValue(e.value[:0], v, int(row))
			dst[i] = ShortOf(e.value)
		}
	}
	if len(v.Nulls) > 0 {
		for i, row := range rows {
			if v.Nulls[row] {
				dst[i] = Short{tagNull, 1 << 56}
			}
		}
	}
}
