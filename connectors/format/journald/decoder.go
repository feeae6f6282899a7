package journald

import (
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// journal reads entries as JSON, and then derives ts and decodes the values that are written as arrays of bytes.
type journal struct {
	format.Format
	schema format.Schema
	// sources has the index among the JSON's wanted columns of each of the table's.
	sources []int
	time    int // the index of the column ts, or -1
}

func open(s format.Schema, v option.Values) (_ format.Format, err error) {
	j := &journal{schema: s, time: infer.Find(s.Columns, timeColumn)}
	entry, micros := s, infer.Find(s.Columns, timeField)
	entry.Columns, entry.Wanted = slices.Clone(s.Columns), nil
	if slices.Contains(s.Wanted, j.time) {
		if micros < 0 {
			micros, entry.Columns[j.time] = j.time, column.Field{Name: timeField, Type: column.BigInt.Type()}
		}
		if s.Columns[j.time].Type.Kind != column.TimestampLTZ || entry.Columns[micros].Type.Kind != column.BigInt {
			return nil, fmt.Errorf("to read %s, declare it as TIMESTAMP_LTZ, and any %s as BIGINT", timeColumn, timeField)
		}
	}
	for _, c := range s.Wanted {
		if c == j.time {
			c = micros
		}
		if !slices.Contains(entry.Wanted, c) {
			entry.Wanted = append(entry.Wanted, c)
		}
		j.sources = append(j.sources, slices.Index(entry.Wanted, c))
	}
	j.Format, err = json.Definition().Open(entry, v)
	return j, err
}

func (j *journal) NewDecoder() format.Decoder {
	return &decoder{journal: j, entries: j.Format.NewDecoder()}
}

type decoder struct {
	*journal
	entries format.Decoder
	times   *column.Vector
	out     column.Chunk
}

func (d *decoder) Decode(in format.Input, emit func(*column.Chunk) error) error {
	return d.entries.Decode(in, func(c *column.Chunk) error {
		columns := d.out.Columns[:0]
		for i, wanted := range d.schema.Wanted {
			v := c.Columns[d.sources[i]]
			if wanted == d.time {
				v = d.timesOf(v, c.Len)
			} else if v.Type.Kind == column.String {
				d.decodeBytes(v, c, in)
			}
			columns = append(columns, v)
		}
		d.out = *c
		d.out.Columns = columns
		return emit(&d.out)
	})
}

func (d *decoder) timesOf(micros *column.Vector, rows int) *column.Vector {
	t := d.schema.Columns[d.time].Type
	if d.times == nil {
		d.times = column.NewVector(t, 0)
	}
	d.times.Reset(rows)
	for row := range rows {
		if d.times.Ints[row] = text.Truncate(micros.Ints[row], t.Precision); micros.IsNull(row) {
			d.times.SetNull(row)
		}
	}
	return d.times
}

// decodeBytes turns arrays of bytes into text. journalctl writes one for any value with a control character, such as a coloured message.
func (d *decoder) decodeBytes(v *column.Vector, c *column.Chunk, in format.Input) {
	for row, s := range v.Strings[:c.Len] {
		if v.IsNull(row) || len(s) < len("[0]") || s[0] != '[' || s[len(s)-1] != ']' || strings.Trim(s, "[0123456789, ]") != "" {
			continue
		}
		var bytes []byte
		record, _ := format.NextRecord(d.Format, in.Data[c.Positions[row]-in.Position:])
		if quoted := strings.Contains(column.AsString(record), `"`+s+`"`); !quoted && stdjson.Unmarshal([]byte(s), &bytes) == nil {
			v.Strings[row] = d.schema.ToValidUTF8(string(bytes))
		}
	}
}
