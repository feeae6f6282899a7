package pgoutput

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Layout is what the records of one table become.
type Layout struct {
	Label string
	// Fields are those of a record's values. Chunks also have the column of notes if Notes is set.
	Fields []column.Field
	Notes  bool
	// Roundings has one for each field.
	Roundings []Rounding
	// Keyed is set if a removal need have only its key.
	Keyed bool
	Zone  *time.Location
}

// Decoder turns blocks into chunks, for one worker.
type Decoder struct {
	*Layout
	parsers []text.Parser
	chunk   *column.Chunk
	arena   column.Arena
	note    []byte
}

// NewDecoder returns a decoder of the layout's blocks.
func (l *Layout) NewDecoder() *Decoder {
	d, types := &Decoder{Layout: l}, column.TypesOf(l.Fields)
	for i, t := range types {
		d.parsers = append(d.parsers, newParser(t, l.Zone, l.Roundings[i], &d.arena))
	}
	if l.Notes {
		types = append(types, column.Bytes.Type())
	}
	d.chunk = column.NewChunk(types)
	return d
}

// Decode emits a block's records, the first of which has a position.
func (d *Decoder) Decode(b *engine.Batch, block Block, first int64, emit engine.Emit) error {
	c, place := d.chunk, &placedBlock{d.Layout, block.Data, first}
	for rest, position := block.Data, first; len(rest) > 0; {
		c.Reset(column.ChunkRows)
		d.arena.Reset()
		for ; len(rest) > 0 && len(c.Positions) < column.ChunkRows; position++ {
			var cause, err error
			kind := rest[0]
			if rest, cause, err = d.decodeRecord(kind, rest[1:], position); err == nil && cause != nil && kind == addition {
				err = b.Rejects.Bad(engine.Record{Origin: place, Position: position}, cause)
			}
			if err != nil {
				return err
			}
		}
		c.Len, c.Origin = len(c.Positions), place
		for _, v := range c.Columns {
			v.Resize(c.Len)
		}
		if !slices.Contains(c.Weights, -1) {
			c.Weights = c.Weights[:0]
		}
		if err := emit(c); err != nil {
			return err
		}
	}
	return nil
}

// decodeRecord adds a record to the chunk. One with a bad value, for which it gives the cause,
// becomes the removal of its key, since the row that had the key is gone all the same.
func (d *Decoder) decodeRecord(kind byte, values []byte, position int64) (rest []byte, cause, err error) {
	c, row := d.chunk, len(d.chunk.Positions)
	d.note = d.note[:0]
	for i, parse := range d.parsers {
		var v value
		if kind != truncation {
			if v, values, err = cutValue(values); err != nil {
				return nil, nil, err
			}
		}
		if v.tag == unchangedTag {
			d.note = append(d.note, make([]byte, len(d.parsers)-len(d.note))...)
			d.note[i] = 1
		}
		if to := c.Columns[i]; v.tag != textTag {
			to.SetNull(row)
		} else if err := parse(to, row, column.AsString(v.text)); err != nil {
			to.SetNull(row)
			cause = format.InColumn(d.Fields[i].Name, err)
		}
	}
	weight, note := int64(-1), ""
	switch {
	case cause != nil && !d.Keyed:
		for _, v := range c.Columns { // the next record takes the row
			v.Resize(row)
			v.Resize(column.ChunkRows)
		}
		return values, cause, nil
	case kind == truncation:
		note = "truncate"
	case kind == addition && cause == nil:
		if weight = 1; len(d.note) > 0 {
			note = d.arena.Keep(append(d.arena.Tail(), d.note...))
		}
	}
	if c.Weights, c.Positions = append(c.Weights, weight), append(c.Positions, position); d.Notes {
		c.Columns[len(d.parsers)].Strings[row] = note
	}
	return values, cause, nil
}

// placedBlock is the column.Origin of a block's records.
type placedBlock struct {
	*Layout
	data  []byte
	first int64
}

// Locate gives a record as a JSON object of the server's text.
func (b *placedBlock) Locate(position int64) (place, text string) {
	place, rest, texts := fmt.Sprintf("%s:%d", b.Label, position+1), b.data, map[string]*string{}
	for at := b.first; at <= position && len(rest) > 0; at++ {
		if rest[0] == truncation { // which has a block to itself
			return place, "TRUNCATE"
		}
		rest = rest[1:]
		for _, f := range b.Fields {
			var v value
			if v, rest, _ = cutValue(rest); at == position && v.tag == textTag { // it has been decoded
				texts[f.Name] = new(string(v.text))
			} else if at == position && v.tag == nullTag {
				texts[f.Name] = nil
			}
		}
	}
	object, _ := json.Marshal(texts) // strings cannot fail
	return place, string(object)
}
