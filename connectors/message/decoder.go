package message

import (
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// decoder turns blocks into a source's chunks, for one worker.
type decoder struct {
	columns []layoutColumn // whose index, if they are decoded, is among those wanted
	decode  payload.Decoder
	text    func([]byte) string
	// needsParts is set if some column needs more of a message than its payload.
	needsParts bool

	messages []Message
	payloads [][]byte
	added    []*column.Vector // for each column that is not decoded
	out      column.Chunk
}

func newBlockDecoder(columns []layoutColumn, decode payload.Decoder, text func([]byte) string) *decoder {
	d := &decoder{columns: columns, decode: decode, text: text, added: make([]*column.Vector, len(columns))}
	for i, c := range columns {
		if c.part != decoded {
			d.added[i] = column.NewVector(c.Type, 0)
		}
		d.needsParts = d.needsParts || c.part != decoded || c.fallback != decoded
	}
	return d
}

func (d *decoder) decodeBlock(b *engine.Batch, from *block, emit engine.Emit) error {
	d.messages, d.payloads = d.messages[:0], d.payloads[:0]
	for m := range from.messages() {
		if d.payloads = append(d.payloads, m.Payload); d.needsParts {
			d.messages = append(d.messages, *m)
		}
	}
	bad := func(index int64, cause error) error {
		return b.Rejects.Bad(engine.Record{Origin: from, Position: from.first + index}, cause)
	}
	return d.decode(b.Context, d.payloads, bad, func(c *column.Chunk) error {
		out := &d.out
		out.Len, out.Weights, out.Origin, out.Columns, out.Positions = c.Len, c.Weights, from, out.Columns[:0], out.Positions[:0]
		for _, index := range c.Positions {
			out.Positions = append(out.Positions, from.first+index)
		}
		for i, wanted := range d.columns {
			v := d.added[i]
			if v != nil {
				v.Reset(c.Len)
				for row, index := range c.Positions {
					d.set(v, row, wanted.part, &d.messages[index])
				}
			} else if v = c.Columns[wanted.index]; wanted.fallback != decoded {
				d.fillNulls(v, wanted.fallback, c.Positions)
			}
			out.Columns = append(out.Columns, v)
		}
		return emit(out)
	})
}

// fillNulls replaces each NULL with a part of its row's message.
func (d *decoder) fillNulls(v *column.Vector, p Part, indexes []int64) {
	for row, index := range indexes {
		if v.IsNull(row) {
			v.Nulls[row] = false
			d.set(v, row, p, &d.messages[index])
		}
	}
}

func (d *decoder) set(v *column.Vector, row int, p Part, m *Message) {
	switch {
	case p == Topic:
		v.Strings[row] = payload.Text(column.AsBytes(m.Topic))
	case p == Time:
		v.Ints[row] = m.Time / 1e6 * 1000
	case p == Sequence && m.Sequence > 0:
		v.Ints[row] = m.Sequence
	case p == Headers:
		payload.SetHeaders(v, row, m.Headers)
	case p == rawText:
		v.Strings[row] = d.text(m.Payload)
	default:
		v.SetNull(row)
	}
}
