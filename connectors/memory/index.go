package memory

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// index chains entries by the hash of their keys. Writers never lock it: a lookup first adds
// the new entries, and unlinks the long removed ones that it meets. Links are places plus one.
type index struct {
	by     []*expr.Expr
	used   atomic.Int64             // the set's clock at the last lookup
	set    atomic.Pointer[indexSet] // nil once it has made way
	hashed atomic.Pointer[[]uint64] // hashes, for a compaction

	onDisk *diskIndex // for the table's older rows

	mu      sync.Mutex
	hasher  *hasher
	hashes  []uint64 // for each entry so far
	earlier []uint32 // likewise
	heads   []uint32 // by the last bits of a hash
	oldest  int64    // the first version that holds no unlinked entry
}

// hasher hashes some expressions of a table's rows.
type hasher struct {
	count   int // of the expressions
	program *expr.Program
	whole   *column.Chunk
	tuples  [][]byte
	encoder tuple.Encoder
}

func newHasher(by []*expr.Expr, t *Table) *hasher {
	return &hasher{count: len(by), program: expr.Compile(by...), whole: column.NewChunk(column.TypesOf(t.columns))}
}

// appendHashes appends one for each row between two places.
func (h *hasher) appendHashes(dst []uint64, place, end int, row func(place int) string) []uint64 {
	for place < end {
		for h.tuples = h.tuples[:0]; place < end && len(h.tuples) < column.ChunkRows; place++ {
			h.tuples = append(h.tuples, column.AsBytes(row(place)))
		}
		h.whole.Len = len(h.tuples)
		tuple.Decode(h.whole.Columns, h.tuples)
		h.program.Load(h.whole)
		all := column.AllRows(h.whole.Len)
		keys := xslices.Map(xslices.Range(0, h.count), func(i int) *column.Vector { return h.program.Eval(i, all) })
		for _, key := range h.encoder.Encode(keys, all) {
			dst = append(dst, xxh3.Hash(key))
		}
	}
	return dst
}

func newIndex(by []*expr.Expr, t *Table) *index {
	forDisk := sync.OnceValue(func() *hasher { return newHasher(by, t) })
	return &index{by: by, hasher: newHasher(by, t), onDisk: &diskIndex{hash: func(dst []uint64, rows []change) []uint64 {
		return forDisk().appendHashes(dst, 0, len(rows), func(i int) string { return rows[i].row })
	}}}
}

// keptVersions is for how long a removed entry stays linked, for the readers that are a little behind.
const keptVersions = 16

func (x *index) catchUp(r Rows) {
	x.hashes = x.hasher.appendHashes(x.hashes, len(x.hashes), r.entries.len, func(place int) string { return r.entries.at(place).row })
	if len(x.earlier) < len(x.hashes) || x.heads == nil {
		x.link()
	}
}

// link chains the entries that have only been hashed, or all of them anew if the chains would grow long.
func (x *index) link() {
	if len(x.hashes) >= 2*len(x.heads) {
		x.heads, x.earlier = make([]uint32, 1<<bits.Len(uint(len(x.hashes)))), make([]uint32, 0, cap(x.hashes))
	}
	for _, hash := range x.hashes[len(x.earlier):] {
		head := x.headOf(hash)
		x.earlier = append(x.earlier, *head)
		*head = uint32(len(x.earlier))
	}
	x.hashed.Store(new(x.hashes))
}

func (x *index) headOf(hash uint64) *uint32 { return &x.heads[hash&uint64(len(x.heads)-1)] }

// find appends the places of the rows whose keys have a hash, until there are more than most.
func (x *index) find(places []int, r Rows, hash uint64, most int) []int {
	for link := x.headOf(hash); *link > 0 && len(places) <= most; {
		place := int(*link - 1)
		switch {
		case place >= r.entries.len, x.hashes[place] != hash: // it is a later version's, or another key's
		case r.holds(place):
			places = append(places, place)
		case r.entries.at(place).removedIn <= r.version-keptVersions:
			*link, x.oldest = x.earlier[place], max(x.oldest, r.entries.at(place).removedIn)
			continue
		}
		link = &x.earlier[place]
	}
	return places
}
