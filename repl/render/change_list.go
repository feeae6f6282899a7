package render

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/streamsql/streamsql/engine/tuple"
)

// changeList holds keys, each added or removed some number of times, and gives them in order.
// It has no pointer for each, and nets them whenever removals are a third of a long list, so
// that it holds a few times the rows of the result at most.
type changeList struct {
	blocks            [][]byte // of changes, as appendChange writes them
	changes, removals int
	rows              int64 // the sum of the counts
	netted            int   // the changes that the last netting left
	bytes             int64 // of the blocks
}

const (
	firstBlock, largestBlock = 1 << 10, 1 << 20
	shortList                = 1 << 16
	fetchedAtOnce            = 128
	entryBytes               = 16 // of a tuple.SortEntry
)

func appendChange(dst, key []byte, count int64) []byte {
	return append(binary.AppendUvarint(binary.AppendVarint(dst, count), uint64(len(key))), key...)
}

func readChange(src []byte) (key []byte, count int64, rest []byte) {
	count, n := binary.Varint(src)
	size, m := binary.Uvarint(src[n:])
	return src[n+m:][:size], count, src[n+m+int(size):]
}

// changesIn yields those that appendChange has written.
func changesIn(src []byte) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for rest := src; len(rest) > 0; {
			key, count, after := readChange(rest)
			if rest = after; !yield(key, count) {
				return
			}
		}
	}
}

func (l *changeList) add(key []byte, count int64) {
	last, size := len(l.blocks)-1, len(key)+2*binary.MaxVarintLen64
	if last < 0 || cap(l.blocks[last])-len(l.blocks[last]) < size {
		last++
		l.blocks = append(l.blocks, make([]byte, 0, max(size, min(firstBlock<<min(last, 16), largestBlock))))
		l.bytes += int64(cap(l.blocks[last]))
	}
	l.blocks[last] = appendChange(l.blocks[last], key, count)
	l.changes, l.rows = l.changes+1, l.rows+count
	if count < 0 {
		l.removals++
	}
}

// at returns the change at a place: a block's number above an offset.
func (l *changeList) at(place uint64) (key []byte, count int64) {
	key, count, _ = readChange(l.blocks[place>>32][uint32(place):])
	return key, count
}

// sorted returns the places of the changes, in order of their keys.
func (l *changeList) sorted(workers int) []tuple.SortEntry {
	entries := make([]tuple.SortEntry, 0, l.changes)
	for i, block := range l.blocks {
		for rest := block; len(rest) > 0; {
			place := uint64(i)<<32 | uint64(len(block)-len(rest))
			var key []byte
			key, _, rest = readChange(rest)
			entries = append(entries, tuple.SortEntry{Head: tuple.Head(key), Ref: place})
		}
	}
	tuple.Sorter{Bytes: func(place uint64) []byte {
		key, _ := l.at(place)
		return key
	}}.Sort(entries, workers)
	return entries
}

// fetch brings the starts of some changes into the cache, in a loop so short that its misses overlap.
//
//go:noinline
func (l *changeList) fetch(places []tuple.SortEntry) (sum byte) {
	const cacheLine = 64
	for _, place := range places {
		rest := l.blocks[place.Ref>>32][uint32(place.Ref):]
		sum += rest[0] + rest[min(cacheLine, len(rest)-1)]
	}
	return sum
}

// compact nets the list if that is worth its cost.
func (l *changeList) compact(workers int) {
	if l.changes < max(shortList, 2*l.netted) || 3*l.removals < l.changes {
		return
	}
	var netted changeList
	for key, count := range l.net(workers) {
		netted.add(key, count)
	}
	netted.netted = netted.changes
	*l = netted
}

// net sorts the list, and returns its keys in order, without those whose changes cancel.
// A key may repeat, but is not both added and removed.
func (l *changeList) net(workers int) iter.Seq2[[]byte, int64] {
	order, cancels := l.sorted(workers), l.removals > 0
	return func(yield func([]byte, int64) bool) {
		for i, fetched := 0, 0; i < len(order); {
			if i >= fetched {
				fetched = min(i+fetchedAtOnce, len(order))
				l.fetch(order[i:fetched])
			}
			key, sum := l.at(order[i].Ref)
			for i++; cancels && i < len(order); i++ {
				next, count := l.at(order[i].Ref)
				if !bytes.Equal(key, next) {
					break
				}
				sum += count
			}
			if sum != 0 && !yield(key, sum) {
				return
			}
		}
	}
}
