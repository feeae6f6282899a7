package format

import (
	"math"
	"math/bits"

	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
)

// These fast paths read plain numbers eight digits at a time, and return where they stopped. They accept only what JSON allows, so no
// leading zero. If the value does not end where they stopped, the caller must parse it with package text instead.

// ReadNumbers reads the number that starts skip bytes after each lane's cursor into a vector that HasFastNumbers, with lane 0 at the
// given row. It returns the lanes that it read, and advances their cursors. Other cursors become undefined.
func ReadNumbers(w scan.Segment, at *scan.Cursors, lanes scan.Lanes, skip int, scratch *scan.Numbers, v *column.Vector, row int, arena *column.Arena) scan.Lanes {
	switch v.Type.Kind {
	case column.Variant:
		return readVariants(w, at, lanes, skip, scratch, v.Strings[row:], arena)
	case column.Double:
		return readDoubles(w, at, lanes, skip, scratch, v.Floats[row:])
	}
	read, fractions := w.ReadNumbers(at, lanes, skip, scratch)
	read &^= fractions
	for from, to := range read.Ranges() {
		copy(v.Ints[row+from:], scratch.Digits[from:to])
	}
	if kind := v.Type.Kind; kind != column.BigInt {
		var widest int64
		for i := range read.All() {
			widest |= scratch.Digits[i] ^ scratch.Digits[i]>>63
		}
		if !kind.Holds(widest) {
			return 0
		}
	}
	return read
}

func readDoubles(w scan.Segment, at *scan.Cursors, lanes scan.Lanes, skip int, scratch *scan.Numbers, values []float64) scan.Lanes {
	before := *at
	clear(scratch.Scale[:])
	read, _ := w.ReadNumbers(at, lanes, skip, scratch)
	for i := range read.All() {
		values[i] = float64(scratch.Digits[i]) / float64(int64(scan.PowerOfTen(int(scratch.Scale[i])))) // both operands are exact, so this rounds once
		if w.Word(int(before[i])+skip)&0xffff == '-'|'0'<<8 && scratch.Digits[i] == 0 {
			values[i] = math.Copysign(0, -1)
		}
	}
	for i := range (lanes &^ read).All() {
		p := int(before[i]) + skip
		var end int
		if values[i], end = ReadDouble(w, p); end > p && w.At(end)-'0' > 9 && w.At(end)|0x20 != 'e' {
			at[i], read = int32(end), read|scan.Lane(i)
		}
	}
	return read
}

// ReadInt reads an integer of up to 16 digits at p.
func ReadInt(w scan.Segment, p int) (n int64, end int) {
	end, word, sign := p, w.Word(p), int64(1)
	if byte(word) == '-' {
		end, word, sign = p+1, w.Word(p+1), -1
	}
	count := scan.CountDigits(word)
	if count == 0 || byte(word) == '0' && count > 1 {
		return 0, p
	}
	value := scan.DigitsValue(word, count)
	if count == 8 && w.At(end+8)-'0' <= 9 {
		word = w.Word(end + 8)
		more := scan.CountDigits(word)
		value, count = value*scan.PowerOfTen(more)+scan.DigitsValue(word, more), count+more
	}
	return sign * int64(value), end + count
}

// ReadDouble reads a number at p that has no exponent: up to 15 digits, or up to 19 if it has a fraction.
func ReadDouble(w scan.Segment, p int) (f float64, end int) {
	whole, end := ReadInt(w, p)
	if end == p {
		return 0, p
	}
	digits, count := uint64(max(whole, -whole)), 0
	if word := w.Word(end + 1); w.At(end) == '.' && byte(word)-'0' <= 9 {
		count = scan.CountDigits(word)
		digits, end = digits*scan.PowerOfTen(count)+scan.DigitsValue(word, count), end+1+count
	}
	switch {
	case end-p <= 15 && (count < 8 || w.At(end)-'0' > 9):
		f = float64(int64(digits)) / float64(int64(scan.PowerOfTen(count))) // both operands are exact, so this rounds once
	case count == 0:
		return 0, p
	default:
		if f, end = readLongFraction(w, end-count, whole); end < 0 {
			return 0, p
		}
	}
	if w.At(p) == '-' {
		f = -f
	}
	return f, end
}

// readLongFraction returns the magnitude of a number whose fraction starts at p. It is for the 16 or 17 digits
// with which programs print a computed DOUBLE. end is -1 if the digits do not fit in 64 bits.
func readLongFraction(w scan.Segment, p int, whole int64) (f float64, end int) {
	digits, scale := uint64(max(whole, -whole)), uint64(1)
	for w.At(p)-'0' <= 9 {
		word := w.Word(p)
		count := scan.CountDigits(word)
		power := scan.PowerOfTen(count)
		if over, _ := bits.Mul64(max(digits+1, scale), power); over != 0 {
			return 0, -1
		}
		digits, scale, p = digits*power+scan.DigitsValue(word, count), scale*power, p+count
	}
	return quotient(digits, scale), p
}

// quotient returns n / d, correctly rounded. It computes over 60 bits, and sets the lowest if there is a remainder.
func quotient(n, d uint64) float64 {
	nShift, dShift := bits.LeadingZeros64(n), bits.LeadingZeros64(d)
	n <<= nShift
	q, remainder := bits.Div64(n>>2, n<<62, d<<dShift)
	const bias, mantissaBits = 1023, 52
	powerOfTwo := math.Float64frombits(uint64(bias+dShift-nShift-62) << mantissaBits)
	return float64(int64(q|min(remainder, 1))) * powerOfTwo
}
