package scan

import (
	"iter"
	"math/bits"
	"unsafe"
)

// Reading a record is a chain of dependent steps: each value starts where the last one ended. Taking the same step
// in many records, one in each lane, hides that latency and keeps the branches predictable.

// LaneCount is how many records are read side by side.
const LaneCount = 64

// Lanes is a set of records that are read side by side.
type Lanes uint64

// FirstLanes returns the set of n lanes from zero.
func FirstLanes(n int) Lanes { return 1<<n - 1 }

// Lane returns the set of one lane.
func Lane(i int) Lanes { return 1 << (i % LaneCount) }

// First returns the lowest lane of a set that is not empty.
func (l Lanes) First() int { return bits.TrailingZeros64(uint64(l)) & (LaneCount - 1) }

// Len returns the number of lanes.
func (l Lanes) Len() int { return bits.OnesCount64(uint64(l)) }

// All yields each lane, in rising order.
func (l Lanes) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := l; rest != 0 && yield(rest.First()); rest &= rest - 1 {
		}
	}
}

// Ranges yields each range of consecutive lanes, as its first lane and the one after its last.
func (l Lanes) Ranges() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for rest := l; rest != 0; {
			carried := rest + rest&-rest
			if !yield(rest.First(), bits.TrailingZeros64(uint64(carried))) {
				return
			}
			rest &= carried
		}
	}
}

// Cursors has an offset within the segment for each lane, whether it is in use or not.
type Cursors [LaneCount]int32

// Advance moves some lanes on by n bytes.
func (at *Cursors) Advance(lanes Lanes, n int) {
	for from, to := range lanes.Ranges() {
		for i := range at[from:to] {
			at[from:to][i] += int32(n)
		}
	}
}

// LongestMatch is the most bytes that Match compares.
const LongestMatch = Padding

// Match returns those lanes whose next n bytes are the same as those at p.
func (w Segment) Match(at *Cursors, lanes Lanes, p, n int) Lanes {
	if !hasAVX2 {
		return matchPortable(w, at, lanes, p, n)
	}
	const width = 32
	for done := 0; done < n && lanes != 0; done += width {
		lanes &= matchAVX2(unsafe.Add(w.start, done), at, bits.Len64(uint64(lanes)), unsafe.Add(w.start, p+done), n-done)
	}
	return lanes
}

// matchPortable is Match without assembly.
func matchPortable(w Segment, at *Cursors, lanes Lanes, p, n int) Lanes {
	for done := 0; done < n && lanes != 0; done += 16 {
		rest := Segment{unsafe.Add(w.start, done)}
		first, second := rest.Word(p), rest.Word(p+8)
		inFirst, inSecond := lowBytes(n-done), lowBytes(n-done-8)
		var alike Lanes
		for i := bits.Len64(uint64(lanes)) - 1; i >= 0; i-- {
			q := int(at[i&(LaneCount-1)])
			differ := (rest.Word(q)^first)&inFirst | (rest.Word(q+8)^second)&inSecond
			alike += alike + Lanes(^differ&(differ-1)>>63)
		}
		lanes &= alike
	}
	return lanes
}

// lowBytes returns a mask of a word's lowest n bytes, with n clamped to between 0 and 8.
func lowBytes(n int) uint64 { return 1<<(8*max(n, 0)) - 1 }

// SkipStrings moves each lane past the JSON string, with no escape, that
// starts skip bytes after its cursor. It returns the lanes that have one.
func (w Segment) SkipStrings(m Stops, at *Cursors, lanes Lanes, skip int) Lanes {
	if !hasAVX2 {
		return skipStringsPortable(w, m, at, lanes, skip)
	}
	return skipStringsBMI(w.start, m.bits.start, at, lanes, skip)
}

// skipStringsPortable is SkipStrings without assembly.
func skipStringsPortable(w Segment, m Stops, at *Cursors, lanes Lanes, skip int) Lanes {
	for i := range lanes.All() {
		p := int(at[i]) + skip
		if stop := m.Next(p + 1); w.At(p) == '"' && w.At(stop) == '"' {
			at[i] = int32(stop + 1)
		} else {
			lanes &^= Lane(i)
		}
	}
	return lanes
}

// Texts sets each text to the bytes between a start and an end, without the first front and the last back bytes.
//
//go:noinline
func (w Segment) Texts(texts []string, starts, ends []int32, front, back int) {
	starts, ends = starts[:len(texts)], ends[:len(texts)]
	for i := range texts {
		texts[i] = w.Text(int(starts[i])+front, int(ends[i])-back)
	}
}

// Numbers holds a number for each lane, which is its Digits with the last Scale of them after the point.
type Numbers struct {
	Digits [LaneCount]int64
	Scale  [LaneCount]uint8
}

// longestNumber is the most bytes that ReadNumbers takes after a sign. The digits are then exact as a float64.
const longestNumber = 15

// ReadNumbers moves each lane past the short JSON number, with no exponent, that starts skip bytes
// after its cursor. It returns the lanes that have one, and those of them that have a fraction.
// Numbers may be nil. Scale is set only for a fraction.
func (w Segment) ReadNumbers(at *Cursors, lanes Lanes, skip int, into *Numbers) (read, fractions Lanes) {
	if !hasAVX2 {
		return readNumbersPortable(w, at, lanes, skip, into)
	}
	return readNumbersAVX2(w.start, at, lanes, skip, into)
}

// readNumbersPortable is ReadNumbers without assembly.
func readNumbersPortable(w Segment, at *Cursors, lanes Lanes, skip int, into *Numbers) (read, fractions Lanes) {
	for i := range lanes.All() {
		start, sign := int(at[i])+skip, int64(1)
		if w.At(start) == '-' {
			start, sign = start+1, -1
		}
		digits, point := w.appendDigits(0, start)
		end := point
		if w.At(point) == '.' {
			digits, end = w.appendDigits(digits, point+1)
		}
		if point == start || end == point+1 || end-start > longestNumber || w.At(end)|0x20 == 'e' || w.At(start) == '0' && point > start+1 {
			continue
		}
		at[i], read = int32(end), read|Lane(i)
		if end > point {
			fractions |= Lane(i)
		}
		if into != nil {
			if into.Digits[i] = sign * int64(digits); end > point {
				into.Scale[i] = uint8(end - point - 1)
			}
		}
	}
	return read, fractions
}

// appendDigits adds the digits at p to the end of a number, which may overflow.
func (w Segment) appendDigits(n uint64, p int) (_ uint64, end int) {
	for w.At(p)-'0' <= 9 {
		word := w.Word(p)
		count := CountDigits(word)
		n, p = n*PowerOfTen(count)+DigitsValue(word, count), p+count
	}
	return n, p
}

var powersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// PowerOfTen takes an exponent below 16.
func PowerOfTen(n int) uint64 { return powersOfTen[n&15] }
