package join

import (
	"math/bits"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/column"
)

// run is an index of a fixed set of rows. It lists them by key, so that those of one key are adjacent.
//
// A key has a code of 32 bits. In a dense run, whose key is one integer in a narrow range, that is the key less the least.
// Its directory has a bit for each possible code, and counts those that are set, which makes it a perfect hash that keeps the keys' order.
// In any other run the code is a hash, and the directory has a small Bloom filter for each bucket, as in
// Birler and others, "Simple, Efficient, and Robust Hash Tables for Join Processing".
type run struct {
	// entries are sorted. Each is a code above a row's id.
	entries []uint64
	// directory has a number above 32 bits. In a dense run, those are the bits of 32 codes and the
	// number counts the keys before them. In any other, they are a bucket's filter and its first entry.
	directory []uint64
	// starts, in a dense run, has the first entry of each key. It is nil if no key has two.
	starts []uint32

	dense    bool
	isFull   bool   // a dense run has every code, so each is its own rank
	least    int64  // of a dense run's keys
	limit    uint64 // is above a dense run's codes
	shift    uint   // turns a code into its place in the directory
	first    int32  // is no greater than any id
	longest  int    // the most entries with one code
	order    *order // nil unless each code's entries are sorted by a bound
	skips    []uint32
	hasSkips atomic.Bool
	skipOnce sync.Once
}

// fewRows is how many rows of a key are cheaper to try than to search.
const fewRows = 16

func idOf(entry uint64) int32    { return int32(entry) }
func codeOf(entry uint64) uint32 { return uint32(entry >> 32) }

// denseCode returns limit for a key outside a dense run's range. It is min, for which Go would branch where the result is an index.
func denseCode(key, least int64, limit uint64) uint64 {
	over, within := bits.Sub64(uint64(key-least), limit, 0)
	return limit + over&-within
}

func filterBits(code uint32) uint64 { return 1<<(code&31) | 1<<(code>>5&31) }

// span is the entries of a run that may pair with one row of a chunk.
type span struct {
	row      int32
	from, to uint32
	list     int32 // tells the prober which run they are in
}

// find appends a span for each of the keyer's rows whose code the run has.
func (r *run) find(spans []span, k *keyer, list int32) []span {
	had := len(spans)
	spans = column.Resized(spans, had+len(k.rows))
	switch found := spans[had:]; {
	case len(k.keys[k.side]) == 0:
		for i, row := range k.rows {
			found[i] = span{row, 0, uint32(len(r.entries)), list}
		}
	case r.dense:
		key, rows := k.onlyKey(), k.rows
		if len(key.Nulls) > 0 && k.nullsMatch[0] { // the run has none
			rows = key.NotNull(nil, rows)
		}
		spans = spans[:had+r.findDense(found, key.Ints, rows, list)]
	default:
		spans = spans[:had+r.findHashed(found, k.hash(), k.rows, list)]
	}
	return spans
}

// The loops below have no branch that depends on a key, or on another row's load, so their cache misses overlap.

func (r *run) findDense(spans []span, keys []int64, rows []int32, list int32) (count int) {
	if r.isFull {
		count = findCodes(spans, keys, rows, r.least, r.limit)
	} else {
		count = r.findRanks(spans, keys, rows)
	}
	for i := 0; list != 0 && i < count; i++ {
		spans[i].list = list
	}
	if starts := r.starts; starts != nil {
		for i := range spans[:count] {
			s := &spans[i]
			s.from, s.to = starts[s.from], starts[s.to]
		}
	}
	return count
}

//go:noinline
func findCodes(spans []span, keys []int64, rows []int32, least int64, limit uint64) (count int) {
	for _, row := range rows {
		code := uint64(keys[row] - least)
		_, within := bits.Sub64(code, limit, 0)
		spans[count] = span{row, uint32(code), uint32(code) + 1, 0}
		count += int(within)
	}
	return count
}

//go:noinline
func (r *run) findRanks(spans []span, keys []int64, rows []int32) (count int) {
	directory, least, limit := r.directory, r.least, r.limit
	for _, row := range rows {
		code := denseCode(keys[row], least, limit)
		word := directory[code>>5]
		through := uint32(word) << (^code & 31) // the bits up to the code's own, which is the highest
		next := uint32(word>>32) + uint32(bits.OnesCount32(through))
		spans[count] = span{row, next - 1, next, 0}
		count += int(through >> 31)
	}
	return count
}

func (r *run) findHashed(spans []span, hashes []uint64, rows []int32, list int32) (count int) {
	directory, shift, passed := r.directory, r.shift&63, uint64(0)
	for _, row := range rows {
		code := codeOf(hashes[row])
		bucket := uint64(code) >> shift
		word := directory[bucket]
		spans[passed] = span{row, uint32(word >> 32), uint32(directory[bucket+1] >> 32), list}
		passed += (filterBits(code)&^word - 1) >> 63
	}
	prefetch(r.entries, spans[:passed])
	for _, s := range spans[:passed] {
		bucket, code := r.entries[s.from:s.to], codeOf(hashes[s.row])
		var below, through uint32
		if len(bucket) > fewRows {
			below = uint32(sort.Search(len(bucket), func(i int) bool { return codeOf(bucket[i]) >= code }))
			through = uint32(sort.Search(len(bucket), func(i int) bool { return codeOf(bucket[i]) > code }))
		} else {
			for _, entry := range bucket {
				below += uint32((entry>>32 - uint64(code)) >> 63)
				through += uint32((entry>>32 - uint64(code) - 1) >> 63)
			}
		}
		spans[count] = span{s.row, s.from + below, s.from + through, list}
		count += int((below - through) >> 31)
	}
	return count
}

// prefetch loads the first entry of each span into the cache. The sum keeps the compiler from dropping the reads.
//
//go:noinline
func prefetch(entries []uint64, spans []span) (sum uint64) { //nolint:unparam // see above
	for _, s := range spans {
		sum += entries[s.from]
	}
	return sum
}

// skipSpent returns the first entry from one place up to another whose row is not spent, or a place past them. A row that is spent must
// stay so. A long walk leaves pointers over what it passed, so that such rows cost next to nothing however often their key is probed.
func (r *run) skipSpent(from, to uint32, isSpent func(id int32) bool) uint32 {
	at, steps := from, 0
	for ; at < to && isSpent(idOf(r.entries[at])); steps++ {
		at = r.after(at)
	}
	if steps > fewRows {
		r.skipOnce.Do(func() {
			r.skips = make([]uint32, len(r.entries))
			r.hasSkips.Store(true)
		})
		for from < at {
			next := r.after(from)
			atomic.StoreUint32(&r.skips[from], max(at, next)-from-1)
			from = next
		}
	}
	return at
}

// after returns the next place worth trying after that of a spent row.
func (r *run) after(at uint32) uint32 {
	if r.hasSkips.Load() {
		at += atomic.LoadUint32(&r.skips[at])
	}
	return at + 1
}
