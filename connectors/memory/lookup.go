package memory

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// maxIndexes bounds the indexes of a table, besides its primary key's. The one that has gone unused longest makes way.
const maxIndexes = 4

// Lookup returns the finite table of the rows that t holds now whose given columns equal some row of keys, in the order
// of their insertion. NULL equals NULL here. It costs time only for the rows that it finds, except that the first
// lookup by other columns than the primary key builds an index. A table without a key, such as a view, is no different.
func (t *Table) Lookup(columns []int, keys *column.Chunk) engine.Table {
	t.mu.Lock()
	defer t.mu.Unlock()
	var places []int
	for _, key := range new(tuple.Encoder).Encode(keys.Columns, column.AllRows(keys.Len)) {
		if !slices.Equal(columns, t.key) {
			places = t.indexOn(columns).find(places, &t.rows, key)
		} else if _, copies := t.rows.find(string(key)); copies > 0 {
			places = append(places, t.rows.latest[string(key)])
		}
	}
	slices.Sort(places)
	found := New(t.name, t.columns, t.key)
	for _, place := range slices.Compact(places) {
		found.rows.add(t.rows.entries[place].row, t.rows.entries[place].key)
	}
	return found.Snapshot()
}

// Key returns the columns of the primary key, if there is one. Callers must not change them.
func (t *Table) Key() []int { return t.key }

// indexOn returns the index of some columns, with every row in it.
func (t *Table) indexOn(columns []int) *index {
	m := &t.rows
	i := slices.IndexFunc(m.indexes, func(x *index) bool { return slices.Equal(x.columns, columns) })
	if i < 0 {
		x := &index{columns: slices.Clone(columns), latest: map[uint64]int{}, whole: column.NewChunk(column.TypesOf(t.columns))}
		m.indexes = append(m.indexes[:min(len(m.indexes), maxIndexes-1)], x)
		i = len(m.indexes) - 1
	}
	x := m.indexes[i]
	copy(m.indexes[1:], m.indexes[:i])
	m.indexes[0] = x
	x.catchUp(m)
	return x
}

// index chains the entries of a multiset by the hash of some columns. Writers do not touch it: a lookup
// first adds the new entries, and unlinks the removed ones that it meets. Links are places plus one.
type index struct {
	columns []int
	latest  map[uint64]int
	earlier []int // for each entry so far

	whole   *column.Chunk
	tuples  [][]byte
	encoder tuple.Encoder
}

func (x *index) catchUp(m *multiset) {
	for entries := range slices.Chunk(m.entries[len(x.earlier):], column.ChunkRows) {
		keys := x.keysOf(entries)
		for _, e := range entries {
			if x.earlier = append(x.earlier, 0); e.row != "" {
				hash, link := xxh3.Hash(keys[0]), len(x.earlier)
				x.earlier[link-1], x.latest[hash], keys = x.latest[hash], link, keys[1:]
			}
		}
	}
}

// keysOf returns the indexed columns of those entries that are not removed. They are valid until the next call.
func (x *index) keysOf(entries []entry) [][]byte {
	x.tuples = x.tuples[:0]
	for _, e := range entries {
		if e.row != "" {
			x.tuples = append(x.tuples, column.AsBytes(e.row))
		}
	}
	tuple.Decode(x.whole.Columns, x.tuples)
	return x.encoder.Encode(x.whole.Pick(nil, x.columns), column.AllRows(len(x.tuples)))
}

// find appends the places of the entries that have a key.
func (x *index) find(places []int, m *multiset, key []byte) []int {
	hash := xxh3.Hash(key)
	first := x.latest[hash]
	for link := &first; *link > 0; {
		place := *link - 1
		if m.entries[place].row == "" {
			*link = x.earlier[place]
			continue
		}
		if link = &x.earlier[place]; bytes.Equal(x.keysOf(m.entries[place : place+1])[0], key) {
			places = append(places, place)
		}
	}
	if x.latest[hash] = first; first == 0 {
		delete(x.latest, hash)
	}
	return places
}
