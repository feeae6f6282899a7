package confluent

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

// Decoder turns messages in Avro or Protobuf into a table's chunks, for one worker.
type Decoder struct {
	registry *Registry
	table    format.Schema
	bound    map[string]boundSchema // by header
	bodies   [][]byte
}

type boundSchema struct {
	format.MessageDecoder
	unusable error // the cause for each of its messages
}

// NewDecoder returns a decoder of a table's wanted columns, which match the fields of each schema by name.
func (r *Registry) NewDecoder(table format.Schema) *Decoder {
	return &Decoder{registry: r, table: table, bound: map[string]boundSchema{}}
}

// Decode is like a format.Decoder's, and passes over nil messages. A row's position is the index of its message.
func (d *Decoder) Decode(ctx context.Context, messages [][]byte, bad func(int64, error) error, emit func(*column.Chunk) error) error {
	for i := 0; i < len(messages); i += max(1, len(d.bodies)) {
		if d.bodies = d.bodies[:0]; messages[i] == nil {
			continue
		}
		w, err := d.registry.writerOf(ctx, messages[i])
		if err != nil {
			return err
		}
		if schema := d.bind(w); schema.unusable != nil {
			err = bad(int64(i), schema.unusable)
		} else {
			d.takeRun(messages[i:], w.header)
			err = schema.Decode(d.bodies, format.Input{Position: int64(i), Bad: bad}, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeRun collects the bodies of the first messages that share a header.
func (d *Decoder) takeRun(messages [][]byte, header []byte) {
	for _, message := range messages {
		body, ok := bytes.CutPrefix(message, header)
		if !ok {
			return
		}
		d.bodies = append(d.bodies, body)
	}
}

func (d *Decoder) bind(w writer) boundSchema {
	if w.unusable != nil {
		return boundSchema{unusable: w.unusable}
	} else if known, ok := d.bound[string(w.header)]; ok {
		return known
	}
	schema, err := w.schema()
	b := boundSchema{unusable: err}
	if err == nil {
		if b.MessageDecoder, err = schema.NewDecoder(d.table); err != nil {
			b.unusable = fmt.Errorf("schema %d: %w", w.id, err)
		} else if d.table.Inferred == nil {
			d.noteMissing(w.id, schema)
		}
	}
	if len(d.bound) == maxSchemas {
		clear(d.bound)
	}
	d.bound[string(w.header)] = b
	return b
}

// noteMissing tells of declared columns that a schema lacks. That is no error, since an older schema may lack a newer field.
func (d *Decoder) noteMissing(id uint32, schema format.MessageSchema) {
	for _, i := range d.table.Wanted {
		if path, known := typed.FindMissing(d.table.Columns[i:i+1], schema.Columns()); path != nil {
			d.table.Notef("schema %d has no field %s, which is therefore NULL in its messages; it has %.400s", id, strings.Join(path, "."), strings.Join(known, ", "))
		}
	}
}
