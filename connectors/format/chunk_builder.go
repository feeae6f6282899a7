package format

import (
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
)

// ChunkBuilder gathers a decoder's rows into chunks. The decoder writes row Len of each of Columns, and then calls Add or Reject.
type ChunkBuilder struct {
	Columns []*column.Vector
	Len     int
	// Arena holds strings that had to be built, such as unescaped ones. Others point into the input.
	Arena column.Arena

	chunk     *column.Chunk
	positions []int64
	in        Input
	emit      func(*column.Chunk) error
}

// NewChunkBuilder returns a builder with a column of each type.
func NewChunkBuilder(types []column.Type) *ChunkBuilder {
	chunk := column.NewChunk(types)
	return &ChunkBuilder{Columns: chunk.Columns, chunk: chunk, positions: make([]int64, column.ChunkRows)}
}

// Begin starts on an input, and returns the offset of its first record.
func (r *ChunkBuilder) Begin(in Input, emit func(*column.Chunk) error) int {
	r.in, r.emit = in, emit
	r.reset()
	if n := len(ByteOrderMark); in.AtStart && len(in.Data) >= n && string(in.Data[:n]) == ByteOrderMark {
		return n
	}
	return 0
}

// Add adds the row that was written, for the record at an offset of the input, and emits the chunk if it is full.
func (r *ChunkBuilder) Add(offset int) error {
	r.positions[r.Len] = r.in.Position + int64(offset)
	if r.Len++; r.Len < column.ChunkRows {
		return nil
	}
	return r.flush()
}

// AddAll is Add for consecutive records, the first of which starts at base+start. Every
// stride-th element of ends is the offset, from base, of a record's line break.
func (r *ChunkBuilder) AddAll(base, start int, ends []int32, stride int) error {
	positions, origin := r.positions[r.Len:][:len(ends)/stride], r.in.Position+int64(base)
	for i := range positions {
		positions[i], start = origin+int64(start), int(ends[(i+1)*stride-1])+1
	}
	if r.Len += len(positions); r.Len < column.ChunkRows {
		return nil
	}
	return r.flush()
}

// Reject forgets what was written of the record at an offset of the input, and reports it as bad.
func (r *ChunkBuilder) Reject(offset int, cause error) error {
	if err := r.flush(); err != nil {
		return err
	}
	return r.in.Bad(r.in.Position+int64(offset), cause)
}

// Fail is Reject for a record without which the rest of a file cannot be understood, so that it must not be skipped.
func (r *ChunkBuilder) Fail(offset int, cause error) error {
	if r.in.Origin == nil { // a message, which stands alone
		return r.Reject(offset, cause)
	}
	place, _ := r.in.Origin.Locate(r.in.Position + int64(offset))
	return fmt.Errorf("%s: %w", place, cause)
}

// flush emits the rows that were kept, if any.
func (r *ChunkBuilder) flush() (err error) {
	if c := r.chunk; r.Len > 0 {
		c.Len, c.Positions, c.Origin = r.Len, r.positions[:r.Len], r.in.Origin
		for _, v := range r.Columns {
			v.Resize(r.Len)
		}
		err = r.emit(c)
	}
	r.reset()
	return err
}

// End flushes unless decoding has failed, lets go of the input, and returns the first error.
func (r *ChunkBuilder) End(err error) error {
	if err == nil {
		err = r.flush()
	}
	r.in, r.emit = Input{}, nil
	return err
}

func (r *ChunkBuilder) reset() {
	r.Len = 0
	r.Arena.Reset()
	r.chunk.Reset(column.ChunkRows)
}
