package aggregate

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// cumulativeRun is sorted pairs of words: a number's sortBits, and the sum of the counts up to and including its own.
type cumulativeRun []byte

const pairBytes = 16

func (r cumulativeRun) len() int          { return len(r) / pairBytes }
func (r cumulativeRun) bits(i int) uint64 { return binary.LittleEndian.Uint64(r[i*pairBytes:]) }

// before returns the sum of the counts of the first n numbers.
func (r cumulativeRun) before(n int) int64 {
	if n == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[n*pairBytes-8:]))
}

// with adds a number that is greater than the others, given the sum of all counts with its own.
func (r cumulativeRun) with(bits uint64, total int64) cumulativeRun {
	if total == r.before(r.len()) {
		return r
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(r, bits), uint64(total))
}

// upTo counts the numbers that are no greater than one, given that the count is from low to high.
func (r cumulativeRun) upTo(bits uint64, low, high int) int {
	for low < high {
		if middle := (low + high) / 2; r.bits(middle) <= bits {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// mergeRuns returns the sum of two runs, in the memory of dst.
func mergeRuns(dst, x, y cumulativeRun) cumulativeRun {
	dst = state.Extended(dst[:0], len(x)+len(y))[:0]
	for i, j := 0, 0; i < x.len() || j < y.len(); {
		a, b := uint64(math.MaxUint64), uint64(math.MaxUint64)
		if i < x.len() {
			a = x.bits(i)
		}
		if j < y.len() {
			b = y.bits(j)
		}
		if a <= b && i < x.len() {
			i++
		}
		if b <= a && j < y.len() {
			j++
		}
		dst = dst.with(min(a, b), x.before(i)+y.before(j))
	}
	return dst
}

// searchRange is the part of a run, from low up to high, that a binary search has not ruled out.
type searchRange struct {
	run              cumulativeRun
	low, high, probe int
}

// bitsAt returns the bits of the number that holds a place, from zero, among those of several runs.
func bitsAt(ranges []searchRange, place int64) uint64 {
	for i := range ranges {
		ranges[i].low, ranges[i].high = 0, ranges[i].run.len()
	}
	var found uint64
	for {
		widest := slices.MaxFunc(ranges, func(x, y searchRange) int { return (x.high - x.low) - (y.high - y.low) })
		if widest.low == widest.high {
			return found
		}
		pivot, total := widest.run.bits((widest.low+widest.high)/2), int64(0)
		for i := range ranges {
			w := &ranges[i]
			w.probe = w.run.upTo(pivot, w.low, w.high)
			total += w.run.before(w.probe)
		}
		for i := range ranges {
			if w := &ranges[i]; total <= place {
				w.low = w.probe
			} else if found, w.high = pivot, w.probe; w.high > w.low && w.run.bits(w.high-1) == pivot {
				w.high--
			}
		}
	}
}
