// Package raw is the format in which each line is a row of one column.
package raw

import (
	"errors"

	"github.com/segmentio/asm/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name: "raw",
		Doc: "Each line is a row of one STRING or BYTES column, without its line break. " +
			"No line is a bad record: in a STRING, bytes that are not UTF-8 become U+FFFD.",
		Extensions:  []string{".txt", ".log"},
		ReadOptions: []option.Spec{format.RecordStart.Spec, format.Charset.Spec},
		Columns:     []column.Field{{Name: "line", Type: column.String.Type()}},
		Open:        open,
		Encode:      encode,
	}
}

func check(s format.Schema) error {
	if len(s.Columns) != 1 || s.Columns[0].Type.Kind.Layout() != column.Strings || s.Columns[0].Type.Kind == column.Variant {
		return errors.New("the raw format needs exactly one column, of type STRING or BYTES")
	}
	return nil
}

type lines struct {
	format.Framing
	schema format.Schema
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	return lines{format.FramingOf(v), s}, check(s)
}

func (l lines) NewDecoder() format.Decoder {
	return decoder{l, format.NewChunkBuilder(l.schema.WantedTypes())}
}

type decoder struct {
	lines
	rows *format.ChunkBuilder
}

func (d decoder) Decode(in format.Input, emit func(*column.Chunk) error) (err error) {
	rows := d.rows
	wanted := len(rows.Columns) > 0
	repair := wanted && rows.Columns[0].Type.Kind == column.String && !utf8.Valid(in.Data)
	for p := rows.Begin(in, emit); p < len(in.Data) && err == nil; {
		p += format.Padding(column.AsString(in.Data[p:]))
		record, n := format.NextRecord(d.Framing, in.Data[p:])
		if wanted {
			line := column.AsString(record)
			if repair {
				line = d.schema.ToValidUTF8(line)
			}
			rows.Columns[0].Strings[rows.Len] = line
		}
		p, err = p+n, rows.Add(p)
	}
	return rows.End(err)
}

func encode(s format.Schema, _ option.Values) (format.Encoding, error) {
	return format.LineEncoding(appendRow), check(s)
}

func appendRow(dst []byte, c *column.Chunk, row int) []byte {
	if v := c.Columns[0]; !v.IsNull(row) {
		return append(dst, v.Strings[row]...)
	}
	return dst
}
