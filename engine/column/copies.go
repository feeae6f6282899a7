package column

import (
	"slices"
	"sync"
)

// Copy is a chunk that shares no memory with any other.
type Copy struct {
	Chunk
	text []byte // has no length; the strings are stored in its capacity
}

func (c *Copy) fill(src *Chunk, rows []int32) *Copy {
	if c.Columns == nil {
		c.Chunk = *NewChunk(src.Types())
	}
	c.Gather(src, rows)
	size := 0
	for _, v := range c.Columns {
		size += v.textBytes()
	}
	c.text = slices.Grow(c.text, size)
	arena := Arena{block: c.text}
	for _, v := range c.Columns {
		v.Own(&arena)
	}
	return c
}

// Bytes returns the memory that the values would take in a Copy.
func (c *Chunk) Bytes() (total int64) {
	for _, v := range c.Columns {
		total += v.slotBytes() + int64(v.textBytes())
	}
	return total
}

// Bytes returns the memory that the values take.
func (c *Copy) Bytes() int64 {
	total := int64(cap(c.text))
	for _, v := range c.Columns {
		total += v.slotBytes()
	}
	return total
}

// Copies makes copies of chunks that have the same types, in the memory of those that have
// been freed. Its zero value is ready to use, by several workers at once.
type Copies struct{ freed sync.Pool }

// fewestReusedRows keeps a small copy from holding on to the memory of a large one.
const fewestReusedRows = ChunkRows / 4

// Of returns a copy of some rows.
func (p *Copies) Of(src *Chunk, rows []int32) *Copy {
	if len(rows) >= fewestReusedRows {
		if c, ok := p.freed.Get().(*Copy); ok {
			return c.fill(src, rows)
		}
	}
	return new(Copy).fill(src, rows)
}

// Free makes a copy's memory available for reuse. The copy must not be read afterwards.
func (p *Copies) Free(c *Copy) {
	c.poison()
	if c.Origin = nil; c.Len >= fewestReusedRows {
		p.freed.Put(c)
	}
}

// textBytes returns the length of all of v's strings.
func (v *Vector) textBytes() (total int) {
	for i, s := range v.Strings {
		if !v.IsNull(i) {
			total += len(s)
		}
	}
	for _, child := range v.Children {
		total += child.textBytes()
	}
	return total
}

// slotBytes returns the size of v's slices.
func (v *Vector) slotBytes() int64 {
	total := int64(len(v.Nulls) + len(v.Bools) + 8*(len(v.Ints)+len(v.Floats)+len(v.Spans)) + 16*(len(v.Decimals)+len(v.Strings)))
	for _, child := range v.Children {
		total += child.slotBytes()
	}
	return total
}
