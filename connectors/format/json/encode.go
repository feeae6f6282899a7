package json

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Writer spells rows as objects. It is safe for concurrent use.
type Writer struct {
	keys   []string // each with the comma before it and the colon after; empty for a column.Rest
	names  []string
	values text.JSON
}

// NewWriter returns a writer of a schema's Columns.
func (o Options) NewWriter(s format.Schema, v option.Values) *Writer {
	w := &Writer{values: text.JSON{Zone: s.Zone, ISO: o.Timestamps.Of(v) != "SQL", Millis: true}}
	separator := ""
	w.names, w.keys = format.DistinctNames(s.Columns), make([]string, len(s.Columns))
	for i, name := range w.names {
		if !s.Columns[i].IsRest() {
			w.keys[i], separator = separator+string(text.AppendJSONString(nil, name))+":", ","
		}
	}
	return w
}

// AppendRow appends a row of c.
func (w *Writer) AppendRow(dst []byte, c *column.Chunk, row int) []byte {
	dst = append(dst, '{')
	for i, key := range w.keys {
		if v := c.Columns[i]; key != "" {
			dst = w.values.Append(append(dst, key...), v, row)
		} else if !v.IsNull(row) {
			dst = w.appendRest(dst, v.Strings[row])
		}
	}
	return append(dst, '}')
}

// appendRest appends the members of an object. One with the name of a column is numbered, so that it cannot pass for that.
func (w *Writer) appendRest(dst []byte, object string) []byte {
	for key, value := range gjson.Parse(object).ForEach {
		name := key.Str
		for n := 0; slices.Contains(w.names, name); n++ {
			name = key.Str + strconv.Itoa(n)
		}
		dst = append(append(text.AppendJSONString(append(dst, ','), name), ':'), value.Raw...)
	}
	return dst
}
