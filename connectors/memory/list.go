package memory

import (
	"slices"
	"unsafe"

	"github.com/streamsql/streamsql/connectors"
)

// change adds or removes one row.
type change struct {
	row     string // a tuple
	key     string // the tuple of the primary key, or else the row again
	removes bool
}

// changeBytes is what a change takes apart from its row: in a list, and then as an entry of the table.
const changeBytes = int64(unsafe.Sizeof(change{})) + entryBytes

// counts sums up some changes.
type counts struct {
	len, removals int
	bytes         int64 // of their rows
}

func (n *counts) count(c change) {
	if n.len, n.bytes = n.len+1, n.bytes+int64(len(c.row)); c.removes {
		n.removals++
	}
}

func (n counts) plus(m counts) counts {
	return counts{n.len + m.len, n.removals + m.removals, n.bytes + m.bytes}
}

// footprint returns what the changes would take in memory.
func (n counts) footprint() int64 { return n.bytes + int64(n.len)*changeBytes }

// block is a few consecutive changes, and is never modified. They are at hand, or else load puts them in an empty slice.
// Rows that are loaded may share one buffer, unless the caller says that it keeps some of them.
type block struct {
	counts
	changes []change
	load    func(dst []change, keeps bool) ([]change, error)
	onDisk  bool
	segment *segment // if the block is just what that holds
}

func blockOf(changes []change) block {
	b := block{changes: changes}
	for _, c := range changes {
		b.count(c)
	}
	return b
}

// read returns the changes, in the buffer if they have to be loaded.
func (b block) read(buffer *[]change, keeps bool) (_ []change, err error) {
	if b.load == nil {
		return b.changes, nil
	}
	*buffer, err = b.load(slices.Grow((*buffer)[:0], b.len), keeps)
	return *buffer, err
}

// list is a sequence of changes that may be larger than memory. Lists share their blocks. Only one copy of a list may be added to.
type list struct {
	counts
	blocks []block
	memory int64 // the footprint of the blocks that are at hand
}

func (l *list) add(blocks ...block) {
	for _, b := range blocks {
		if b.len > 0 {
			l.counts, l.blocks = l.plus(b.counts), append(l.blocks, b)
		}
		if b.load == nil {
			l.memory += b.footprint()
		}
	}
}

func listOf(changes []change) (l list) {
	l.add(blockOf(changes))
	return l
}

func concat(lists ...list) (all list) {
	for _, l := range lists {
		all.add(l.blocks...)
	}
	return all
}

func (l list) onDisk() bool {
	return slices.ContainsFunc(l.blocks, func(b block) bool { return b.onDisk })
}

// each lends the changes of one block after another. keeps is as for a block.
func (l list) each(keeps bool, visit func([]change) error) error {
	var buffer []change
	for _, b := range l.blocks {
		changes, err := b.read(&buffer, keeps)
		if err == nil {
			err = visit(changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cut returns the first changes, as many as there is room for, and the rest. Where it cuts does not depend on the blocks.
func (l list) cut(room connectors.Room) (first, rest list, _ error) {
	for i, b := range l.blocks {
		switch {
		case room.Spent():
		case int64(b.len) <= room.Rows && b.bytes <= room.Bytes:
			room.Take(int64(b.len), b.bytes)
			first.add(b)
			continue
		default:
			changes, err := b.read(new([]change), true)
			if err != nil {
				return list{}, l, err
			}
			n := 0
			for ; n < len(changes) && !room.Spent(); n++ {
				room.Take(1, int64(len(changes[n].row)))
			}
			head := blockOf(changes[:n])
			first.add(head)
			b = block{counts: counts{b.len - n, b.removals - head.removals, b.bytes - head.bytes}, changes: changes[n:]}
		}
		rest.add(b)
		rest.add(l.blocks[i+1:]...)
		break
	}
	return first, rest, nil
}

// inverse returns the changes that undo a list's, in the same order.
func (l list) inverse() (inverse list) {
	for _, b := range l.blocks {
		inverse.add(block{counts: counts{b.len, b.len - b.removals, b.bytes}, onDisk: b.onDisk, load: func(dst []change, keeps bool) ([]change, error) {
			changes, err := b.read(&dst, keeps)
			dst = append(dst[:0], changes...)
			for i := range dst {
				dst[i].removes = !dst[i].removes
			}
			return dst, err
		}})
	}
	return inverse
}
