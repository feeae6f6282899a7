package typed

import (
	"maps"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Output turns decoded columns into a query's chunks, for one worker.
type Output struct {
	fields fieldConverter
	chunk  column.Chunk
	bad    map[int]error // by row
	reject func(row int, cause error)
}

// NewOutput returns an output for one worker.
func (b *Binding) NewOutput() *Output {
	read := xslices.Map(b.Read, func(at int) column.Field { return b.stored[at].Field })
	o := &Output{fields: newFieldConverter(read, b.wanted, b.from, b.zone), bad: map[int]error{}}
	o.reject = func(row int, cause error) {
		if o.bad[row] == nil {
			o.bad[row] = cause
		}
	}
	return o
}

// Emit passes on rows of the columns in the binding's Read. Each row's position is the given one plus its
// offset. A row with a value that does not fit its column goes to in.Bad.
func (o *Output) Emit(read []*column.Vector, offsets []int32, position int64, in format.Input, emit func(*column.Chunk) error) error {
	clear(o.bad)
	c, rows := &o.chunk, len(offsets)
	c.Len, c.Origin, c.Columns = rows, in.Origin, o.fields.convert(read, rows, o.reject)
	positions := column.Resized(c.Positions, rows)
	for i, offset := range offsets {
		positions[i] = position + int64(offset)
	}
	c.Positions = positions
	if len(o.bad) == 0 {
		return emit(c)
	}
	good, start := column.NewChunk(c.Types()), 0
	for _, end := range append(slices.Sorted(maps.Keys(o.bad)), rows) {
		if start < end {
			good.Gather(c, column.AllRows(end)[start:])
			if err := emit(good); err != nil {
				return err
			}
		}
		start = end + 1
		if end < rows {
			if err := in.Bad(positions[end], o.bad[end]); err != nil {
				return err
			}
		}
	}
	return nil
}
