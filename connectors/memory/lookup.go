package memory

import (
	"math"
	"slices"
	"weak"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
)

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
