package records

import (
	"bytes"
	"path/filepath"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Provenance holds the facts that all records of a file or stream share.
type Provenance struct {
	File     string // as the user would write it
	Path     string // in full
	Size     int64
	Modified time.Time
}

// Run is some whole records, and where they came from.
type Run struct {
	Data []byte
	// Position and Line are those of Data's first byte.
	Position, Line int64
	AtStart        bool
	Origin         column.Origin
	From           *Provenance
}

// Decoder turns runs into a projection's chunks, for one worker.
type Decoder struct {
	projection *Projection
	decoder    format.Decoder
	facts      []*column.Vector
	out        column.Chunk
}

// NewDecoder returns a decoder for one worker.
func (p *Projection) NewDecoder() *Decoder {
	d := &Decoder{projection: p, decoder: p.format.NewDecoder()}
	for _, fact := range p.facts {
		d.facts = append(d.facts, column.NewVector(facts[fact].Type, 0))
	}
	return d
}

// Decode emits a run's rows, and passes its bad records to the batch's Rejects.
func (d *Decoder) Decode(b *engine.Batch, run Run, emit engine.Emit) error {
	in := format.Input{
		Data: run.Data, Position: run.Position, Origin: run.Origin, AtStart: run.AtStart,
		Bad: func(position int64, cause error) error {
			return b.Rejects.Bad(engine.Record{Origin: run.Origin, Position: position}, cause)
		},
	}
	return d.decoder.Decode(in, func(c *column.Chunk) error {
		for i, fact := range d.projection.facts {
			d.facts[i].Reset(c.Len)
			run.fill(d.facts[i], fact, c.Positions)
		}
		columns := d.out.Columns[:0]
		for _, i := range d.projection.order {
			if i < 0 {
				columns = append(columns, d.facts[^i])
			} else {
				columns = append(columns, c.Columns[i])
			}
		}
		if d.projection.NeedsLines() {
			run.advance(c.Positions[c.Len-1])
		}
		d.out = *c
		d.out.Columns = columns
		return emit(&d.out)
	})
}

// fill works on its own copy of the run, since a fact may be asked for twice.
func (r Run) fill(v *column.Vector, fact Fact, positions []int64) {
	switch fact {
	case Path:
		repeat(v.Strings, r.From.Path)
	case Name:
		repeat(v.Strings, filepath.Base(r.From.Path))
	case Size:
		repeat(v.Ints, r.From.Size)
	case Modified:
		repeat(v.Ints, r.From.Modified.UnixMilli()*1000)
	case File:
		repeat(v.Strings, r.From.File)
	case Line:
		for i := range v.Ints {
			r.advance(positions[i])
			v.Ints[i] = r.Line
		}
	}
}

// advance drops what lies before a position.
func (r *Run) advance(position int64) {
	n := position - r.Position
	r.Data, r.Position, r.Line = r.Data[n:], position, r.Line+Lines(r.Data[:n])
}

// Lines counts line breaks.
func Lines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }

func repeat[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
