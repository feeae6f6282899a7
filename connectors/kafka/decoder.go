package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// none stands for the row of a key or value that has none.
const none = -1

// decoder turns morsels into a projection's chunks, for one worker. It decodes all of a
// morsel's keys first, and then completes each chunk of values with keys, metadata and tombstones.
type decoder struct {
	*projection
	decodeKeys, decodeValues payload.Decoder

	batch    *engine.Batch
	morsel   *morsel
	emit     engine.Emit
	messages []messageRef
	payloads [][]byte
	// handled counts the messages whose rows have been picked, or whose fault was told.
	handled int

	keys    *column.Chunk
	arena   column.Arena
	keyRows []int32         // by message
	badKeys map[int32]error // likewise

	// picked has the message of each row of out, and valueRows its row among the values.
	picked, valueRows []int32
	to, from          []int32
	added             []*column.Vector
	out               column.Chunk
}

func (p *projection) newDecoder() *decoder {
	d := &decoder{projection: p, decodeValues: p.newValueDecoder(), keys: column.NewChunk(p.keyTypes), badKeys: map[int32]error{}}
	if p.newKeyDecoder != nil {
		d.decodeKeys = p.newKeyDecoder()
	}
	for _, c := range p.columns {
		d.added = append(d.added, column.NewVector(c.Type, 0))
	}
	return d
}

func (d *decoder) decode(b *engine.Batch, m *morsel, emit engine.Emit) error {
	d.batch, d.morsel, d.emit, d.handled = b, m, emit, 0
	d.messages, d.payloads = d.messages[:0], d.payloads[:0]
	for _, s := range m.spans {
		for i := s.from; i < s.to; i++ {
			d.messages = append(d.messages, messageRef{&s.messages[i], s.block})
		}
	}
	if d.decodeKeys != nil {
		if err := d.readKeys(); err != nil {
			return err
		}
	}
	d.payloads = d.payloads[:0]
	for _, at := range d.messages {
		d.payloads = append(d.payloads, at.in.value(at.message))
	}
	if err := d.decodeValues(b.Context, d.payloads, d.badValue, d.complete); err != nil {
		return err
	}
	return d.finishBefore(len(d.messages))
}

var errNoKey = errors.New("the message has no key, which upsert-kafka needs; read the topic with the connector 'kafka'")

func (d *decoder) readKeys() error {
	d.keys.Reset(0)
	d.arena.Reset()
	d.keyRows = d.keyRows[:0]
	clear(d.badKeys)
	for i, at := range d.messages {
		d.payloads, d.keyRows = append(d.payloads, at.in.key(at.message)), append(d.keyRows, none)
		if d.upsert && at.key < 0 {
			d.badKeys[int32(i)] = errNoKey
		}
	}
	bad := func(i int64, cause error) error {
		d.badKeys[int32(i)] = fmt.Errorf("in the key: %w", cause)
		return nil
	}
	return d.decodeKeys(d.batch.Context, d.payloads, bad, func(c *column.Chunk) error {
		for i, v := range c.Columns {
			own := d.added[d.columnOfKey(i)] // which is free until the values come
			own.Gather(v, column.AllRows(c.Len))
			own.Own(&d.arena)
			d.keys.Columns[i].Append(own, column.AllRows(c.Len))
		}
		for row, i := range c.Positions {
			d.keyRows[i] = int32(d.keys.Len + row)
		}
		d.keys.Len += c.Len
		return nil
	})
}

func (p *projection) columnOfKey(wanted int) int {
	return slices.IndexFunc(p.columns, func(c sourcedColumn) bool { return c.from == fromKey && c.index == wanted })
}

// complete emits a chunk of values, with any tombstones that come before or among them.
func (d *decoder) complete(values *column.Chunk) error {
	if !d.upsert && len(d.badKeys) == 0 {
		for _, i := range values.Positions {
			d.picked = append(d.picked, int32(i))
		}
		d.handled = int(values.Positions[values.Len-1]) + 1
		d.valueRows = append(d.valueRows, column.AllRows(values.Len)...)
		return d.flush(values)
	}
	for row, i := range values.Positions {
		if err := d.advanceTo(int(i)+1, values); err != nil {
			return err
		}
		if d.badKeys[int32(i)] == nil && !d.isTombstone(int(i)) {
			d.picked, d.valueRows = append(d.picked, int32(i)), append(d.valueRows, int32(row))
		}
	}
	return d.flush(values)
}

func (d *decoder) isTombstone(i int) bool { return d.upsert && d.messages[i].value < 0 }

// advanceTo picks the tombstones among the messages before an index, and reports their bad keys.
func (d *decoder) advanceTo(end int, values *column.Chunk) error {
	for ; d.handled < end; d.handled++ {
		if cause := d.badKeys[int32(d.handled)]; cause != nil {
			if err := d.flush(values); err != nil {
				return err
			} else if err := d.reject(d.handled, cause); err != nil {
				return err
			}
		} else if d.isTombstone(d.handled) {
			d.picked, d.valueRows = append(d.picked, int32(d.handled)), append(d.valueRows, none)
		}
	}
	return nil
}

// finishBefore emits whatever is left of the messages before an index.
func (d *decoder) finishBefore(end int) error {
	if err := d.advanceTo(end, nil); err != nil {
		return err
	}
	return d.flush(nil)
}

func (d *decoder) badValue(i int64, cause error) error {
	if engine.IsStrayLine(cause) { // its row is still to come
		return d.reject(int(i), cause)
	} else if err := d.finishBefore(int(i)); err != nil {
		return err
	}
	d.handled = int(i) + 1
	return d.reject(int(i), cause)
}

func (d *decoder) reject(i int, cause error) error {
	return d.batch.Rejects.Bad(engine.Record{Origin: d.morsel, Position: d.morsel.shift + d.messages[i].offset}, cause)
}

// flush emits the rows that were picked. values may be nil if all are tombstones.
func (d *decoder) flush(values *column.Chunk) error {
	if len(d.picked) == 0 {
		return nil
	}
	out := &d.out
	out.Len, out.Origin, out.Columns, out.Positions = len(d.picked), d.morsel, out.Columns[:0], out.Positions[:0]
	for _, i := range d.picked {
		out.Positions = append(out.Positions, d.morsel.shift+d.messages[i].offset)
	}
	intact := values != nil && values.Len == out.Len && !slices.Contains(d.valueRows, none)
	d.setWeights(values, intact)
	for i, c := range d.columns {
		v := d.added[i]
		switch {
		case c.from == fromMetadata:
			metadataField(c.index).fill(v, d.morsel, d.messages, d.picked, d.text)
		case c.from == fromKey:
			d.gather(v, d.keys, c.index, func(row int) int32 { return d.keyRows[d.picked[row]] })
		case intact:
			v = values.Columns[c.index]
		default:
			d.gather(v, values, c.index, func(row int) int32 { return d.valueRows[row] })
		}
		out.Columns = append(out.Columns, v)
	}
	d.picked, d.valueRows = d.picked[:0], d.valueRows[:0]
	return d.emit(out)
}

func (d *decoder) setWeights(values *column.Chunk, intact bool) {
	if d.out.Weights = d.out.Weights[:0]; intact {
		d.out.Weights = append(d.out.Weights, values.Weights...)
		return
	}
	for _, row := range d.valueRows {
		weight := int64(-1)
		if row != none {
			weight = values.Weight(int(row))
		}
		d.out.Weights = append(d.out.Weights, weight)
	}
}

// gather fills a vector from some rows of a chunk's column, and with NULL where there is none.
func (d *decoder) gather(v *column.Vector, c *column.Chunk, index int, rowOf func(int) int32) {
	v.Reset(len(d.picked))
	d.to, d.from = d.to[:0], d.from[:0]
	for row := range v.Len {
		if from := rowOf(row); from == none {
			v.SetNull(row)
		} else {
			d.to, d.from = append(d.to, int32(row)), append(d.from, from)
		}
	}
	if len(d.to) > 0 {
		v.Scatter(d.to, c.Columns[index], d.from)
	}
}
