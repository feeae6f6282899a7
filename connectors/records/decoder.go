package records

import (
	"bytes"
	"path/filepath"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Provenance is the metadata that all records of a file or stream share.
type Provenance struct {
	File     string // as the user would write it
	Path     string // in full
	Size     int64
	Modified time.Time
	// Keys has a vector of one row for each partition key.
	Keys []*column.Vector
}

// Morsel is the whole records that one worker decodes at a time, and where they came from.
type Morsel struct {
	// Data is empty for a container's unit, whose positions and lines count rows.
	Data []byte
	// Position and Line are those of the first record.
	Position, Line int64
	AtStart        bool
	Origin         column.Origin
	From           *Provenance
}

// Decoder turns morsels into a projection's chunks, for one worker.
type Decoder struct {
	projection *Projection
	decoder    format.Decoder   // nil for a container
	added      []*column.Vector // for each column that the format does not decode
	out        column.Chunk
	zeros      []int32
}

// NewDecoder returns a decoder for one worker.
func (p *Projection) NewDecoder() *Decoder {
	d := &Decoder{projection: p, added: make([]*column.Vector, len(p.columns))}
	if p.format != nil {
		d.decoder = p.format.NewDecoder()
	}
	for i, c := range p.columns {
		if c.from != fromRecord {
			d.added[i] = column.NewVector(c.Type, 0)
		}
	}
	return d
}

// Decode emits a morsel's rows, and passes its bad records to the batch's Rejects.
func (d *Decoder) Decode(b *engine.Batch, morsel Morsel, emit engine.Emit) error {
	morsel.Data = bytes.TrimRight(morsel.Data, "\x00") // room that the writer had set aside
	in := morsel.input(b)
	if codec := d.projection.Codec; !codec.Format.Updating {
		in.Strays = codec.strays
	}
	err := d.decoder.Decode(in, d.withAddedColumns(morsel, emit))
	if outgrown := d.projection.Codec.outgrown; err == nil && outgrown != nil && outgrown.Load() {
		return errNewField
	}
	return err
}

// DecodeUnit is Decode for a container's unit.
func (d *Decoder) DecodeUnit(b *engine.Batch, t engine.Task, u format.Unit, morsel Morsel, emit engine.Emit) error {
	return u.Decode(t, morsel.input(b), d.withAddedColumns(morsel, emit))
}

func (m Morsel) input(b *engine.Batch) format.Input {
	return format.Input{
		Data: m.Data, Position: m.Position, Origin: m.Origin, AtStart: m.AtStart,
		Bad: func(position int64, cause error) error {
			return b.Rejects.Bad(engine.Record{Origin: m.Origin, Position: position}, cause)
		},
	}
}

// withAddedColumns wraps emit to add partition keys and metadata to a format's chunks.
func (d *Decoder) withAddedColumns(morsel Morsel, emit engine.Emit) engine.Emit {
	return func(c *column.Chunk) error {
		columns := d.out.Columns[:0]
		for i, wanted := range d.projection.columns {
			v := d.added[i]
			switch wanted.from {
			case fromRecord:
				v = c.Columns[wanted.index]
			case fromKey:
				d.zeros = column.Resized(d.zeros, c.Len)
				v.Gather(morsel.From.Keys[wanted.index], d.zeros)
			case fromMetadata:
				v.Reset(c.Len)
				morsel.fill(v, Metadata(wanted.index), c.Positions, d.projection)
			}
			columns = append(columns, v)
		}
		if d.projection.NeedsLines() {
			morsel.advance(c.Positions[c.Len-1])
		}
		d.out = *c
		d.out.Columns = columns
		return emit(&d.out)
	}
}

// fill sets a metadata column. It advances its own copy of the morsel, since a query may ask for the same column twice.
func (m Morsel) fill(v *column.Vector, metadata Metadata, positions []int64, p *Projection) {
	switch metadata {
	case Path:
		repeat(v.Strings, m.From.Path)
	case Name:
		repeat(v.Strings, filepath.Base(m.From.Path))
	case Size:
		repeat(v.Ints, m.From.Size)
	case Modified:
		repeat(v.Ints, m.From.Modified.UnixMilli()*1000)
	case File:
		repeat(v.Strings, m.From.File)
	case Line:
		for i := range v.Ints {
			m.advance(positions[i])
			v.Ints[i] = m.Line
		}
	case RecordText:
		for i := range v.Strings {
			data := m.Data[positions[i]-m.Position:]
			if i+1 < len(positions) && positions[i+1] > positions[i] { // or a search for quotes would cover the whole morsel each time
				data = data[:positions[i+1]-positions[i]]
			}
			record, _ := format.NextRecord(p.Framing, data)
			v.Strings[i] = p.schema.ToValidUTF8(column.AsString(record))
		}
	}
}

// advance drops what lies before a position.
func (m *Morsel) advance(position int64) {
	n := position - m.Position
	if len(m.Data) > 0 {
		n, m.Data = Lines(m.Data[:n]), m.Data[n:]
	}
	m.Position, m.Line = position, m.Line+n
}

// Lines counts line breaks.
func Lines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }

func repeat[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
