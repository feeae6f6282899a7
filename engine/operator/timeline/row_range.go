package timeline

import (
	"bytes"
	"sort"
)

// span is the half-open interval of ordinals [from, to).
type span struct{ from, to int64 }

func (p span) len() int64               { return p.to - p.from }
func (p span) holds(ordinal int64) bool { return p.from <= ordinal && ordinal < p.to }

// rowRange is a span of one key's rows, loaded for fast access. It can also read, more slowly,
// any other row that the key stores. It is valid until the key's rows change.
type rowRange struct {
	span
	base *timeline
	key  int32
	kept span
	// Once it is loaded, these have an element for each of its ordinals.
	entries []int32
	rows    [][]byte
}

// rangeBuffer is shared by the ranges that are loaded together.
type rangeBuffer struct {
	entries []int32
	rows    [][]byte
}

func (m *rangeBuffer) reset() { m.entries, m.rows = m.entries[:0], m.rows[:0] }

// rangeOf returns an empty range at the end of a key's rows.
func (t *timeline) rangeOf(key int32) rowRange {
	first := t.progress[key].freed
	end := first + t.rows.Total(key)
	return rowRange{span: span{end, end}, base: t, key: key, kept: span{first, end}}
}

// load sets the range's span, and reads its rows from the tree.
func (s *rowRange) load(p span, m *rangeBuffer) {
	start, trees := len(m.entries), &s.base.rows
	m.entries = trees.AppendRange(m.entries, s.key, p.from-s.kept.from, p.to-s.kept.from)
	for _, entry := range m.entries[start:] {
		m.rows = append(m.rows, trees.Value(entry))
	}
	s.span, s.entries, s.rows = p, m.entries[start:], m.rows[start:]
}

// entry returns the id of the row at an ordinal, which its copies share.
func (s *rowRange) entry(ordinal int64) int32 {
	if i := uint64(ordinal - s.from); i < uint64(len(s.entries)) {
		return s.entries[i]
	}
	return s.base.rows.At(s.key, ordinal-s.kept.from)
}

func (s *rowRange) at(ordinal int64) timedRow {
	if i := uint64(ordinal - s.from); i < uint64(len(s.rows)) {
		return s.rows[i]
	}
	return s.stored(ordinal)
}

// stored returns the row at an ordinal of the tree.
func (s *rowRange) stored(ordinal int64) timedRow {
	return s.base.rows.Value(s.base.rows.At(s.key, ordinal-s.kept.from))
}

// seek returns the first stored ordinal whose row satisfies reached, or else the end. It
// gallops outwards from a guess, so its cost is logarithmic in the distance from there.
func (s *rowRange) seek(guess int64, reached func(timedRow) bool) int64 {
	low := min(max(guess, s.kept.from), s.kept.to)
	high := low
	for step := int64(1); low > s.kept.from && reached(s.at(low-1)); step *= 2 {
		low, high = max(low-step, s.kept.from), low-1
	}
	for step := int64(1); high < s.kept.to && !reached(s.at(high)); step *= 2 {
		low, high = high+1, min(high+step, s.kept.to)
	}
	return low + int64(sort.Search(int(high-low), func(i int) bool { return reached(s.at(low + int64(i))) }))
}

// before returns the ordinal where a row's copies start, or would.
func (s *rowRange) before(guess int64, row timedRow) int64 {
	return s.seek(guess, func(r timedRow) bool { return bytes.Compare(r, row) >= 0 })
}

// after returns the ordinal where a row's copies end, or would.
func (s *rowRange) after(guess int64, row timedRow) int64 {
	return s.seek(guess, func(r timedRow) bool { return bytes.Compare(r, row) > 0 })
}

// peers returns the ordinals of the rows whose order equals that of the row at an ordinal.
func (s *rowRange) peers(ordinal int64) span {
	order := s.at(ordinal).order()
	return span{s.seek(ordinal, func(r timedRow) bool { return bytes.Compare(r.order(), order) >= 0 }), s.peersEnd(ordinal)}
}

func (s *rowRange) peersEnd(ordinal int64) int64 {
	const few = 8 // which are cheaper to step through than to search
	order, end := s.at(ordinal).order(), ordinal+1
	for ; end < ordinal+few; end++ {
		if end == s.kept.to || !bytes.Equal(s.at(end).order(), order) {
			return end
		}
	}
	return s.seek(end, func(r timedRow) bool { return bytes.Compare(r.order(), order) > 0 })
}
