package render

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// change is a row's key, added or removed some number of times.
type change struct {
	head  uint64 // the key's first bytes, which settle most comparisons without a cache miss
	key   []byte
	count int64
}

func newChange(key []byte, count int64) change {
	var head [8]byte
	copy(head[:], key)
	return change{binary.BigEndian.Uint64(head[:]), key, count}
}

func compareChanges(a, b change) int {
	if a.head != b.head {
		return cmp.Compare(a.head, b.head)
	}
	return bytes.Compare(a.key, b.key)
}

// changeList keeps every change that it is given: those of one batch, or rows that only grow.
type changeList struct {
	keys    column.Arena
	changes []change
}

func (l *changeList) add(key []byte, count int64) {
	l.changes = append(l.changes, newChange(column.AsBytes(l.keys.Copy(column.AsString(key))), count))
}

// net returns the sum of each key's changes, in order of keys and without those that cancel.
func (l *changeList) net() []change {
	slices.SortFunc(l.changes, compareChanges)
	net := l.changes[:0]
	for _, c := range l.changes {
		if last := len(net) - 1; last >= 0 && compareChanges(net[last], c) == 0 {
			net[last].count += c.count
		} else {
			net = append(net, c)
		}
	}
	l.changes = slices.DeleteFunc(net, func(c change) bool { return c.count == 0 })
	return l.changes
}

func (l *changeList) reset() {
	l.keys.Reset()
	l.changes = l.changes[:0]
}

// rowCounts sums changes as they come, so that it holds no more than the rows of the result.
type rowCounts struct {
	keys   state.Table
	counts []int64 // by id, and zero for one that is free
}

func (r *rowCounts) add(key []byte, count int64) {
	id, _ := r.keys.Intern(key)
	if int(id) == len(r.counts) {
		r.counts = append(r.counts, 0)
	}
	if r.counts[id] += count; r.counts[id] == 0 {
		r.keys.Remove(id)
	}
}

// net returns the rows in order of their keys.
func (r *rowCounts) net() []change {
	net := make([]change, 0, r.keys.Len())
	for id, count := range r.counts {
		if count != 0 {
			net = append(net, newChange(r.keys.Key(int32(id)), count))
		}
	}
	slices.SortFunc(net, compareChanges)
	return net
}
