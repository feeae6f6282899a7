package memory

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

const (
	morselRows = 16 * column.ChunkRows
	// chunkBytes ends a chunk of long rows early, since they may have come from disk.
	chunkBytes = 1 << 20
)

// rangeOf returns the range of the next changes. Its parts and chunks do not depend on the list's blocks, so a replay has the same.
func (s *source) rangeOf(b *engine.Batch, changes list) (r engine.Range, err error) {
	if s.tracked {
		if s.read, err = s.read.plus(changes); err != nil {
			return r, err
		}
	}
	first, ends := s.taken, make([]int, len(changes.blocks))
	for i, block := range changes.blocks {
		ends[i] = ends[max(i-1, 0)] + block.len
	}
	s.taken += int64(changes.len)
	// rest returns a change, and those that follow it in its block.
	rest := func(index int, buffer *[]change) ([]change, error) {
		i, _ := slices.BinarySearch(ends, index+1)
		some, err := changes.blocks[i].read(buffer, false)
		if err != nil {
			return nil, err
		}
		return some[len(some)-(ends[i]-index):], nil
	}
	from := &origin{s.table, func(position int64) string {
		if index := int(position - first); 0 <= index && index < changes.len {
			if some, err := rest(index, new([]change)); err == nil {
				return some[0].row
			}
		}
		return ""
	}}
	return s.rangeOfParts(b, changes.len, from, func(d *decoder, index, end int) error {
		for index < end {
			some, err := rest(index, &d.loaded)
			for i := 0; i < len(some) && index < end && err == nil; i, index = i+1, index+1 {
				if d.add(some[i].row, some[i].removes, first+int64(index)) {
					err = d.flush()
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// rangeOfParts divides some rows into parts. read gives a decoder those between two indexes.
func (s *source) rangeOfParts(b *engine.Batch, rows int, from *origin, read func(d *decoder, start, end int) error) engine.Range {
	s.decoders.Prepare(b)
	parts := (rows + morselRows - 1) / morselRows
	return engine.Range{Partitions: make([]int, parts), Delta: engine.Delta{Parts: parts, Read: func(t engine.Task, emit engine.Emit) error {
		d := s.decoders.Of(t)
		d.emit, d.out.Origin = emit, from
		defer func() { d.reset(); d.out.Origin = nil }() // or an idle query would keep the whole range alive
		if err := read(d, t.Part*morselRows, min((t.Part+1)*morselRows, rows)); err != nil {
			return err
		}
		return d.flush()
	}}}
}

// origin is the column.Origin of a range.
type origin struct {
	table *Table
	row   func(position int64) string // or "" if it is not known
}

func (o *origin) Locate(position int64) (place, text string) {
	if row := o.row(position); row != "" {
		text = o.table.describe(row)
	}
	return fmt.Sprintf("%s:%d", o.table.name, position+1), text
}

// describe returns a row for a message.
func (t *Table) describe(row string) string {
	c := column.NewChunk(column.TypesOf(t.columns))
	tuple.Decode(c.Columns, [][]byte{column.AsBytes(row)})
	return string(connectors.AppendRow(nil, c.Columns, 0, time.UTC))
}

// decoder makes chunks of some of a table's columns.
type decoder struct {
	columns []int
	emit    engine.Emit
	loaded  []change

	tuples   [][]byte
	removals []int // indexes of tuples
	bytes    int
	whole    *column.Chunk
	out      column.Chunk
}

// add reports whether the chunk is full.
func (d *decoder) add(row string, removes bool, position int64) bool {
	if removes {
		d.removals = append(d.removals, len(d.tuples))
	}
	d.tuples, d.out.Positions, d.bytes = append(d.tuples, column.AsBytes(row)), append(d.out.Positions, position), d.bytes+len(row)
	return len(d.tuples) == column.ChunkRows || d.bytes >= chunkBytes
}

func (d *decoder) flush() error {
	if len(d.tuples) == 0 {
		return nil
	}
	defer d.reset()
	out := &d.out
	for len(d.removals) > 0 && len(out.Weights) < len(d.tuples) {
		out.Weights = append(out.Weights, 1)
	}
	for _, i := range d.removals {
		out.Weights[i] = -1
	}
	tuple.Decode(d.whole.Columns, d.tuples)
	out.Len, out.Columns = len(d.tuples), d.whole.Pick(out.Columns[:0], d.columns)
	return d.emit(out)
}

func (d *decoder) reset() {
	d.tuples, d.removals, d.bytes, d.out.Weights, d.out.Positions = d.tuples[:0], d.removals[:0], 0, d.out.Weights[:0], d.out.Positions[:0]
}
