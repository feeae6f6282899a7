package spill

import (
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// sortByCode sorts words by their upper halves. Ties whose lower halves rise keep their order. It returns memory for the next call too.
// It is not state.RadixSort, whose 8-bit digits suit short codes: for all 32 bits that reads the words eight times, and this four.
func sortByCode(words, spare []uint64) (_, _ []uint64) {
	const digitBits, digits, fewWords = 11, 1 << 11, 256
	if len(words) < fewWords {
		slices.Sort(words)
		return words, spare
	}
	var starts [3][digits]uint32
	for _, word := range words {
		starts[0][word>>32%digits]++
		starts[1][word>>(32+digitBits)%digits]++
		starts[2][word>>(32+2*digitBits)]++
	}
	spare = state.Extended(spare[:0], len(words))
	for pass := range starts {
		next, shift, at := &starts[pass], uint(32+pass*digitBits), uint32(0)
		for digit, count := range next {
			next[digit], at = at, at+count
		}
		for _, word := range words {
			digit := word >> (shift & 63) % digits
			spare[next[digit]] = word
			next[digit]++
		}
		words, spare = spare, words
	}
	return words, spare
}
