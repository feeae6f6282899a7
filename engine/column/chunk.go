package column

import "slices"

// ChunkRows is the number of rows that producers aim at: few enough to stay in cache.
const ChunkRows = 1024

// Chunk is a change to a table: rows, each added or removed some number of times.
type Chunk struct {
	Len int
	// Columns each have at least Len rows.
	Columns []*Vector
	// Weights is positive for rows added and negative for rows removed. Empty means all +1.
	Weights []int64
	// Positions has each row's position in the input that Origin names. Stateful
	// operators drop both. Within one input, positions ascend in the order of its records.
	Positions []int64
	Origin    Origin
}

// Origin finds the record behind a position, for error messages. It may be slow, is
// safe for concurrent use, and answers until the batch that read the record ends.
type Origin interface {
	// Locate returns the record's place, such as "app.log:12", and its text.
	Locate(position int64) (place, text string)
}

// NewChunk returns an empty chunk with a column of each type.
func NewChunk(types []Type) *Chunk {
	c := &Chunk{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		c.Columns[i] = NewVector(t, 0)
	}
	return c
}

// Types returns the type of each column.
func (c *Chunk) Types() []Type {
	types := make([]Type, len(c.Columns))
	for i, v := range c.Columns {
		types[i] = v.Type
	}
	return types
}

// Reset makes c hold n added rows of unspecified values, reusing its memory.
func (c *Chunk) Reset(n int) {
	c.Len, c.Weights, c.Positions, c.Origin = n, c.Weights[:0], c.Positions[:0], nil
	for _, v := range c.Columns {
		v.Reset(n)
	}
}

// Weight returns a row's weight.
func (c *Chunk) Weight(row int) int64 {
	if len(c.Weights) == 0 {
		return 1
	}
	return c.Weights[row]
}

// Gather makes c hold the given rows of src, in that order.
func (c *Chunk) Gather(src *Chunk, rows []int32) {
	for i, v := range src.Columns {
		c.Columns[i].Gather(v, rows)
	}
	c.Follow(src, rows)
}

// Follow gives c the length, weights and positions of the given rows of src,
// and leaves its columns to the caller.
func (c *Chunk) Follow(src *Chunk, rows []int32) {
	c.Len, c.Origin = len(rows), src.Origin
	c.Weights = gatherIfAny(c.Weights, src.Weights, rows)
	c.Positions = gatherIfAny(c.Positions, src.Positions, rows)
}

// AppendWeights adds the given rows of src to c's length and weights, and leaves its columns to the caller.
func (c *Chunk) AppendWeights(src *Chunk, rows []int32) {
	if len(src.Weights) > 0 || len(c.Weights) > 0 {
		for len(c.Weights) < c.Len {
			c.Weights = append(c.Weights, 1)
		}
		for _, row := range rows {
			c.Weights = append(c.Weights, src.Weight(int(row)))
		}
	}
	c.Len += len(rows)
}

func gatherIfAny(dst, src []int64, rows []int32) []int64 {
	if len(src) == 0 {
		return dst[:0]
	}
	dst = Resized(dst, len(rows))
	gather(dst, src, rows)
	return dst
}

// Pick appends to dst the columns at the given indexes.
func (c *Chunk) Pick(dst []*Vector, columns []int) []*Vector {
	dst = slices.Grow(dst, len(columns))
	for _, i := range columns {
		dst = append(dst, c.Columns[i])
	}
	return dst
}

// Clone returns a copy that shares no memory with c.
func (c *Chunk) Clone() *Chunk { return &new(Copy).fill(c, AllRows(c.Len)).Chunk }
