package tuple

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// These write whole words into the room that Encoder.reserve has made. They give the bytes that AppendValue and reorder would.

// putColumn adds a value to each row. It reports false, and adds none, if one might not fit.
func (e *Encoder) putColumn(v *column.Vector, key SortKey, rows []int32) bool {
	memory, ends, nulls := e.memory, e.ends[:len(rows)], v.Nulls
	switch layout := v.Type.Kind.Layout(); {
	case layout == column.Ints && len(nulls) == 0 && !key.Descending:
		e.pieces = column.Resized(e.pieces, len(rows))
		e.shortInts(e.pieces, v, rows)
		putShorts(memory, ends, e.pieces)
	case layout == column.Floats && len(nulls) == 0 && !key.Descending:
		for i, row := range rows {
			room := (*[9]byte)(memory[ends[i]:])
			room[0], ends[i] = tagValue, ends[i]+len(room)
			binary.BigEndian.PutUint64(room[1:], FloatBits(v.Floats[row]))
		}
	case layout == column.Bools && len(nulls) == 0 && !key.Descending:
		for i, row := range rows {
			tag := byte(tagZero)
			if v.Bools[row] {
				tag++
			}
			memory[ends[i]], ends[i] = tag, ends[i]+1
		}
	case layout == column.Strings && !key.Descending:
		return putStrings(memory, ends, v, key.nullTag(), rows)
	case layout == column.Ints, layout == column.Decimals:
		putNumbers(memory, ends, v, key, rows)
	case layout == column.Floats, layout == column.Bools:
		for i, row := range rows {
			ends[i] = len(reorder(AppendValue(memory[:ends[i]], v, int(row)), ends[i], key))
		}
	default:
		return false
	}
	return true
}

func (key SortKey) nullTag() byte {
	if key.NullsFirst {
		return tagNull
	}
	return tagNullLast
}

// flip returns the mask that makes an integer sort as the key says. Inverting an integer's encoding inverts the integer.
func (key SortKey) flip() int64 {
	if key.Descending {
		return -1
	}
	return 0
}

//go:noinline
func putShorts(memory []byte, ends []int, values []Short) {
	ends = ends[:len(values)]
	for i, value := range values {
		room := (*[slack]byte)(memory[ends[i] : ends[i]+slack])
		binary.LittleEndian.PutUint64(room[:], value.Lo)
		binary.LittleEndian.PutUint64(room[8:], value.Hi)
		ends[i] += value.Len()
	}
}

func putInt(memory []byte, at int, n int64) (end int) {
	room, size := (*[9]byte)(memory[at:]), (bits.Len64(uint64(n^n>>63))+7)>>3
	room[0] = byte(tagZero+size) ^ byte(n>>63)
	binary.BigEndian.PutUint64(room[1:], uint64(n)<<((64-8*size)&63))
	return at + 1 + size
}

func putNumbers(memory []byte, ends []int, v *column.Vector, key SortKey, rows []int32) {
	flip, null, decimal := key.flip(), key.nullTag(), v.Type.Kind == column.Decimal
	for i, row := range rows {
		end := ends[i]
		switch {
		case v.IsNull(int(row)):
			memory[end], ends[i] = null, end+1
			continue
		case decimal:
			d := v.Decimals[row]
			end = putInt(memory, putInt(memory, end, (d.Hi+int64(d.Lo>>63))^flip), int64(d.Lo)^flip)
		default:
			end = putInt(memory, end, v.Ints[row]^flip)
		}
		memory[end], ends[i] = tagValue, end-int(flip) // which counts only if it descends
	}
}

// putStrings gives up at a zero byte, whose escape has no room.
func putStrings(memory []byte, ends []int, v *column.Vector, null byte, rows []int32) bool {
	for i, row := range rows {
		at := ends[i]
		if v.IsNull(int(row)) {
			memory[at], ends[i] = null, at+1
			continue
		}
		s, zero := v.Strings[row], false
		if len(s) <= ShortBytes {
			lo, hi := firstBytes(s)
			room := (*[1 + slack]byte)(memory[at:])
			binary.LittleEndian.PutUint64(room[1:], lo)
			binary.LittleEndian.PutUint64(room[9:], hi)
			zero = hasZero(lo, hi, len(s))
		} else {
			copy(memory[at+1:], s)
			zero = strings.IndexByte(s, 0) >= 0
		}
		if zero {
			takeBackStrings(ends, v, rows[:i])
			return false
		}
		memory[at], memory[at+1+len(s)], ends[i] = tagValue, 0, at+2+len(s)
	}
	return true
}

func takeBackStrings(ends []int, v *column.Vector, rows []int32) {
	for i, row := range rows {
		if ends[i]--; !v.IsNull(int(row)) {
			ends[i] -= len(v.Strings[row]) + 1
		}
	}
}

// hasZero reports whether one of the first n bytes of two words is zero.
func hasZero(lo, hi uint64, n int) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	mask := &byteMasks[n&ShortBytes]
	return ((lo-ones)&^lo&mask.Lo|(hi-ones)&^hi&mask.Hi)&highs != 0
}
