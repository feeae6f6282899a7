// Package tuple encodes rows as bytes that compare as the rows do. It is the one format
// of hash keys, sort keys and stored rows, so state is plain bytes whatever its types.
//
// A tuple is its values, one after another. Each starts with a tag, which is never 0x00 or
// 0xFF. NULL sorts first, -0.0 is stored as 0.0, and NaN equals itself and sorts last.
package tuple

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

const (
	tagNull     = 0x01
	tagEnd      = 0x02 // closes a list
	tagValue    = 0x03
	tagZero     = 0x80 // an integer of n bytes has tagZero+n, or tagZero-1-n if negative
	tagNullLast = 0xFE

	// A string ends at a zero byte; one within it is followed by escape.
	escape = 0xFF
)

// AppendValue appends the encoding of one value.
func AppendValue(dst []byte, v *column.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, tagNull)
	}
	switch v.Type.Kind.Layout() {
	case column.Bools:
		return appendBool(dst, v.Bools[row])
	case column.Ints:
		return AppendInt(dst, v.Ints[row])
	case column.Floats:
		return appendFloat(dst, v.Floats[row])
	case column.Decimals:
		return appendDecimal(dst, v.Decimals[row])
	case column.Strings:
		return appendString(dst, v.Strings[row])
	case column.Lists:
		return appendList(dst, v, v.Spans[row])
	}
	dst = append(dst, tagValue)
	for _, child := range v.Children {
		dst = AppendValue(dst, child, row)
	}
	return dst
}

// ReadValue decodes the first value of src into a row of v that is not NULL, and
// returns the rest of src. Strings share their bytes with src.
func ReadValue(src []byte, v *column.Vector, row int) []byte {
	if src[0] == tagNull {
		v.SetNull(row)
		return src[1:]
	}
	switch v.Type.Kind.Layout() {
	case column.Bools:
		v.Bools[row], src = src[0] != tagZero, src[1:]
	case column.Ints:
		v.Ints[row], src = ReadInt(src)
	case column.Floats:
		v.Floats[row], src = readFloat(src)
	case column.Decimals:
		v.Decimals[row], src = readDecimal(src)
	case column.Strings:
		v.Strings[row], src = readString(src)
	case column.Lists:
		v.Spans[row], src = readList(src, v)
	case column.Structs:
		src = src[1:]
		for _, child := range v.Children {
			src = ReadValue(src, child, row)
		}
	}
	return src
}

// IsNull reports whether the first value of a tuple is NULL.
func IsNull(src []byte) bool { return src[0] == tagNull }

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, tagZero+1)
	}
	return append(dst, tagZero)
}

// AppendInt appends the encoding of an integer, in as few bytes as it needs.
// It may overwrite up to eight bytes of dst's spare capacity beyond those.
func AppendInt(dst []byte, n int64) []byte {
	sign := n >> 63
	size := (bits.Len64(uint64(n^sign)) + 7) >> 3
	dst = append(dst, byte(tagZero+size)^byte(sign))
	return binary.BigEndian.AppendUint64(dst, uint64(n)<<((64-8*size)&63))[:len(dst)+size]
}

// ReadInt decodes an integer that is not NULL, and returns the rest of src.
func ReadInt(src []byte) (int64, []byte) {
	encoded := new([9]byte)
	if cap(src) >= len(encoded) {
		encoded = (*[9]byte)(src[:9])
	} else {
		copy(encoded[:], src)
	}
	n, size := intOf(encoded)
	return n, src[size:]
}

// FloatBits returns a word that sorts as a float does in a tuple.
func FloatBits(f float64) uint64 {
	if f != f {
		f = math.NaN()
	}
	b := math.Float64bits(f + 0) // adding zero turns -0.0 into 0.0
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// FloatOfBits undoes FloatBits.
func FloatOfBits(b uint64) float64 { return math.Float64frombits(b ^ (uint64(int64(^b)>>63) | 1<<63)) }

func appendFloat(dst []byte, f float64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, tagValue), FloatBits(f))
}

func readFloat(src []byte) (float64, []byte) {
	return FloatOfBits(binary.BigEndian.Uint64(src[1:])), src[9:]
}

// A decimal is two integers: the high half, and the low half made signed.
func appendDecimal(dst []byte, d column.Int128) []byte {
	return AppendInt(AppendInt(dst, d.Hi+int64(d.Lo>>63)), int64(d.Lo))
}

func readDecimal(src []byte) (column.Int128, []byte) {
	hi, src := ReadInt(src)
	lo, src := ReadInt(src)
	return column.Int128{Lo: uint64(lo), Hi: hi + lo>>63}, src
}

func appendString(dst []byte, s string) []byte {
	dst = append(dst, tagValue)
	for {
		zero := strings.IndexByte(s, 0)
		if zero < 0 {
			return append(append(dst, s...), 0)
		}
		dst, s = append(append(dst, s[:zero]...), 0, escape), s[zero+1:]
	}
}

func readString(src []byte) (string, []byte) {
	var unescaped []byte
	for src = src[1:]; ; {
		zero := bytes.IndexByte(src, 0)
		text, rest := src[:zero], src[zero+1:]
		if len(rest) > 0 && rest[0] == escape {
			unescaped, src = append(append(unescaped, text...), 0), rest[1:]
			continue
		}
		if unescaped != nil {
			text = append(unescaped, text...)
		}
		return column.AsString(text), rest
	}
}

// A list is its elements, each behind a tag so that a shorter list sorts first.
// A MAP's entries are sorted, because their order does not count towards equality.
func appendList(dst []byte, v *column.Vector, span column.Span) []byte {
	entry := func(dst []byte, i int32) []byte {
		dst = append(dst, tagValue)
		for _, child := range v.Children {
			dst = AppendValue(dst, child, int(i))
		}
		return dst
	}
	dst = append(dst, tagValue)
	if v.Type.Kind == column.Map && span.Len() > 1 {
		entries := make([][]byte, span.Len())
		for i := range entries {
			entries[i] = entry(nil, span.Start+int32(i))
		}
		slices.SortFunc(entries, bytes.Compare)
		return append(append(dst, slices.Concat(entries...)...), tagEnd)
	}
	for i := span.Start; i < span.End; i++ {
		dst = entry(dst, i)
	}
	return append(dst, tagEnd)
}

func readList(src []byte, v *column.Vector) (column.Span, []byte) {
	start := v.Children[0].Len
	for src = src[1:]; src[0] != tagEnd; {
		src = src[1:]
		for _, child := range v.Children {
			src = ReadValue(src, child, child.Extend())
		}
	}
	return column.Span{Start: int32(start), End: int32(v.Children[0].Len)}, src[1:]
}
