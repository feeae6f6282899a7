// Package debezium is the format in which each line is a change event from Debezium, in JSON.
package debezium

import (
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

const name = "debezium-json"

var schemaInclude = option.Bool(option.Spec{
	Name: name + ".schema-include", Default: "false",
	Doc: "Whether events come in an envelope with their schema. Events are read with or without an envelope, and are always written without one.",
})

// Definition declares the format.
func Definition() format.Definition {
	o := json.OptionsOf(name)
	return format.Definition{
		Name: name,
		Doc: "Each line is a change event, which removes the row `before` and adds the row `after`. " +
			"Tombstones are skipped. An update without `before` needs a primary key.",
		Options:     append(o.Specs(), schemaInclude.Spec),
		ReadOptions: append(json.ReadOptions(), logicalType.Spec),
		Updating:    true, Unchanged: isUnavailable,
		Recognize: recognize, Infer: inferTable, InfersOptions: true, Sparse: true, Rewrite: json.Rewrite,
		Open: func(s format.Schema, v option.Values) (format.Format, error) {
			return open(s, v, o.IgnoreErrors.Of(v))
		},
		Encode: func(s format.Schema, v option.Values) (format.Encoding, error) {
			if schemaInclude.Of(v) {
				return format.Encoding{}, schemaInclude.Errorf(v, "is only for reading; remove it")
			}
			s.Zone = time.UTC // in which Debezium writes an instant, and Flink reads one
			encoder := encoder{o.NewWriter(s, v)}
			return format.Encoding{NewEncoder: func() engine.Encoder { return encoder.encode }}, nil
		},
	}
}

type encoder struct{ rows *json.Writer }

// encode writes a create event for each addition, and a delete event for each removal.
func (e encoder) encode(dst []byte, c *column.Chunk) ([]byte, error) {
	for row := range c.Len {
		count, prefix, suffix := c.Weight(row), `{"before":null,"after":`, `,"op":"c"}`+"\n"
		if count < 0 {
			count, prefix, suffix = -count, `{"before":`, `,"after":null,"op":"d"}`+"\n"
		}
		for range count {
			dst = append(e.rows.AppendRow(append(dst, prefix...), c, row), suffix...)
		}
	}
	return dst, nil
}
