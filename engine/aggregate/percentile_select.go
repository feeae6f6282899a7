package aggregate

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// maxLooseBytes is where an exactPercentile starts to sort after all, since only then are equal numbers kept once.
const maxLooseBytes = 64 << 20

// addLoose reports whether it could take the numbers, which must each count once.
func (a *exactPercentile) addLoose(s *percentileScratch, group int32, numbers []tuple.SortEntry) bool {
	if a.loose.slab.Bytes() > maxLooseBytes {
		return false
	}
	words := s.fresh[:0]
	for _, number := range numbers {
		if number.Ref != 1 {
			return false
		}
		words = binary.LittleEndian.AppendUint64(words, number.Head)
	}
	s.fresh = words
	a.loose.add(group, words)
	return true
}

// looseOf returns a group's loose numbers.
func (a *exactPercentile) looseOf(s *percentileScratch, group int32) []uint64 {
	s.words = s.words[:0]
	for _, run := range a.loose.of(group) {
		s.words = state.Extended(s.words, len(run)/8)
		for i, added := 0, s.words[len(s.words)-len(run)/8:]; i < len(added); i++ {
			added[i] = binary.LittleEndian.Uint64(run[8*i:])
		}
	}
	return s.words
}

// sortLoose moves a group's loose numbers to its sorted runs.
func (a *exactPercentile) sortLoose(s *percentileScratch, group int32) {
	if a.loose.byGroup.Empty(group) {
		return
	}
	words := a.looseOf(s, group)
	s.sorted = state.Extended(s.sorted[:0], len(words))
	for i, word := range words {
		s.sorted[i] = tuple.SortEntry{Head: word, Ref: 1}
	}
	a.loose.Clear([]int32{group})
	a.pushNumbers(s, group, s.sorted)
}

// selection finds the words at some places in their order, without sorting them all.
type selection struct {
	words []uint64
	// No word before split is greater than any from there on.
	split int
}

func (s *selection) at(place int64) uint64 {
	switch at := int(place); {
	case at == s.split:
		return slices.Min(s.words[at:])
	case at < s.split:
		quickselect(s.words[:s.split], at)
	default:
		quickselect(s.words[s.split:], at-s.split)
	}
	s.split = int(place) + 1
	return s.words[place]
}

// quickselect puts at an index the word that sorting would, with none greater before it and none less after it.
func quickselect(words []uint64, at int) {
	const few = 12
	for tries := 2 * bits.Len(uint(len(words))); len(words) > few && tries > 0; tries-- {
		x, y, z := words[0], words[len(words)/2], words[len(words)-1]
		pivot := max(min(x, y), min(max(x, y), z))
		less := partitionBelow(words, pivot)
		if at < less {
			words = words[:less]
			continue
		}
		if less == 0 { // the pivot is the least, so its copies are set aside
			if less = partitionBelow(words, pivot+1); at < less {
				return
			}
		}
		words, at = words[less:], at-less
	}
	slices.Sort(words)
}

// partitionBelow moves the words below a pivot to the front, without a branch to mispredict, and counts them.
func partitionBelow(words []uint64, pivot uint64) (less int) {
	for i, word := range words {
		words[i], words[less] = words[less], word
		_, below := bits.Sub64(word, pivot, 0)
		less += int(below)
	}
	return less
}
