package tuple

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/engine/column"
)

// SortEntry represents a byte string during a sort.
type SortEntry struct {
	// Head is the Head of the string, which decides most comparisons without a cache miss. Sorting overwrites it.
	Head uint64
	// Ref identifies the string to the caller.
	Ref uint64
}

const (
	headBytes   = 8
	shortRun    = 32      // is sorted by insertion
	shortSpread = 10      // likewise, where there is a Scratch
	sharedRun   = 1 << 12 // is worth another worker
	radixWidth  = 8
	// longestSpread keeps a Scratch in the cache.
	longestSpread = 1 << 17
)

// Head returns the first eight bytes of t, padded with zeros, as a number that sorts as they do.
func Head(t []byte) uint64 {
	if len(t) >= headBytes {
		return binary.BigEndian.Uint64(t)
	}
	lo, _ := firstBytes(column.AsString(t))
	return bits.ReverseBytes64(lo)
}

// Sorter is a radix sort in place, from the first byte in which a run's strings differ.
type Sorter struct {
	// Bytes returns the string for a Ref. If it is nil, entries are sorted by their heads alone, which are then not overwritten.
	Bytes func(ref uint64) []byte
	// Scratch, if set, makes SortFirst faster for entries that fit in the cache.
	Scratch *SortScratch
	helpers *errgroup.Group
}

// Sort puts entries in order, on up to so many goroutines.
func (s Sorter) Sort(entries []SortEntry, workers int) {
	s.helpers, s.Scratch = new(errgroup.Group), nil
	s.helpers.SetLimit(max(workers-1, 0))
	s.sort(entries, 0, len(entries))
	_ = s.helpers.Wait() // none can fail
}

// SortFirst puts the n least entries first, in order.
func (s Sorter) SortFirst(entries []SortEntry, n int) { s.sort(entries, 0, n) }

// sort orders the first n of a run whose strings agree before depth, where their heads begin.
func (s Sorter) sort(run []SortEntry, depth, n int) {
	for len(run) > shortRun || s.Scratch != nil && len(run) > shortSpread {
		var differing uint64
		for _, e := range run {
			differing |= e.Head ^ run[0].Head
		}
		if differing != 0 && s.Scratch != nil && len(run) <= longestSpread {
			s.spread(run, depth, n)
			return
		} else if differing != 0 {
			s.split(run, depth, n, max(bits.Len64(differing)-radixWidth, 0))
			return
		}
		if s.Bytes == nil {
			return
		}
		if depth += headBytes; !s.loadHeads(run, depth) { // they can differ only in zeros at their ends
			slices.SortFunc(run, s.compare)
			return
		}
	}
	s.insert(run)
}

func (s Sorter) insert(run []SortEntry) {
	for i := 1; i < len(run); i++ {
		e, at := run[i], i
		for ; at > 0 && (e.Head < run[at-1].Head || (e.Head == run[at-1].Head && s.Bytes != nil && s.compare(e, run[at-1]) < 0)); at-- {
			run[at] = run[at-1]
		}
		run[at] = e
	}
}

// loadHeads sets each head to the eight bytes at depth, and reports whether any string is longer than depth.
func (s Sorter) loadHeads(run []SortEntry, depth int) (reached bool) {
	for i := range run {
		t := s.Bytes(run[i].Ref)
		run[i].Head, reached = Head(t[min(depth, len(t)):]), reached || len(t) > depth
	}
	return reached
}

func (s Sorter) compare(a, b SortEntry) int { return bytes.Compare(s.Bytes(a.Ref), s.Bytes(b.Ref)) }

// split swaps each entry into the bucket of one digit of its head, and sorts the buckets.
func (s Sorter) split(run []SortEntry, depth, n, shift int) {
	var next, end [1 << radixWidth]int
	for _, e := range run {
		end[uint8(e.Head>>shift)]++
	}
	for digit := 1; digit < len(end); digit++ {
		next[digit] = end[digit-1]
		end[digit] += end[digit-1]
	}
	for misplaced := true; misplaced; { // these swaps do not wait on each other, so their cache misses overlap
		misplaced = false
		for digit := range end {
			for i := next[digit]; i < end[digit]; i++ {
				to := &next[uint8(run[i].Head>>shift)]
				run[i], run[*to] = run[*to], run[i]
				*to++
			}
			misplaced = misplaced || next[digit] < end[digit]
		}
	}
	start := 0
	for _, stop := range &end {
		if bucket := run[start:stop]; len(bucket) > 1 && start < n && (len(bucket) < sharedRun || !s.share(bucket, depth)) {
			s.sort(bucket, depth, n-start)
		}
		start = stop
	}
}

// SortScratch is the memory in which a Sorter copies entries. Its zero value is ready to use.
type SortScratch struct {
	entries []SortEntry
	next    []int32
}

// spread is split by copying, which allows about as many buckets as there are entries, and so leaves little to sort.
func (s Sorter) spread(run []SortEntry, depth, n int) {
	least, most := run[0].Head, run[0].Head
	for _, e := range run {
		least, most = min(least, e.Head), max(most, e.Head)
	}
	shift := uint(max(bits.Len64(most-least)-bits.Len(uint(len(run)))-1, 0)) & 63
	s.Scratch.entries, s.Scratch.next = append(s.Scratch.entries[:0], run...), column.Resized(s.Scratch.next, int((most-least)>>shift)+1)
	copied, next := s.Scratch.entries, s.Scratch.next
	clear(next)
	for _, e := range run {
		next[(e.Head-least)>>shift]++
	}
	total := int32(0)
	for digit, count := range next {
		next[digit], total = total, total+count
	}
	for _, e := range copied {
		to := &next[(e.Head-least)>>shift]
		run[*to] = e
		*to++
	}
	// Only large buckets are sorted on their own. The small ones between them take one pass of insertion.
	small := 0
	for start := 0; start+shortSpread < len(run) && start < n; start++ {
		digit, stop := (run[start].Head-least)>>shift, start
		for end := start + shortSpread; end < len(run) && (run[end].Head-least)>>shift == digit; end++ {
			stop = end + 1
		}
		if stop > start {
			s.insert(run[small:start])
			s.sort(run[start:stop], depth, n-start)
			small, start = stop, stop-1
		}
	}
	s.insert(run[small:min(len(run), max(small, n+shortSpread))])
}

// share reports whether an idle worker has taken a run.
func (s Sorter) share(run []SortEntry, depth int) bool {
	return s.helpers != nil && s.helpers.TryGo(func() error {
		s.sort(run, depth, len(run))
		return nil
	})
}
