// Package variant encodes the values of the type VARIANT, each of which has a type of its own.
//
// A value is a string whose bytes compare as the values do: booleans, then numbers, then text, then arrays and objects.
// Equal numbers have equal bytes, so 20 and 20.0 are one value. Operators therefore group, sort and join it as they do any string.
// Checkpoints hold these bytes, so the encoding must not change.
package variant

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/streamsql/streamsql/engine/column"
)

// Class is the type of one value.
type Class uint8

// The classes.
const (
	Boolean  Class = iota
	Integer        // that fits a BIGINT
	Wide           // a larger integer, of up to 38 digits
	Float          // any other number
	Text           // a string
	Document       // an array or object, as JSON
)

// A value's first byte. A number's is zero plus the length of its floor, or zero-1 less that length if the floor is negative.
const (
	tagFalse, tagTrue    = 1, 2
	tagZero              = 0x18
	tagText, tagDocument = 0x30, 0x31
)

// A number is its floor, clamped to 64 bits. One that is no Integer goes on with the nearest float, and a Wide one then with its 128 bits.
const floatBytes, wideBytes = 8, 16

// AppendBool appends true or false.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, tagTrue)
	}
	return append(dst, tagFalse)
}

// AppendInt appends an integer.
func AppendInt(dst []byte, n int64) []byte {
	if n == math.MinInt64 { // it has a float, so that lesser numbers can sort before it
		return appendFloatBits(appendFloor(dst, n), math.MinInt64)
	}
	return appendFloor(dst, n)
}

func appendFloor(dst []byte, n int64) []byte {
	sign := int(n >> 63)
	length := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	dst = binary.BigEndian.AppendUint64(append(dst, byte(tagZero+(length^sign))), uint64(n)<<(64-8*length))
	return dst[:len(dst)-8+length]
}

// AppendFloat appends a number, which becomes an Integer if it is whole and fits.
func AppendFloat(dst []byte, f float64) []byte {
	floor := int64(math.MaxInt64)
	switch {
	case f != f:
		f = math.NaN()
	case f <= math.MinInt64:
		floor = math.MinInt64
	case f < 1<<63:
		if floor = int64(math.Floor(f)); float64(floor) == f {
			return appendFloor(dst, floor)
		}
	}
	return appendFloatBits(appendFloor(dst, floor), f)
}

func appendFloatBits(dst []byte, f float64) []byte {
	b := math.Float64bits(f)
	return binary.BigEndian.AppendUint64(dst, b^(uint64(int64(b)>>63)|1<<63))
}

// AppendWide appends an integer of any size.
func AppendWide(dst []byte, x column.Int128) []byte {
	if n, fits := x.Int64(); fits {
		return AppendInt(dst, n)
	}
	nearest, _ := x.Big().Float64()
	if nearest == math.MinInt64 { // x is less than that
		nearest = math.Nextafter(nearest, math.Inf(-1))
	}
	dst = AppendFloat(dst, nearest)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)^1<<63), x.Lo)
}

// AppendText appends a string.
func AppendText(dst []byte, s string) []byte { return append(append(dst, tagText), s...) }

// AppendDocument appends an array or object, given as JSON on one line.
func AppendDocument(dst []byte, json string) []byte { return append(append(dst, tagDocument), json...) }

// Value is an encoded value. Its other methods must suit its Class.
type Value string

// floorLength returns how many bytes a number's floor has after its tag.
func (v Value) floorLength() int {
	length := int(v[0]) - tagZero
	return length ^ length>>63
}

// Class returns the value's type.
func (v Value) Class() Class {
	switch {
	case v[0] <= tagTrue:
		return Boolean
	case v[0] == tagText:
		return Text
	case v[0] == tagDocument:
		return Document
	}
	switch rest := len(v) - 1 - v.floorLength(); {
	case rest == 0, rest == floatBytes && v[0] < tagZero && v.storedFloat() == math.MinInt64:
		return Integer
	case rest == floatBytes:
		return Float
	}
	return Wide
}

// IsNumber reports whether the class is Integer, Wide or Float.
func (v Value) IsNumber() bool { return tagTrue < v[0] && v[0] < tagText }

// IsPlainInteger is a quick test for an Integer, which fails only for the least one.
func (v Value) IsPlainInteger() bool { return v[0] < tagText && len(v) == 1+v.floorLength() }

// Bool returns a Boolean.
func (v Value) Bool() bool { return v[0] == tagTrue }

// Int returns an Integer.
func (v Value) Int() int64 {
	n := (int64(v[0]) - tagZero) >> 63
	for i := range v.floorLength() {
		n = n<<8 | int64(v[1+i])
	}
	return n
}

// Float returns the nearest float to any number.
func (v Value) Float() float64 {
	if v.IsPlainInteger() {
		return float64(v.Int())
	}
	return v.storedFloat()
}

func (v Value) storedFloat() float64 {
	b := binary.BigEndian.Uint64(column.AsBytes(string(v[1+v.floorLength():])))
	return math.Float64frombits(b ^ (uint64(int64(^b)>>63) | 1<<63))
}

// Wide returns a Wide integer.
func (v Value) Wide() column.Int128 {
	b := column.AsBytes(string(v[len(v)-wideBytes:]))
	return column.Int128{Hi: int64(binary.BigEndian.Uint64(b) ^ 1<<63), Lo: binary.BigEndian.Uint64(b[8:])}
}

// Text returns a Text, or the JSON of a Document.
func (v Value) Text() string { return string(v[1:]) }

// Int returns an integer's encoding, which it keeps in an arena.
func Int(n int64, arena *column.Arena) string { return arena.Keep(AppendInt(arena.Tail(), n)) }
