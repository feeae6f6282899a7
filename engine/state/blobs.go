package state

import (
	"encoding/binary"

	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Blobs holds a byte string for each id, empty at first.
// What Get returns is valid until that id is next set.
type Blobs struct {
	cells []cell
	// blocks hold the long strings. Each is only appended to, and is left to the
	// collector once compaction has copied what is still in use.
	blocks        [][]byte
	live, garbage int
	tracker       *changeTracker
}

// cell holds the bytes of a tuple.Short or, behind the mark of tuple.Long, a place in the blocks.
type cell [tuple.ShortBytes + 1]byte

func (c *cell) short() tuple.Short {
	return tuple.Short{Lo: binary.LittleEndian.Uint64(c[:]), Hi: binary.LittleEndian.Uint64(c[8:])}
}

func (c *cell) set(s tuple.Short) {
	binary.LittleEndian.PutUint64(c[:], s.Lo)
	binary.LittleEndian.PutUint64(c[8:], s.Hi)
}

func (c *cell) isLong() bool { return c[tuple.ShortBytes] > tuple.ShortBytes }

// size is that of a long string.
func (c *cell) size() int { return int(binary.LittleEndian.Uint32(c[8:])) }

const (
	smallestBlock    = 1 << 9
	largestBlock     = 1 << 20
	largestKeptBlock = 1 << 24
)

// Get returns an id's bytes, which the caller must not change.
func (s *Blobs) Get(id int32) []byte {
	c := &s.cells[id]
	if !c.isLong() {
		return c[:c[tuple.ShortBytes]]
	}
	place := binary.LittleEndian.Uint64(c[:])
	return s.blocks[place>>32][uint32(place):][:c.size()]
}

// Grow makes room for the ids below n.
func (s *Blobs) Grow(n int) { s.cells = Grown(s.cells, n) }

// Set stores a copy of b.
func (s *Blobs) Set(id int32, b []byte) {
	s.tracker.touch(id)
	c := &s.cells[id]
	if c.isLong() {
		s.live -= c.size()
		s.garbage += c.size()
	}
	if len(b) <= tuple.ShortBytes {
		c.set(tuple.ShortOf(b))
	} else {
		s.store(c, b)
	}
	if s.garbage > 2*s.live+len(cell{})*len(s.cells)+smallestBlock {
		s.compact()
	}
}

// Overwrite is Set, but reuses the old bytes if b is as long.
func (s *Blobs) Overwrite(id int32, b []byte) {
	if old := s.Get(id); len(old) == len(b) {
		s.tracker.touch(id)
		copy(old, b)
	} else {
		s.Set(id, b)
	}
}

func (s *Blobs) store(c *cell, b []byte) {
	last := len(s.blocks) - 1
	if last < 0 || cap(s.blocks[last])-len(s.blocks[last]) < len(b) {
		size := min(max(s.live/8, smallestBlock), largestBlock)
		s.blocks = append(s.blocks, memlimit.Make[byte](0, max(size, len(b))))
		last++
	}
	c.set(tuple.Short{Lo: uint64(last)<<32 | uint64(len(s.blocks[last])), Hi: tuple.Long.Hi | uint64(len(b))})
	s.blocks[last] = append(s.blocks[last], b...)
	s.live += len(b)
}

// compact costs no more than the garbage that called for it.
func (s *Blobs) compact() {
	old := *s
	s.blocks, s.live, s.garbage = nil, 0, 0
	for id := range s.cells {
		if c := &s.cells[id]; c.isLong() {
			s.store(c, old.Get(int32(id)))
		}
	}
}

// Reset forgets every id, and ends the life of all that Get has returned.
func (s *Blobs) Reset() {
	blocks := s.blocks
	if used := s.live + s.garbage; len(blocks) > 1 { // one block will hold as much again
		blocks = [][]byte{make([]byte, 0, min(used+used/4, largestKeptBlock))}
	} else if len(blocks) == 1 {
		blocks[0] = blocks[0][:0]
	}
	*s = Blobs{cells: s.cells[:0], blocks: blocks}
}

// Bytes returns the memory in use.
func (s *Blobs) Bytes() int64 { return SliceBytes(s.cells) + int64(s.live+s.garbage) }

// Code makes Blobs a Field.
func (s *Blobs) Code(c *Codec, id int32) {
	b := s.Get(id)
	if c.Bytes("bytes", &b); !c.Saving() {
		s.Set(id, b)
	}
}

func (s *Blobs) reportTo(j *changeTracker) { s.tracker = j }
