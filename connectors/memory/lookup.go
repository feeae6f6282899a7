package memory

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
)

// maxIndexes bounds the indexes of a table. The one that has gone unused longest makes way.
const maxIndexes = 4

// Key returns the columns of the primary key, if there is one. Callers must not change them.
func (t *Table) Key() []int { return t.key }

// Lookup finds rows by the values of some expressions of their columns, in time that depends only on how many it finds.
// The first lookup by those expressions builds an index. NULL equals NULL here, and a row is found by
// a hash, so the caller still applies its condition. A Lookup is for one goroutine at a time.
type Lookup struct {
	by []*expr.Expr

	index   weak.Pointer[index] // the last that it used, which an idle Lookup must not keep alive
	encoder tuple.Encoder
	places  []int
	tuples  [][]byte // the rows that it has found

	probes     []probe
	diskPlaces []uint32
}

// NewLookup returns a lookup by some expressions, in which a column is known by its position in the table.
func NewLookup(by ...*expr.Expr) *Lookup { return &Lookup{by: by} }

// Narrow returns those of some rows that have one of the keys, in their order. If those are too many for memory, it returns all.
func (l *Lookup) Narrow(r Rows, keys *column.Chunk) Rows {
	if !l.find(r, keys, math.MaxInt) {
		return r
	}
	found := Rows{table: r.table, disk: new(diskRows), count: len(l.tuples), indexes: new(indexSet)}
	for _, row := range l.tuples {
		found.entries.add(entry{row: column.AsString(row)})
	}
	return found
}

// Fetch decodes those rows into a chunk of the table's columns. It reports false if they are too many for one.
func (l *Lookup) Fetch(r Rows, keys, into *column.Chunk) bool {
	if !l.find(r, keys, column.ChunkRows) {
		return false
	}
	into.Len = len(l.tuples)
	tuple.Decode(into.Columns, l.tuples)
	return true
}

// find sets tuples. It reports false if there are more than most, or if the rows are older than the index remembers.
func (l *Lookup) find(r Rows, keys *column.Chunk, most int) bool {
	x := l.index.Value()
	if x == nil || x.set.Load() != r.indexes {
		x = r.indexes.indexBy(l.by, r.table)
		l.index = weak.Make(x)
	}
	x.used.Store(r.indexes.clock.Load())
	encoded := l.encoder.Encode(keys.Columns, column.AllRows(keys.Len))
	l.tuples = l.tuples[:0]
	return (r.disk.len() == 0 || l.findOnDisk(x.onDisk, r, encoded, most)) && l.findInMemory(x, r, encoded, most-len(l.tuples))
}

func (l *Lookup) findInMemory(x *index, r Rows, keys [][]byte, most int) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if r.version < x.oldest {
		return false
	}
	x.catchUp(r)
	l.places = l.places[:0]
	for _, key := range keys {
		if l.places = x.find(l.places, r, xxh3.Hash(key), most); len(l.places) > most {
			return false
		}
	}
	slices.Sort(l.places)
	for _, place := range slices.Compact(l.places) {
		l.tuples = append(l.tuples, column.AsBytes(r.entries.at(place).row))
	}
	return true
}

// findOnDisk also reports false after an error. The scan that follows needs no room on the disk, and reports any damage.
func (l *Lookup) findOnDisk(x *diskIndex, r Rows, keys [][]byte, most int) bool {
	room := r.table.store.share()
	most = min(most, int(room/changeBytes))
	l.probes, l.diskPlaces = l.probes[:0], l.diskPlaces[:0]
	for _, key := range keys {
		l.probes = append(l.probes, newProbe(xxh3.Hash(key), most+1))
	}
	err := x.search(r.table.store, r.disk, l.probes, func(_ int, place uint32) {
		if len(l.diskPlaces) <= most {
			l.diskPlaces = append(l.diskPlaces, place)
		}
	})
	if err != nil || len(l.diskPlaces) > most {
		return false
	}
	slices.Sort(l.diskPlaces)
	err = r.disk.pick(slices.Compact(l.diskPlaces), func(_ uint32, c change) {
		if room -= int64(len(c.row)); room >= 0 {
			l.tuples = append(l.tuples, []byte(c.row))
		}
	})
	return err == nil && room >= 0
}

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
