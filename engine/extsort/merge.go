package extsort

import (
	"bytes"
	"container/heap"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
)

const (
	// memoryBlockRows is how much of a run in memory counts as one block.
	memoryBlockRows = 256
	// A part has a block for every few runs, so that cutting all of them costs little.
	leastBlocksPerPart, runsPerBlock = 32, 4
)

// Merge is one reading of some runs, in parts that workers sort side by side.
//
// It has one block of each run open. A part takes the open block that ends first and opens the next of
// that run, a fixed number of times. It then takes from all open blocks the rows that are no greater than those.
type Merge struct {
	Parts   int
	blocks  int // of a part
	workers engine.PerWorker[netter]

	mu      sync.Mutex
	cursors cursors
	// taken has the pieces of the parts before next that have yet to be read, since workers may come out of turn.
	taken map[int][]block
	next  int
	err   error
}

func newMerge(b *engine.Batch, runs []*run) *Merge {
	m := &Merge{blocks: max(leastBlocksPerPart, len(runs)/runsPerBlock), taken: map[int][]block{}}
	m.workers.New = func() *netter { return &netter{sorted: len(runs) == 1} }
	m.workers.Prepare(b)
	blocks := 0
	for _, r := range runs {
		c := &cursor{unread: r.rows, frames: spill.FrameReader{File: r.file, Extent: &r.Extent}}
		if more, err := c.advance(); more {
			m.cursors = append(m.cursors, c)
		} else if err != nil {
			m.err = err
		}
		blocks += r.Blocks
	}
	heap.Init(&m.cursors)
	m.Parts = (blocks + m.blocks - 1) / m.blocks
	return m
}

// Read returns a part's distinct rows in order, with their counts, none of which is zero.
// The two slices are valid until the worker's next call. The bytes of a row never change.
func (m *Merge) Read(t engine.Task) (rows [][]byte, counts []int64, err error) {
	pieces, err := m.take(t.Part)
	if err != nil {
		return nil, nil, err
	}
	rows, counts = m.workers.Of(t).net(pieces...)
	return rows, counts, nil
}

func (m *Merge) take(part int) ([]block, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; m.next <= part && m.err == nil; m.next++ {
		m.taken[m.next], m.err = m.cut()
	}
	defer delete(m.taken, part)
	return m.taken[part], m.err
}

// cut returns the pieces of the next part.
func (m *Merge) cut() ([]block, error) {
	var bound []byte
	pieces := make([]block, 0, m.blocks+len(m.cursors))
	for len(pieces) < m.blocks && len(m.cursors) > 0 {
		c := m.cursors[0]
		pieces, bound = append(pieces, c.open), c.last
		switch more, err := c.advance(); {
		case err != nil:
			return nil, err
		case more:
			heap.Fix(&m.cursors, 0)
		default:
			heap.Pop(&m.cursors)
		}
	}
	for _, c := range m.cursors {
		pieces = append(pieces, c.open.take(c.open.upTo(bound)))
	}
	return pieces, nil
}

// cursor reads a run block by block.
type cursor struct {
	open block // without the rows that parts have taken
	last []byte
	head uint64 // of last

	unread block
	frames spill.FrameReader
}

// advance opens the next block, and reports whether there is one.
func (c *cursor) advance() (bool, error) {
	switch {
	case c.unread.len() > 0:
		c.open = c.unread.take(min(c.unread.len(), memoryBlockRows))
	case c.frames.More():
		frame, err := c.frames.Next(nil)
		if err != nil {
			return false, err
		}
		c.open = parseBlock(frame)
	default:
		return false, nil
	}
	c.last = c.open.row(c.open.len() - 1)
	c.head = tuple.Head(c.last)
	return true, nil
}

// cursors is a heap, by the last rows of their open blocks.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any     { *h = (*h)[:len(*h)-1]; return nil }

func (h cursors) Less(i, j int) bool {
	return h[i].head < h[j].head || h[i].head == h[j].head && bytes.Compare(h[i].last, h[j].last) < 0
}

// netter is one worker's memory for sorting as many rows as fit in its cache.
type netter struct {
	sorted bool // its input is in order already, and distinct

	in, out             [][]byte
	inCounts, outCounts []int64
	entries             []tuple.SortEntry
	scratch             tuple.SortScratch
}

// net returns the distinct rows of some blocks in order, without those whose counts cancel.
func (n *netter) net(blocks ...block) ([][]byte, []int64) {
	n.gather(blocks)
	in, entries := n.in, n.entries
	if !n.sorted {
		tuple.Sorter{Bytes: func(ref uint64) []byte { return in[ref] }, Scratch: &n.scratch}.SortFirst(entries, len(in))
	}
	n.out, n.outCounts = column.Resized(n.out, len(in)), column.Resized(n.outCounts, len(in))
	out, outCounts, inCounts, kept := n.out, n.outCounts, n.inCounts, 0
	for i := 0; i < len(entries); {
		first, head, row := i, entries[i].Head, in[entries[i].Ref]
		for i++; i < len(entries) && entries[i].Head == head && bytes.Equal(in[entries[i].Ref], row); {
			i++
		}
		sum := int64(i - first)
		for j := first; j < i && len(inCounts) > 0; j++ {
			sum += inCounts[entries[j].Ref] - 1
		}
		if sum != 0 {
			out[kept], outCounts[kept] = row, sum
			kept++
		}
	}
	return out[:kept], outCounts[:kept]
}

// gather lists the rows of some blocks. It leaves inCounts empty if all are 1.
func (n *netter) gather(blocks []block) {
	total, counted := 0, false
	for i := range blocks {
		total, counted = total+blocks[i].len(), counted || len(blocks[i].counts) > 0
	}
	if total < len(n.in) { // or earlier rows would keep their blocks alive
		clear(n.in[total:])
		clear(n.out[min(total, len(n.out)):])
	}
	n.in, n.entries, n.inCounts = column.Resized(n.in, total), column.Resized(n.entries, total), n.inCounts[:0]
	in, entries, at := n.in, n.entries, 0
	for _, b := range blocks {
		for i := range b.len() {
			row := b.row(i)
			in[at], entries[at] = row, tuple.SortEntry{Head: tuple.Head(row), Ref: uint64(at)}
			at++
		}
		for n.inCounts = append(n.inCounts, b.counts...); counted && len(n.inCounts) < at; {
			n.inCounts = append(n.inCounts, 1)
		}
	}
}
