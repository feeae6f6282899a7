package containerlog

import (
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/format/raw"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// wrapped is a runtime's log whose payloads another format reads.
type wrapped struct {
	*runtime
	schema  format.Schema
	payload format.Format
	// fields has the envelope's field for each wanted column, or -1 for one of the payload's.
	fields []int
}

func (r *runtime) open(s format.Schema, v option.Values) (_ format.Format, err error) {
	payload := json.Definition()
	if name := chosenPayload(v); name != "" {
		payload = payloadNamed(name)
	} else { // the sample was plain text, or there was none. Any columns but line are taken for JSON's
		r = new(*r)
		r.fields[lineField] = "line"
	}
	w := &wrapped{runtime: r, schema: s}
	inner, places := r.payloadSchema(s)
	for _, c := range s.Wanted {
		if w.fields = append(w.fields, r.field(s.Columns[c].Name)); places[c] >= 0 {
			inner.Wanted = append(inner.Wanted, places[c])
		}
	}
	if inner.Columns == nil {
		payload = raw.Definition()
		inner.Columns = payload.Columns
	}
	if w.payload, err = payload.Open(inner, v); err != nil {
		return nil, err
	}
	s.Wanted = slices.DeleteFunc(slices.Clone(s.Wanted), func(c int) bool { return places[c] >= 0 })
	return w, s.CheckFlat("an envelope's field")
}

// payloadSchema returns the payload's columns, none of them wanted, and the index among those of each of the table's, or -1.
func (r *runtime) payloadSchema(s format.Schema) (inner format.Schema, places []int) {
	inner = s
	inner.Columns, inner.Wanted, inner.Inferred = nil, nil, s.Inferred[:0:0]
	for i, c := range s.Columns {
		if r.field(c.Name) >= 0 {
			places = append(places, -1)
			continue
		}
		c.Name = r.payloadName(c.Name)
		places, inner.Columns = append(places, len(inner.Columns)), append(inner.Columns, c)
		if i < len(s.Inferred) {
			inner.Inferred = append(inner.Inferred, s.Inferred[i])
		}
	}
	return inner, places
}

// field returns the envelope's field with a name, or -1.
func (r *runtime) field(name string) int {
	return slices.IndexFunc(r.fields[:], func(field string) bool { return field != "" && strings.EqualFold(field, name) })
}

// again is added to the name of a payload's column that the envelope has too. So the payload's time is time_1, and its time_1 is time_1_1.
const again = "_1"

func (r *runtime) clashes(name string) bool {
	for strings.HasSuffix(name, again) {
		name = strings.TrimSuffix(name, again)
	}
	return r.field(name) >= 0
}

func (r *runtime) columnName(inPayload string) string {
	if r.clashes(inPayload) {
		return inPayload + again
	}
	return inPayload
}

func (r *runtime) payloadName(column string) string {
	if r.clashes(column) {
		return strings.TrimSuffix(column, again)
	}
	return column
}

func (w *wrapped) NewDecoder() format.Decoder {
	d := &decoder{wrapped: w, unwrapper: unwrapper{runtime: w.runtime}, payloads: w.payload.NewDecoder()}
	d.strays = format.NewChunkBuilder(w.schema.WantedTypes())
	for i, c := range w.schema.Wanted {
		if t := w.schema.Columns[c].Type; w.fields[i] >= 0 {
			d.envelopes = append(d.envelopes, envelopeColumn{column.NewVector(t, 0), w.schema.NewParser(c, t, &d.arena), w.fields[i], c})
		}
	}
	return d
}

// decoder unwraps about a chunk of lines at a time, has the payload's decoder read them, and adds the envelopes' fields to its rows.
type decoder struct {
	*wrapped
	unwrapper unwrapper
	payloads  format.Decoder
	strays    *format.ChunkBuilder
	envelopes []envelopeColumn
	arena     column.Arena
	out       column.Chunk
	rows      []int32 // the line of each of out's rows
	gathered  []*column.Vector
}

// envelopeColumn is a wanted field of the envelopes, with a row for each line that was unwrapped.
type envelopeColumn struct {
	*column.Vector
	parse         text.Parser
	field, column int
}

func (d *decoder) Decode(in format.Input, emit func(*column.Chunk) error) (err error) {
	p := 0
	if in.AtStart && strings.HasPrefix(column.AsString(in.Data), format.ByteOrderMark) {
		p = len(format.ByteOrderMark)
	}
	for p < len(in.Data) && err == nil {
		p = d.unwrapper.unwrap(in.Data, p)
		err = d.decodeLines(in, emit)
	}
	return err
}

// decodeLines decodes each run of good lines that was unwrapped, and reports the bad ones between them.
func (d *decoder) decodeLines(in format.Input, emit func(*column.Chunk) error) error {
	lines, from := d.unwrapper.lines, 0
	d.arena.Reset()
	for _, c := range d.envelopes {
		c.Reset(len(lines))
	}
	for i := range lines {
		if cause := d.readFields(&lines[i], i); cause != nil {
			if err := d.decodePayloads(in, from, i, emit); err != nil {
				return err
			} else if err := d.reject(in, &lines[i], cause, emit); err != nil {
				return err
			}
			from = i + 1
		}
	}
	return d.decodePayloads(in, from, len(lines), emit)
}

func (d *decoder) reject(in format.Input, line *programLine, cause error, emit func(*column.Chunk) error) error {
	if !line.malformed {
		return in.Bad(in.Position+int64(line.offset), cause)
	}
	d.strays.Begin(in, emit)
	return d.strays.End(d.strays.Stray(line.offset, cause))
}

func (d *decoder) readFields(line *programLine, row int) error {
	if line.malformed {
		return d.malformed
	}
	for _, c := range d.envelopes {
		switch value := line.fields[c.field]; {
		case value == "" && c.field != lineField:
			c.SetNull(row)
		case c.field >= attrsField && c.Type.Kind == column.String:
			c.Strings[row] = d.schema.ToValidUTF8(value)
		default:
			if cause := c.parse(c.Vector, row, value); cause != nil {
				return d.schema.BadText(c.column, value, cause)
			}
		}
	}
	return nil
}

// decodePayloads decodes a range of the lines that were unwrapped.
func (d *decoder) decodePayloads(in format.Input, from, to int, emit func(*column.Chunk) error) error {
	if from == to {
		return nil
	}
	lines, start := d.unwrapper.lines, 0
	if from > 0 {
		start = lines[from-1].end
	}
	inner := in
	inner.Data, inner.Position, inner.AtStart = d.unwrapper.text[start:lines[to-1].end], int64(start), false
	inner.Bad = func(position int64, cause error) error {
		if mismatch, ok := errors.AsType[*format.TypeMismatch](cause); ok {
			mismatch.Wider.Name = d.columnName(mismatch.Wider.Name)
		}
		line := sort.Search(len(lines), func(i int) bool { return int64(lines[i].end) > position })
		return in.Bad(in.Position+int64(lines[line].offset), cause)
	}
	return d.payloads.Decode(inner, func(c *column.Chunk) error {
		positions := d.out.Positions[:0]
		d.rows = d.rows[:0]
		for _, position := range c.Positions {
			for int64(lines[from].end) <= position {
				from++
			}
			d.rows, positions = append(d.rows, int32(from)), append(positions, in.Position+int64(lines[from].offset))
		}
		columns := d.columns(c)
		d.out = *c
		d.out.Columns, d.out.Positions = columns, positions
		return emit(&d.out)
	})
}

// columns returns the wanted columns of a chunk of payloads.
func (d *decoder) columns(payloads *column.Chunk) []*column.Vector {
	columns, envelopes := d.out.Columns[:0], 0
	for i, field := range d.fields {
		if field < 0 {
			columns = append(columns, payloads.Columns[i-envelopes])
			continue
		}
		all := d.envelopes[envelopes].Vector
		if envelopes == len(d.gathered) {
			d.gathered = append(d.gathered, column.NewVector(all.Type, 0))
		}
		d.gathered[envelopes].Gather(all, d.rows)
		columns, envelopes = append(columns, d.gathered[envelopes]), envelopes+1
	}
	return columns
}
