package journald

import (
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
)

// journal reads entries as JSON, and then derives ts and decodes the values that are written as arrays of bytes.
type journal struct {
	format.Format
	schema format.Schema
	time   int // the place of ts among the wanted columns, or -1
}

func open(s format.Schema, v option.Values) (_ format.Format, err error) {
	ts, entry := fieldname.Find(s.Columns, timeColumn), s
	j := &journal{schema: s, time: slices.Index(s.Wanted, ts)}
	if j.time >= 0 && s.Columns[ts].Type.Kind != column.TimestampLTZ {
		return nil, fmt.Errorf("column %s of journald is an instant; declare it as TIMESTAMP_LTZ", timeColumn)
	}
	entry.Wanted = slices.DeleteFunc(slices.Clone(s.Wanted), func(c int) bool { return c == ts })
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
		d.out.Columns = append(d.out.Columns[:0], c.Columns...)
		columns := d.out.Columns
		for _, v := range columns {
			if v.Type.Kind == column.String {
				d.decodeBytes(v, c, in)
			}
		}
		if d.time >= 0 {
			columns = slices.Insert(columns, d.time, d.timesOf(c, in))
		}
		d.out = *c
		d.out.Columns = columns
		return emit(&d.out)
	})
}

func recordAt(in format.Input, position int64) string {
	record, _ := format.NextRecord(format.Lines{}, in.Data[position-in.Position:])
	return column.AsString(record)
}

// timesOf finds the times in the records themselves, so that their field may be a column of any type, or none.
func (d *decoder) timesOf(c *column.Chunk, in format.Input) *column.Vector {
	if d.times == nil {
		d.times = column.NewVector(d.schema.WantedTypes()[d.time], 0)
	}
	d.times.Reset(c.Len)
	for row, position := range c.Positions {
		_, after, _ := strings.Cut(recordAt(in, position), timeField+`"`)
		after = strings.TrimLeft(after, `: "`)
		digits := 0
		for digits < len(after) && after[digits]-'0' <= 9 {
			digits++
		}
		micros, err := text.ParseInt(after[:digits], column.BigInt)
		if d.times.Ints[row] = text.Truncate(micros, d.times.Type.Precision); err != nil {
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
		if quoted := strings.Contains(recordAt(in, c.Positions[row]), `"`+s+`"`); !quoted && stdjson.Unmarshal([]byte(s), &bytes) == nil {
			v.Strings[row] = d.schema.ToValidUTF8(string(bytes))
		}
	}
}
