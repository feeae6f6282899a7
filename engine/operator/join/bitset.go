package join

import (
	"math/bits"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/state"
)

// bitset is a set of row ids. Workers may change it at once if each has pages of its own.
type bitset []uint64

func (s *bitset) grow(pages int)   { *s = state.Grown(*s, pages*pageRows/64) }
func (s bitset) has(id int32) bool { return s[id>>6]>>(id&63)&1 != 0 }
func (s bitset) add(id int32)      { s[id>>6] |= 1 << (id & 63) }
func (s bitset) remove(id int32)   { s[id>>6] &^= 1 << (id & 63) }

// addRange adds the ids from one up to another.
func (s bitset) addRange(from, to int32) {
	for ; from < to; from = from&^63 + 64 {
		s[from>>6] |= (1<<min(to-from, 64) - 1) << (from & 63)
	}
}

// addAtomic is add for any number of workers at once.
func (s bitset) addAtomic(id int32) {
	if word, bit := &s[id>>6], uint64(1)<<(id&63); atomic.LoadUint64(word)&bit == 0 {
		atomic.OrUint64(word, bit)
	}
}

// pick returns the set of the places in a list whose ids are members. It is empty if s is.
func (s bitset) pick(ids []int32) (picked bitset) {
	if len(s) == 0 {
		return nil
	}
	picked.grow((len(ids) + pageRows - 1) / pageRows)
	for place, id := range ids {
		if s.has(id) {
			picked.add(int32(place))
		}
	}
	return picked
}

// appendMembers appends to dst, in order, the members from one id up to another.
func appendMembers[T int32 | uint64](dst []T, s bitset, from, to int32) []T {
	for ; from < to; from = from&^63 + 64 {
		word := s[from>>6] >> (from & 63) & (1<<min(to-from, 64) - 1)
		for ; word != 0; word &= word - 1 {
			dst = append(dst, T(from)+T(bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// sparseSet is a set of row ids whose members can be listed without reading the pages that have none.
type sparseSet struct {
	rows  bitset
	pages []uint32 // nonzero for a page that has members
}

func (s *sparseSet) grow(pages int) {
	s.rows.grow(pages)
	s.pages = state.Grown(s.pages, pages)
}

// add may be called by several workers at once.
func (s *sparseSet) add(id int32) {
	s.rows.addAtomic(id)
	if flag := &s.pages[id>>pageBits]; atomic.LoadUint32(flag) == 0 {
		atomic.StoreUint32(flag, 1)
	}
}

// addRange adds some ids of one page.
func (s *sparseSet) addRange(from, to int32) {
	s.rows.addRange(from, to)
	s.pages[from>>pageBits] = 1
}

// take appends a page's members to dst, and removes them.
func (s *sparseSet) take(dst []int32, page int) []int32 {
	if page >= len(s.pages) || s.pages[page] == 0 {
		return dst
	}
	from := int32(page << pageBits)
	dst, s.pages[page] = appendMembers(dst, s.rows, from, from+pageRows), 0
	clear(s.rows[from>>6:][:pageRows/64])
	return dst
}
