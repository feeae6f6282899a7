package memory

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/expr"
)

// maxIndexes bounds the indexes of a table. The one that has gone unused longest makes way.
const maxIndexes = 4

// indexSet has the indexes of a table's entries, from one compaction to the next.
type indexSet struct {
	mu      sync.Mutex // is never held while an index is built
	indexes []*index
	clock   atomic.Int64 // counts the indexes that were added
}

func (s *indexSet) all() []*index {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.indexes)
}

func (s *indexSet) indexBy(by []*expr.Expr, t *Table) *index {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.indexes, func(x *index) bool { return slices.EqualFunc(x.by, by, (*expr.Expr).Equal) }); i >= 0 {
		return s.indexes[i]
	}
	if len(s.indexes) == maxIndexes {
		oldest := slices.MinFunc(s.indexes, func(a, b *index) int { return int(a.used.Load() - b.used.Load()) })
		oldest.set.Store(nil)
		s.indexes = slices.DeleteFunc(s.indexes, func(x *index) bool { return x == oldest })
	}
	s.clock.Add(1)
	x := newIndex(by, t)
	x.set.Store(s)
	s.indexes = append(s.indexes, x)
	return x
}

// rebuilt returns the indexes for the entries that some rows hold in memory, once those have been renumbered, so that no reader
// has to wait for them. It leaves out those that were not used since the last time, unless they have a part on disk.
func (s *indexSet) rebuilt(before Rows) *indexSet {
	next := new(indexSet)
	for _, old := range s.all() {
		if old.used.Load() == 0 && old.onDisk.runs.Load() == nil {
			continue
		}
		x := next.indexBy(old.by, before.table)
		x.onDisk = old.onDisk
		if hashes := old.hashed.Load(); hashes != nil {
			x.hashes = make([]uint64, 0, 2*(before.count-before.disk.len()))
			for place, hash := range (*hashes)[:min(len(*hashes), before.entries.len)] {
				if before.holds(place) {
					x.hashes = append(x.hashes, hash)
				}
			}
			x.link()
		}
	}
	return next
}

// extend indexes the rows that have gone to disk, before a reader has to. It leaves an index to a reader that is at it already.
func (s *indexSet) extend(store *store, rows *diskRows) {
	for _, x := range s.all() {
		if x.onDisk.building.TryLock() {
			_ = x.onDisk.catchUp(store, rows) // a lookup tries again
			x.onDisk.building.Unlock()
		}
	}
}
