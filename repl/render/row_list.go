package render

import (
	"bytes"
	"iter"
	"slices"
	"sort"
)

// rowList is a sequence of rows, each of which has a place and may repeat. It is immutable: a changed list
// shares its unchanged blocks with the old one. So a screen can read one while the query makes the next.
type rowList struct {
	blocks []rowBlock
	start  int64 // the place of the first row
}

type rowBlock struct {
	entries []byte // as appendChange writes them
	end     int64  // the place after its last row
}

func (b rowBlock) startsAfter(key []byte) bool {
	first, _, _ := readChange(b.entries)
	return bytes.Compare(first, key) > 0
}

// blockBytes is about what merging one change costs to copy.
const blockBytes = 1 << 10

func (l rowList) end() int64 { return l.startOf(len(l.blocks)) }

func (l rowList) bytes() (n int64) {
	for _, block := range l.blocks {
		n += int64(cap(block.entries))
	}
	return n
}

func (l rowList) startOf(block int) int64 {
	if block == 0 {
		return l.start
	}
	return l.blocks[block-1].end
}

func (l rowList) blockAt(place int64) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].end > place })
}

// entries yields each row from a place on, with how often it repeats.
func (l rowList) entries(from int64) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		first := l.blockAt(from)
		skip := from - l.startOf(first)
		for _, block := range l.blocks[first:] {
			for row, count := range changesIn(block.entries) {
				if count > skip && !yield(row, count-skip) {
					return
				}
				skip = max(skip-count, 0)
			}
		}
	}
}

// slice returns the rows between two places.
func (l rowList) slice(from, to int64) [][]byte {
	rows := make([][]byte, 0, to-from)
	for row, count := range l.entries(from) {
		for range min(count, int64(cap(rows)-len(rows))) {
			rows = append(rows, row)
		}
		if len(rows) == cap(rows) {
			break
		}
	}
	return rows
}

// appended returns the list with a copy of some entries, which hold so many rows, at its end. Only the latest list may be appended to.
func (l rowList) appended(entries []byte, rows int64) rowList {
	return rowList{append(l.blocks, rowBlock{bytes.Clone(entries), l.end() + rows}), l.start}
}

// from returns the list without the blocks that end before a place.
func (l rowList) from(place int64) rowList {
	first := l.blockAt(place)
	return rowList{l.blocks[first:], l.startOf(first)}
}

// blocksUpTo counts the blocks of a sorted list whose first row is not after a key.
func (l rowList) blocksUpTo(key []byte) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].startsAfter(key) })
}

// before counts the rows of a sorted list that come before a key.
func (l rowList) before(key []byte) int64 {
	place := l.startOf(max(l.blocksUpTo(key)-1, 0))
	for row, count := range l.entries(place) {
		if bytes.Compare(row, key) >= 0 {
			break
		}
		place += count
	}
	return place
}

// merged applies sorted changes to a sorted list.
func (l rowList) merged(changes iter.Seq2[[]byte, int64]) (_ rowList, changed bool) {
	var out listBuilder
	var rest []byte // of the block before next
	next := 0
	for key, count := range changes {
		if !changed {
			changed, out.list.blocks = true, make([]rowBlock, 0, len(l.blocks)+1)
		}
		if next < len(l.blocks) && !l.blocks[next].startsAfter(key) {
			last := l.blocksUpTo(key) - 1
			out.addUpTo(rest, nil)
			out.share(l, next, last)
			rest, next = l.blocks[last].entries, last+1
		}
		rest = out.addUpTo(rest, key)
		out.add(key, count)
	}
	if !changed {
		return l, false
	}
	out.addUpTo(rest, nil)
	out.share(l, next, len(l.blocks))
	out.flush()
	return out.list, true
}

// listBuilder makes a sorted list. It cuts a block only when it has enough for two, so that inserts leave no tiny ones behind.
type listBuilder struct {
	list    rowList
	entries []byte // that are in no block yet
	// key is the latest row, to whose count more may be added.
	key   []byte
	count int64
}

func (b *listBuilder) add(key []byte, count int64) {
	if !bytes.Equal(key, b.key) {
		b.settle()
	}
	b.key, b.count = key, b.count+count
}

// addUpTo adds the entries that are not after a key, or all if it is nil, and returns the others.
func (b *listBuilder) addUpTo(entries, key []byte) []byte {
	for len(entries) > 0 {
		row, count, rest := readChange(entries)
		if key != nil && bytes.Compare(row, key) > 0 {
			break
		}
		b.add(row, count)
		entries = rest
	}
	return entries
}

func (b *listBuilder) settle() {
	if b.count > 0 {
		b.entries = appendChange(b.entries, b.key, b.count)
	}
	if b.count = 0; len(b.entries) >= 2*blockBytes {
		b.cut(blockBytes)
	}
}

// cut makes a block of the first entries, until it has some size.
func (b *listBuilder) cut(size int) {
	rest, rows := b.entries, int64(0)
	for len(b.entries)-len(rest) < size {
		_, count, after := readChange(rest)
		rest, rows = after, rows+count
	}
	b.list = b.list.appended(b.entries[:len(b.entries)-len(rest)], rows)
	b.entries = slices.Delete(b.entries, 0, len(b.entries)-len(rest))
}

func (b *listBuilder) flush() {
	if b.settle(); len(b.entries) > 0 {
		b.cut(len(b.entries))
	}
}

// share adds some blocks of another list as they are.
func (b *listBuilder) share(l rowList, from, to int) {
	if from == to {
		return
	}
	b.flush()
	shift := b.list.end() - l.startOf(from)
	for _, block := range l.blocks[from:to] {
		b.list.blocks = append(b.list.blocks, rowBlock{block.entries, block.end + shift})
	}
}
