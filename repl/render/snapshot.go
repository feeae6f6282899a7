package render

import (
	"slices"
	"sort"
)

// snapshot is a result after some batch, with its open rows in their places. It never changes.
type snapshot struct {
	closed rowList
	// keys is set if the closed rows are sorted keys. Otherwise they are tuples, and the open rows follow them.
	keys *rowKeys
	open openRows
	// from is the first place that can be read, and unkept counts the rows after the last.
	from, unkept int64
}

// to returns the place after the last that can be read.
func (s snapshot) to() int64 { return s.closed.end() + int64(len(s.open.keys)) }

func (s snapshot) total() int64 { return s.to() + s.unkept }

// placeOf returns the place of the open row at an index.
func (s snapshot) placeOf(i int) int64 {
	if s.keys == nil || s.keys.result.Order == AsTheyCome {
		return int64(i) + s.closed.end()
	}
	return int64(i) + s.closed.before(s.open.keys[i])
}

// openBefore counts the open rows before a place.
func (s snapshot) openBefore(place int64) int {
	return sort.Search(len(s.open.keys), func(i int) bool { return s.placeOf(i) >= place })
}

// tuples returns the rows between two places, and which of them are open.
func (s snapshot) tuples(from, to int64) (tuples [][]byte, open []bool) {
	first, end := s.openBefore(from), s.openBefore(to)
	closed := s.closed.slice(from-int64(first), to-int64(end))
	for i := 0; s.keys != nil && i < len(closed); i++ {
		closed[i] = s.keys.row(closed[i])
	}
	tuples, open = slices.Grow(tuples, int(to-from)), make([]bool, to-from)
	for i := first; i < end; i++ {
		at := int(s.placeOf(i) - from)
		tuples, closed = append(tuples, closed[:at-len(tuples)]...), closed[at-len(tuples):]
		tuples, open[at] = append(tuples, s.open.rowOf(s.open.keys[i])), true
	}
	return append(tuples, closed...), open
}

// followedTop returns the first of so many rows that show the end of the result.
// If there are more open rows than fit, the last closed ones keep a third of the room.
func (s snapshot) followedTop(room int64) int64 {
	top := s.to() - room
	if len(s.open.keys) > 0 {
		top = min(top, s.placeOf(0)-room/3)
	}
	return max(top, s.from)
}
