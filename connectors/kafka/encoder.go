package kafka

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// writtenColumns says where in a query's rows the parts of a message are.
type writtenColumns struct {
	key, value []int
	// timestamp and headers are the constant none if they are not written.
	timestamp, headers int
}

func (t *table) writtenColumns() (writtenColumns, error) {
	w := writtenColumns{timestamp: none, headers: none}
	for _, m := range t.Metadata {
		var suits bool
		switch kind := m.Type.Kind; {
		case !m.Written:
			continue
		case m.Key == metadataKeys[metaTimestamp]:
			suits, w.timestamp = w.timestamp == none && kind.IsTimestamp(), m.At
		default:
			isText := func(f column.Field) bool { return f.Type.Kind.Layout() == column.Strings }
			suits, w.headers = w.headers == none && kind == column.Map && xslices.Every(m.Type.Fields, isText), m.At
		}
		if !suits {
			return w, fmt.Errorf("column %s cannot be written as the metadata %q, which takes one column of type %s; declare it so, or VIRTUAL",
				column.QuoteName(m.Name), m.Key, metadataField(slices.Index(metadataKeys[:], m.Key)).typeOf())
		}
	}
	var physical []int
	for at := 0; len(physical) < len(t.Columns); at++ {
		if at != w.timestamp && at != w.headers {
			physical = append(physical, at)
		}
	}
	place := func(i int) int { return physical[i] }
	w.key, w.value = xslices.Map(t.fields.key, place), xslices.Map(t.fields.value, place)
	return w, nil
}

// encoder turns rows into messages, for one worker. A message is its key and value
// as fields, its time in milliseconds or else noTime, and then a pair of fields for each header.
type encoder struct {
	*writeTarget
	encodeKeys, encodeValues payload.Encoder

	chunk        *column.Chunk
	part         column.Chunk
	signs        []int64
	keys, values payload.Payloads
}

const noTime = -1

// load encodes the keys and values of a chunk.
func (e *encoder) load(c *column.Chunk) {
	e.chunk, e.part.Len, e.part.Weights = c, c.Len, nil
	if e.encodeKeys != nil {
		e.part.Columns = c.Pick(e.part.Columns[:0], e.columns.key)
		e.keys = e.encodeKeys.EncodeAll(&e.part)
	}
	if !e.upsert {
		e.signs = e.signs[:0]
		for _, weight := range c.Weights {
			e.signs = append(e.signs, max(-1, min(weight, 1))|1)
		}
		e.part.Weights = e.signs
	}
	e.part.Columns = c.Pick(e.part.Columns[:0], e.columns.value)
	e.values = e.encodeValues.EncodeAll(&e.part)
}

var (
	errEarly      = errors.New("a message's timestamp cannot be before 1970; make it NULL, which stands for now")
	errNullHeader = errors.New("a header's name cannot be NULL; leave that header out")
)

// keyOf returns the key of a row of the loaded chunk.
func (e *encoder) keyOf(row int) ([]byte, error) {
	if e.encodeKeys == nil {
		return nil, nil
	}
	for i, at := range e.columns.key {
		if e.upsert && e.chunk.Columns[at].IsNull(row) {
			return nil, fmt.Errorf("column %s of the primary key is NULL; give it a value with COALESCE, or leave such rows out", column.QuoteName(e.Columns[e.fields.key[i]].Name))
		}
	}
	return e.keys.Data[row], e.keys.Faults[row]
}

// appendRow appends the message for a row of the loaded chunk, or says why there can be none.
func (e *encoder) appendRow(dst []byte, row int) ([]byte, error) {
	key, err := e.keyOf(row)
	value, millis := e.values.Data[row], int64(noTime)
	if e.upsert && e.chunk.Weight(row) < 0 {
		value = nil
	} else {
		err = cmp.Or(err, e.values.Faults[row])
	}
	if err != nil {
		return nil, err
	}
	if at := e.columns.timestamp; at != none && !e.chunk.Columns[at].IsNull(row) {
		v := e.chunk.Columns[at]
		micros := v.Ints[row]
		if v.Type.Kind == column.Timestamp {
			micros = text.Instant(micros, e.Zone)
		}
		if millis = micros / 1000; micros < 0 {
			return nil, errEarly
		}
	}
	dst = appendMessage(dst, key, value, millis)
	if at := e.columns.headers; at != none && !e.chunk.Columns[at].IsNull(row) {
		return appendHeaders(dst, e.chunk.Columns[at], row)
	}
	return dst, nil
}

// appendMessage appends all of a message but its headers.
func appendMessage(dst []byte, key, value []byte, millis int64) []byte {
	return binary.AppendVarint(payload.AppendField(payload.AppendField(dst, key), value), millis)
}

func appendHeaders(dst []byte, v *column.Vector, row int) ([]byte, error) {
	for i := int(v.Spans[row].Start); i < int(v.Spans[row].End); i++ {
		if v.Children[0].IsNull(i) {
			return dst, errNullHeader
		}
		for _, side := range v.Children {
			if side.IsNull(i) {
				dst = payload.AppendField(dst, nil)
			} else {
				dst = payload.AppendString(dst, side.Strings[i])
			}
		}
	}
	return dst, nil
}

// recordOf returns the record of an encoded message, with which it shares memory.
func recordOf(topic string, message []byte) kgo.Record {
	r := kgo.Record{Topic: topic}
	r.Key, message = payload.CutField(message)
	r.Value, message = payload.CutField(message)
	millis, size := binary.Varint(message)
	if millis >= 0 {
		r.Timestamp = time.UnixMilli(millis)
	}
	for name, value := range payload.Headers(message[size:]) {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: column.AsString(name), Value: value})
	}
	return r
}
