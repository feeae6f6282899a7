// Package variant encodes the values of the type VARIANT, each of which has a type of its own.
//
// A value is a string whose bytes compare as the values do: booleans, then numbers, then times, then text, then arrays and objects.
// Text that spells a number or a time sorts beside that, and is otherwise like any text: "1.10" is not "1.1".
// Equal numbers have equal bytes, so 20 and 20.0 are one value. Operators therefore group, sort and join it as they do any string.
// Checkpoints hold these bytes, so the encoding must not change.
package variant

import (
	"encoding/binary"
	"math"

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

// A value's first byte. A number's says whether its floor is small, or lies below or above the small ones.
const (
	tagFalse, tagTrue            = 1, 2
	tagBelow, tagSmall, tagAbove = 0x17, 0x18, 0x19
	tagInstant                   = 0x28
	tagText, tagDocument         = 0x30, 0x31
)

// A number begins with its floor, clamped to 64 bits. One that is no Integer goes on with the nearest float, and a Wide one then with its 128 bits.
const smallBytes, largeBytes, floatBytes, wideBytes = 8, 1 + 8, 8, 16

// Text that spells a number or a time begins with that as its sort key, padded to be longer than any number.
const keyBytes, keyPadding = largeBytes + floatBytes + wideBytes + 1, 1

// A small floor is one word: zero, plus 256 times the floor. So it has few zero bytes, which a tuple would have to escape, and
// its first seven bytes, by which a top-N judges rows, tell it from any other.
const zero, leastSmall, mostSmall = tagSmall<<56 | 0x41414141414141, -1 << 46, 1 << 46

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
	switch {
	case n < leastSmall:
		dst = append(dst, tagBelow)
	case n > mostSmall:
		dst = append(dst, tagAbove)
	default:
		n = zero + n<<8
	}
	return binary.BigEndian.AppendUint64(dst, uint64(n))
}

// EncodeInts encodes some rows of values into the same rows of dst.
func EncodeInts(dst []string, values []int64, rows []int32, arena *column.Arena) {
	room := column.AsBytes(arena.Keep(append(arena.Tail(), make([]byte, smallBytes*len(rows))...)))
	for _, row := range rows {
		if n := values[row]; leastSmall <= n && n <= mostSmall {
			binary.BigEndian.PutUint64(room, uint64(zero+n<<8))
			dst[row], room = column.AsString(room[:smallBytes]), room[smallBytes:]
		} else {
			dst[row] = arena.Keep(AppendInt(arena.Tail(), n))
		}
	}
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

// AppendText appends a string that spells no number or time. text.EncodeText takes any.
func AppendText(dst []byte, s string) []byte { return append(append(dst, tagText), s...) }

// AppendInstant appends the sort key of a time, which is no value until AppendSpelling has followed.
func AppendInstant(dst []byte, micros int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, tagInstant), uint64(micros)^1<<63)
}

// AppendSpelling turns the number or instant at dst[start:] into the Text that spells it.
func AppendSpelling(dst []byte, start int, s string) []byte {
	for len(dst) < start+keyBytes {
		dst = append(dst, keyPadding)
	}
	return append(dst, s...)
}

// AppendDocument appends an array or object, given as JSON on one line.
func AppendDocument(dst []byte, json string) []byte { return append(append(dst, tagDocument), json...) }

// Value is an encoded value. Its other methods must suit its Class.
type Value string

// Class returns the value's type.
func (v Value) Class() Class {
	switch {
	case v.IsPlainInteger():
		return Integer
	case v[0] <= tagTrue:
		return Boolean
	case v[0] == tagDocument:
		return Document
	case !v.IsNumber():
		return Text
	case len(v) > largeBytes+floatBytes:
		return Wide
	case v.storedFloat() == math.MinInt64:
		return Integer
	}
	return Float
}

// IsNumber reports whether the class is Integer, Wide or Float.
func (v Value) IsNumber() bool { return len(v) < keyBytes && v[0]-tagBelow <= tagAbove-tagBelow }

// IsPlainInteger is a quick test for an Integer, which fails only for the least one.
func (v Value) IsPlainInteger() bool { return len(v) <= largeBytes && v.IsNumber() }

// Bool returns a Boolean.
func (v Value) Bool() bool { return v[0] == tagTrue }

// Int returns an Integer.
func (v Value) Int() int64 {
	if len(v) == smallBytes {
		return (int64(v.word(0)) - zero) >> 8
	}
	return int64(v.word(1))
}

func (v Value) word(at int) uint64 { return binary.BigEndian.Uint64(column.AsBytes(string(v[at:]))) }

// Float returns the nearest float to any number.
func (v Value) Float() float64 {
	if len(v) <= largeBytes {
		return float64(v.Int())
	}
	return v.storedFloat()
}

func (v Value) storedFloat() float64 {
	b := v.word(min(len(v)-floatBytes, largeBytes))
	return math.Float64frombits(b ^ (uint64(int64(^b)>>63) | 1<<63))
}

// Wide returns a Wide integer.
func (v Value) Wide() column.Int128 {
	return column.Int128{Hi: int64(v.word(len(v)-wideBytes) ^ 1<<63), Lo: v.word(len(v) - wideBytes/2)}
}

// Text returns a Text, or the JSON of a Document.
func (v Value) Text() string {
	if v[0] < tagText {
		return string(v[keyBytes:])
	}
	return string(v[1:])
}

// Midnight returns the start of the day, in microseconds, if the value is the Text of a date such as 2026-03-01.
func (v Value) Midnight() (micros int64, ok bool) {
	if len(v) != keyBytes+len("2026-03-01") || v[0] != tagInstant {
		return 0, false
	}
	return int64(v.word(1) ^ 1<<63), true
}

// AllIntegers reports whether some rows of values are all plain integers.
func AllIntegers(values []string, rows []int32) bool {
	for _, row := range rows {
		if !Value(values[row]).IsPlainInteger() {
			return false
		}
	}
	return true
}
