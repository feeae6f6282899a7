package state

import (
	"unsafe"

	"github.com/streamsql/streamsql/engine/prefetch"
)

// Go has no prefetch instruction. A short loop that only reads has the same effect, because the CPU overlaps its cache
// misses. Each of these functions returns a sum of what it read, so that the compiler keeps the reads.

// cachedBytes is how much of one structure may be expected to stay in the cache.
const cachedBytes = 16 << 10

// Prefetch loads into the cache the elements of s that belong to some ids, each of which has stride elements.
//
//go:noinline
func Prefetch[T any](s []T, ids []int32, stride int) (sum byte) {
	if SliceBytes(s) <= cachedBytes {
		return 0
	}
	for _, id := range ids {
		sum += *(*byte)(unsafe.Pointer(&s[int(id)*stride]))
	}
	return sum
}

// Prefetch brings into the cache the long strings of some ids.
//
//go:noinline
func (s *Blobs) Prefetch(ids []int32) (sum byte) {
	if s.live <= cachedBytes {
		return 0
	}
	for _, id := range ids {
		if s.cells[id].isLong() {
			sum += ends(s.Get(id))
		}
	}
	return sum
}

// prefetchGuesses brings into the cache the keys that some of a look-up's guesses name.
//
//go:noinline
func (t *Table) prefetchGuesses(ids []int32, unconfirmed []uint8) (sum byte) {
	if t.keys.blobs.live <= cachedBytes {
		return 0
	}
	for _, i := range unconfirmed {
		if id := ids[i]; id != None && t.keys.blobs.cells[id].isLong() {
			sum += ends(t.Key(id))
		}
	}
	return sum
}

// Prefetch brings into the cache the keys of some ids.
func (t *Table) Prefetch(ids []int32) {
	Prefetch(t.keys.blobs.cells, ids, 1)
	t.keys.blobs.Prefetch(ids)
}

// worthWarming reports whether a structure fits in the cache, and so many look-ups would touch much of it anyway.
func worthWarming(bytes int64, lookups int) bool {
	const cacheBytes, bytesPerLookup = 2 << 20, 512
	return bytes <= min(cacheBytes, int64(lookups)*bytesPerLookup)
}

// Warm brings the whole table into the cache, if that is the cheaper way to do so many look-ups.
func (t *Table) Warm(lookups int) {
	if worthWarming(t.Bytes(), lookups) {
		t.keys.blobs.warm()
		prefetch.All(t.slots)
	}
}

// Warm is as a Table's.
func (s *Blobs) Warm(lookups int) {
	if worthWarming(s.Bytes(), lookups) {
		s.warm()
	}
}

func (s *Blobs) warm() {
	for _, block := range s.blocks {
		prefetch.All(block)
	}
	prefetch.All(s.cells)
}

// PrefetchLast loads into the cache the greatest entry of each of some owners. It returns scratch for reuse.
func (t *Trees) PrefetchLast(owners, scratch []int32) []int32 {
	scratch = scratch[:0]
	for _, owner := range owners {
		if entry := t.Last(owner); entry != None {
			scratch = append(scratch, entry)
		}
	}
	Prefetch(t.counts, scratch, 1)
	Prefetch(t.entries.blobs.cells, scratch, 1)
	t.entries.blobs.Prefetch(scratch)
	return scratch
}

func ends(b []byte) byte { return b[0] + b[len(b)-1] }
