package tuple

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/prefetch"
)

// Decode makes the columns hold the leading values of the tuples, a row for each, and
// advances each tuple past them. Strings share their bytes with the tuples.
func Decode(columns []*column.Vector, tuples [][]byte) {
	decode(len(columns), func(i int) (*column.Vector, bool) { return columns[i], false }, tuples, nil)
}

// DecodeOrder undoes EncodeOrder as Decode undoes Encode. It fills the columns that the keys name.
// The strings of those that descend lie in arena.
func DecodeOrder(columns []*column.Vector, keys []SortKey, tuples [][]byte, arena *column.Arena) {
	decode(len(keys), func(i int) (*column.Vector, bool) { return columns[keys[i].Column], keys[i].Descending }, tuples, arena)
}

// decodedAtOnce is few enough tuples to stay in the cache from one column to the next.
const decodedAtOnce = 256

func decode(width int, columnAt func(int) (v *column.Vector, descending bool), tuples [][]byte, arena *column.Arena) {
	if width == 0 {
		return
	}
	for i := range width {
		v, _ := columnAt(i)
		v.Reset(len(tuples))
	}
	for first := 0; first < len(tuples); first += decodedAtOnce {
		var offsets [decodedAtOnce]int
		block := tuples[first:min(first+decodedAtOnce, len(tuples))]
		prefetch.Ends(block)
		for i := range width {
			v, descending := columnAt(i)
			decodeColumn(v, first, descending, block, offsets[:len(block)], arena)
		}
		for i, t := range block {
			block[i] = t[offsets[i]:]
		}
	}
}

// decodeColumn sets the rows of v from first on to the values at some offsets, and advances those.
func decodeColumn(v *column.Vector, first int, descending bool, tuples [][]byte, offsets []int, arena *column.Arena) {
	layout, flip := v.Type.Kind.Layout(), SortKey{Descending: descending}.flip()
	i := 0
	switch {
	case descending:
	case layout == column.Ints:
		i = decodeInts(v.Ints[first:], tuples, offsets)
	case layout == column.Floats:
		i = decodeFloats(v.Floats[first:], tuples, offsets)
	case layout == column.Strings:
		i = decodeStrings(v.Strings[first:], tuples, offsets)
	}
	for ; i < len(offsets); i++ {
		t, at, row := tuples[i], offsets[i], first+i
		switch tag := t[at]; {
		case tag == tagNull || tag == tagNullLast:
			v.SetNull(row)
			offsets[i]++
		case layout == column.Ints && cap(t)-at > 8:
			n, size := intOf((*[9]byte)(t[at : at+9]))
			v.Ints[row], offsets[i] = n^flip, at+size-int(flip)
		case descending:
			offsets[i] = len(t) - len(readInverted(t[at:], v, row, arena))
		case layout == column.Decimals && t[at] == tagZero && cap(t)-at > 9: // one that fits in 64 bits
			n, size := intOf((*[9]byte)(t[at+1 : at+10]))
			v.Decimals[row], offsets[i] = column.Int128{Lo: uint64(n), Hi: n >> 63}, at+1+size
		case layout == column.Bools:
			v.Bools[row], offsets[i] = tag != tagZero, at+1
		case layout == column.Floats:
			v.Floats[row], offsets[i] = FloatOfBits(binary.BigEndian.Uint64(t[at+1:])), at+9
		case layout == column.Strings:
			if end := shortStringEnd(t, at); end > 0 {
				v.Strings[row], offsets[i] = column.AsString(t[at+1:end]), end+1
				continue
			}
			fallthrough
		default:
			offsets[i] = len(t) - len(ReadValue(t[at:], v, row))
		}
	}
}

// decodeInts is the usual case of decodeColumn. It stops at a NULL or a tuple with little memory, and returns how far it came.
func decodeInts(ints []int64, tuples [][]byte, offsets []int) int {
	ints, tuples = ints[:len(offsets)], tuples[:len(offsets)]
	for i, at := range offsets {
		t := tuples[i]
		tag := t[at]
		if tag == tagNull || tag == tagNullLast || cap(t) < 8 {
			return i
		}
		from := min(at+1, cap(t)-8) // a word that has the digits, and lies within the memory
		n, size := intIn(tag, binary.BigEndian.Uint64(t[from:from+8])<<(8*(at+1-from)&63))
		ints[i], offsets[i] = n, at+size
	}
	return len(offsets)
}

// decodeFloats and decodeStrings are like decodeInts. The latter also stops at a string that is longer than a word.

func decodeFloats(floats []float64, tuples [][]byte, offsets []int) int {
	floats, tuples = floats[:len(offsets)], tuples[:len(offsets)]
	for i, at := range offsets {
		if tuples[i][at] != tagValue {
			return i
		}
		floats[i], offsets[i] = FloatOfBits(binary.BigEndian.Uint64(tuples[i][at+1:at+9])), at+9
	}
	return len(offsets)
}

func decodeStrings(strings []string, tuples [][]byte, offsets []int) int {
	strings, tuples = strings[:len(offsets)], tuples[:len(offsets)]
	for i, at := range offsets {
		t := tuples[i]
		end := shortStringEnd(t, at)
		if t[at] != tagValue || end == 0 {
			return i
		}
		strings[i], offsets[i] = column.AsString(t[at+1:end]), end+1
	}
	return len(offsets)
}

// intOf returns the integer that some bytes begin with, and the length of its encoding.
func intOf(encoded *[9]byte) (n int64, size int) {
	return intIn(encoded[0], binary.BigEndian.Uint64(encoded[1:]))
}

// intIn is intOf, given the tag and a word that begins with the digits.
func intIn(tag byte, word uint64) (n int64, size int) {
	sign := int64(int8(^tag)) >> 7
	size = int(tag^byte(sign)) - tagZero
	return int64((word^uint64(sign))>>uint(64-8*size)) ^ sign, size + 1
}

// shortStringEnd returns the index of the byte that ends the string at an offset, if that is within a word, and else zero.
func shortStringEnd(t []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if cap(t)-at <= 8 {
		return 0
	}
	word := binary.LittleEndian.Uint64(t[at+1 : at+9])
	zeros := (word - ones) &^ word & highs
	end := at + 1 + bits.TrailingZeros64(zeros)/8
	if zeros == 0 || end+1 < len(t) && t[end+1] == escape {
		return 0
	}
	return end
}

func readInverted(t []byte, v *column.Vector, row int, arena *column.Arena) []byte {
	const longestScalar = 18
	size := len(t)
	switch v.Type.Kind.Layout() {
	case column.Strings:
		size = bytes.Index(t, []byte{0xFF, tagValue}) + 1
	case column.Ints, column.Floats, column.Decimals, column.Bools:
		size = min(size, longestScalar)
	}
	plain := append(arena.Tail(), t[:size]...)
	for i := range plain {
		plain[i] = ^plain[i]
	}
	rest := ReadValue(column.AsBytes(arena.Keep(plain)), v, row)
	return t[size-len(rest)+1:]
}
