package postgres

import (
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

const morselBytes = 256 << 10

// morsel is some rows as a scan took them, and the number of the first.
type morsel struct {
	rows  []byte
	first int64
}

func morselsOf(rows []byte, first int64) (morsels []morsel) {
	for len(rows) > 0 {
		rest, next := rows, first
		for ; len(rest) > 0 && len(rows)-len(rest) < morselBytes; next++ {
			_, rest = cutRow(rest)
		}
		morsels = append(morsels, morsel{rows[:len(rows)-len(rest)], first})
		rows, first = rest, next
	}
	return morsels
}

// deltaOf has a part for each morsel, whose rows have the wanted columns.
func (t *table) deltaOf(b *engine.Batch, wanted []int, zoned []bool, morsels []morsel) engine.Delta {
	readers := engine.PerWorker[morselReader]{New: func() *morselReader { return t.newMorselReader(xslices.Pick(t.columns, wanted), zoned) }}
	readers.Prepare(b)
	return engine.Delta{Parts: len(morsels), Read: func(task engine.Task, emit engine.Emit) error {
		return readers.Of(task).read(b, morsels[task.Part], emit)
	}}
}

// morselReader turns morsels into chunks, for one worker.
type morselReader struct {
	origin   column.Origin
	fields   []column.Field
	decoders []decoder
	chunk    *column.Chunk
}

func (t *table) newMorselReader(fields []column.Field, zoned []bool) *morselReader {
	r := &morselReader{origin: t, fields: fields, chunk: column.NewChunk(column.TypesOf(fields))}
	for i, f := range fields {
		r.decoders = append(r.decoders, decoderOf(f.Type, zoned[i], t.Zone, t.roundings[f.Name]))
	}
	return r
}

func (r *morselReader) read(b *engine.Batch, m morsel, emit engine.Emit) error {
	for len(m.rows) > 0 {
		cause := r.fill(&m)
		if r.chunk.Len > 0 {
			if err := emit(r.chunk); err != nil {
				return err
			}
		}
		if cause != nil {
			if err := b.Rejects.Bad(engine.Record{Origin: r.origin, Position: m.first - 1}, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill moves rows from a morsel to the chunk, until that is full or a row is bad, which it drops.
func (r *morselReader) fill(m *morsel) (cause error) {
	c := r.chunk
	c.Reset(column.ChunkRows)
	for ; len(m.rows) > 0 && len(c.Positions) < column.ChunkRows && cause == nil; m.first++ {
		var values []byte
		values, m.rows = cutRow(m.rows)
		if cause = r.decode(len(c.Positions), values); cause == nil {
			c.Positions = append(c.Positions, m.first)
		}
	}
	c.Len, c.Origin = len(c.Positions), r.origin
	for _, v := range c.Columns {
		v.Resize(c.Len)
	}
	return cause
}

func (r *morselReader) decode(row int, values []byte) (err error) {
	for i, v := range r.chunk.Columns {
		if values, err = r.decoders[i].field(v, row, values); err != nil {
			return format.InColumn(r.fields[i].Name, err)
		}
	}
	return nil
}
