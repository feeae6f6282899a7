package join

import (
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

const (
	// taskRows is enough rows to be worth handing to a worker.
	taskRows = 16 * pageRows
	// A large run is sorted and indexed in partitions, by the first bits of its codes.
	partitionBits = 8
)

// build returns a run of some rows, given their ids in rising order as entries without codes. Each step is shared among the workers.
func (x *index) build(b *engine.Batch, rows *store, path int, entries []uint64) (*run, error) {
	r := &run{entries: entries, first: idOf(entries[0])}
	codeBits := r.chooseCodes(x, rows)
	sortable, err := x.encode(b, rows, path, r)
	if err != nil || len(r.entries) == 0 {
		return r, err
	}
	topBits := 0
	if len(r.entries) > 2*taskRows {
		topBits = min(partitionBits, max(codeBits-5, 0))
	}
	if err := sortEntries(b, r.entries, codeBits, topBits); err != nil {
		return nil, err
	}
	if err := r.fillDirectory(b, codeBits, topBits); err != nil {
		return nil, err
	}
	if sortable && r.longest > fewRows {
		err = x.sortByBounds(b, rows, path, r)
	}
	return r, err
}

// chooseCodes makes the run dense if it can be, and returns the number of bits in its codes.
func (r *run) chooseCodes(x *index, rows *store) int {
	keys := x.keys[x.side]
	if len(keys) == 0 {
		r.dense, r.limit = true, 1
		return 0
	}
	if len(keys) > 1 || rows.types[keys[0]].Kind.Layout() != column.Ints || x.nullsMatch[0] && rows.columns[keys[0]].hasNulls {
		return 32
	}
	least, greatest := rows.valueRange(keys[0], r.first, idOf(r.entries[len(r.entries)-1]))
	if !isNarrow(least, greatest, len(r.entries)) {
		return 32
	}
	r.dense, r.least, r.limit = true, least, uint64(greatest-least)+1
	return bits.Len64(r.limit)
}

// isNarrow reports whether a bit for each integer of a range takes no more than a hash table of so many would, or little at all.
func isNarrow(least, greatest int64, count int) bool {
	return uint64(greatest-least) < uint64(min(32*count+min(512*count, 1<<23), 1<<31))
}

// encode gives each entry its code, and drops those of rows that can have no pair. It reports whether the rest have bounds to sort by.
func (x *index) encode(b *engine.Batch, rows *store, path int, r *run) (sortable bool, err error) {
	shares := slices.Collect(slices.Chunk(r.entries, taskRows))
	var failed atomic.Bool
	err = b.Run(len(shares), func(t engine.Task) error {
		w, kept := x.workers.Of(t), shares[t.Part][:0]
		for some := range slices.Chunk(shares[t.Part], pageRows) {
			k := w.load(rows, path, some)
			if kept = r.appendEntries(kept, k, w.ids); len(k.isUnknown) > 0 {
				failed.Store(true)
			}
		}
		shares[t.Part] = kept
		return nil
	})
	count := 0
	for i, share := range shares {
		if count < i*taskRows {
			copy(r.entries[count:], share)
		}
		count += len(share)
	}
	if r.entries = r.entries[:count]; count < cap(r.entries)/2 {
		r.entries = slices.Clone(r.entries)
	}
	return len(x.paths[path][x.side].bounds) > 0 && !failed.Load(), err
}

func (r *run) appendEntries(entries []uint64, k *keyer, ids []int32) []uint64 {
	if r.dense && len(k.keys[k.side]) > 0 {
		keys := k.onlyKey().Ints
		for _, row := range k.evaluate() {
			entries = append(entries, uint64(keys[row]-r.least)<<32|uint64(ids[row]))
		}
		return entries
	}
	hashes := k.hash()
	for _, row := range k.evaluate() {
		entries = append(entries, hashes[row]>>32<<32|uint64(ids[row]))
	}
	return entries
}

// sortEntries sorts entries whose ids are in order already. It first splits them by the top bits of their codes, into pieces that fit the cache.
func sortEntries(b *engine.Batch, entries []uint64, codeBits, topBits int) error {
	if len(entries) < 128 {
		slices.Sort(entries)
	}
	if slices.IsSorted(entries) {
		return nil
	}
	spare, lowBits := state.Extended[uint64](nil, len(entries)), codeBits-topBits
	if topBits == 0 {
		copy(entries, state.RadixSort(entries, spare, lowBits))
		return nil
	}
	shares := slices.Collect(slices.Chunk(entries, len(entries)/(4*b.Workers)+1))
	places, shift := make([][1 << partitionBits]uint32, len(shares)), uint(32+lowBits)&63
	if err := b.Run(len(shares), func(t engine.Task) error {
		counts := &places[t.Part]
		for _, entry := range shares[t.Part] {
			counts[uint8(entry>>shift)]++
		}
		return nil
	}); err != nil {
		return err
	}
	var starts [1<<partitionBits + 1]uint32
	for partition := range 1 << partitionBits {
		at := starts[partition]
		for i := range places {
			places[i][partition], at = at, at+places[i][partition]
		}
		starts[partition+1] = at
	}
	if err := b.Run(len(shares), func(t engine.Task) error {
		next := &places[t.Part]
		for _, entry := range shares[t.Part] {
			spare[next[uint8(entry>>shift)]] = entry
			next[uint8(entry>>shift)]++
		}
		return nil
	}); err != nil {
		return err
	}
	return b.Run(1<<topBits, func(t engine.Task) error {
		from, to := starts[t.Part], starts[t.Part+1]
		copy(entries[from:to], state.RadixSort(spare[from:to], entries[from:to], lowBits))
		return nil
	})
}

// partition is the entries whose codes begin with the same bits.
type partition struct {
	from, to      int
	keys, longest int // count codes, and the entries of one
	keysBefore    int
}

func (r *run) fillDirectory(b *engine.Batch, codeBits, topBits int) error {
	partitions := make([]partition, 1<<topBits)
	if err := b.Run(len(partitions), func(t engine.Task) error {
		start := func(i int) int {
			return sort.Search(len(r.entries), func(at int) bool { return r.entries[at]>>32>>(codeBits-topBits) >= uint64(i) })
		}
		p := &partitions[t.Part]
		p.from, p.to = start(t.Part), start(t.Part+1)
		p.keys, p.longest = countKeys(r.entries[p.from:p.to])
		return nil
	}); err != nil {
		return err
	}
	keys := 0
	for i, p := range partitions {
		partitions[i].keysBefore, keys, r.longest = keys, keys+p.keys, max(r.longest, p.longest)
	}
	if !r.dense {
		bucketBits := max(bits.Len(uint(keys))-1, topBits)
		r.directory, r.shift = state.Grown[uint64](nil, 1<<bucketBits+1), uint(32-bucketBits)
		r.directory[1<<bucketBits] = uint64(len(r.entries)) << 32
		return b.Run(len(partitions), func(t engine.Task) error {
			buckets := 1 << (bucketBits - topBits)
			r.fillBuckets(partitions[t.Part], r.directory[t.Part*buckets:][:buckets])
			return nil
		})
	}
	r.isFull = uint64(keys) == r.limit
	if r.directory = state.Grown[uint64](nil, int(r.limit>>5)+1); r.longest > 1 {
		r.starts = state.Extended[uint32](nil, keys+1)
		r.starts[keys] = uint32(len(r.entries))
	}
	return b.Run(len(partitions), func(t engine.Task) error {
		r.fillDense(partitions[t.Part])
		return nil
	})
}

func countKeys(entries []uint64) (keys, longest int) {
	previous, length := uint64(1<<32), 0
	for _, entry := range entries {
		differs := int(-(entry>>32 ^ previous) >> 63)
		previous, keys, length = entry>>32, keys+differs, length&(differs-1)+1
		longest = max(longest, length)
	}
	return keys, longest
}

func (r *run) fillBuckets(p partition, buckets []uint64) {
	for _, entry := range r.entries[p.from:p.to] {
		bucket := &r.directory[entry>>32>>r.shift]
		*bucket = (*bucket + 1<<32) | filterBits(codeOf(entry))
	}
	start := uint64(p.from)
	for i, word := range buckets {
		buckets[i], start = start<<32|uint64(uint32(word)), start+word>>32
	}
}

// fillDense goes backwards, so that what is written last of a key or a word is what holds for its first entry.
func (r *run) fillDense(p partition) {
	previous, rank := uint64(1<<32), uint64(p.keysBefore+p.keys)
	for at := p.to - 1; at >= p.from; at-- {
		code := r.entries[at] >> 32
		previous, rank = code, rank-(-(code^previous))>>63
		word := &r.directory[code>>5]
		*word = rank<<32 | uint64(uint32(*word)) | 1<<(code&31)
		if r.starts != nil {
			r.starts[rank] = uint32(at)
		}
	}
}
