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
// a hash of 64 bits, so the caller still applies its condition. A Lookup is for one goroutine at a time.
type Lookup struct {
	by []*expr.Expr

	index   weak.Pointer[index] // the last that it used, which an idle Lookup must not keep alive
	encoder tuple.Encoder
	places  []int
	tuples  [][]byte
}

// NewLookup returns a lookup by some expressions, in which a column is known by its position in the table.
func NewLookup(by ...*expr.Expr) *Lookup { return &Lookup{by: by} }

// Narrow returns those of some rows that have one of the keys, in their order.
func (l *Lookup) Narrow(r Rows, keys *column.Chunk) Rows {
	if !l.find(r, keys, math.MaxInt) {
		return r
	}
	found := Rows{table: r.table, count: len(l.places), indexes: new(indexSet)}
	for _, place := range l.places {
		found.entries.add(entry{row: r.entries.at(place).row})
	}
	return found
}

// Fetch decodes those rows into a chunk of the table's columns. It reports false if they are too many for one.
func (l *Lookup) Fetch(r Rows, keys, into *column.Chunk) bool {
	if !l.find(r, keys, column.ChunkRows) {
		return false
	}
	l.tuples = l.tuples[:0]
	for _, place := range l.places {
		l.tuples = append(l.tuples, column.AsBytes(r.entries.at(place).row))
	}
	into.Len = len(l.tuples)
	tuple.Decode(into.Columns, l.tuples)
	return true
}

// find sets places. It reports false if there are more than most, or if the rows are older than the index remembers.
func (l *Lookup) find(r Rows, keys *column.Chunk, most int) bool {
	x := l.index.Value()
	if x == nil || x.set.Load() != r.indexes {
		x = r.indexes.indexBy(l.by, r.table)
		l.index = weak.Make(x)
	}
	x.used.Store(r.indexes.clock.Load())
	x.mu.Lock()
	defer x.mu.Unlock()
	if r.version < x.oldest {
		return false
	}
	x.catchUp(r)
	l.places = l.places[:0]
	for _, key := range l.encoder.Encode(keys.Columns, column.AllRows(keys.Len)) {
		if l.places = x.find(l.places, r, xxh3.Hash(key), most); len(l.places) > most {
			return false
		}
	}
	slices.Sort(l.places)
	l.places = slices.Compact(l.places)
	return true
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
	x := &index{by: by, program: expr.Compile(by...), whole: column.NewChunk(column.TypesOf(t.columns))}
	x.set.Store(s)
	s.indexes = append(s.indexes, x)
	return x
}

// rebuilt returns the indexes for the entries that compacting some rows has left, so that no reader
// has to wait for them. It leaves out those that were not used since the last compaction.
func (s *indexSet) rebuilt(before Rows) *indexSet {
	next := new(indexSet)
	for _, old := range s.all() {
		if hashes := old.hashed.Load(); hashes != nil && old.used.Load() > 0 {
			x := next.indexBy(old.by, before.table)
			x.hashes = make([]uint64, 0, 2*before.count)
			for place, hash := range *hashes {
				if before.holds(place) {
					x.hashes = append(x.hashes, hash)
				}
			}
			x.link()
		}
	}
	return next
}
