package avro

import (
	"encoding/binary"
	"math"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

// decoder turns records of one schema into a query's chunks, for one worker at a time.
type decoder struct {
	cursor
	schema  Schema
	into    []*column.Vector // for each field, or nil to skip it
	vectors []*column.Vector // in the order of the binding
	arena   column.Arena
	output  *typed.Output
}

func newDecoder(s Schema, b *typed.Binding) *decoder {
	d := &decoder{schema: s, into: make([]*column.Vector, len(s.fields)), output: b.NewOutput()}
	for _, i := range b.Read {
		d.into[i] = column.NewVector(b.StoredType(i), 0)
		d.vectors = append(d.vectors, d.into[i])
	}
	return d
}

// decode emits the records that make up data, of which the first has the given position.
func (d *decoder) decode(data []byte, records, position int64, in format.Input, emit func(*column.Chunk) error) error {
	d.cursor = newCursor(data)
	for left := d.reserveItems(records); left > 0; {
		rows := int(min(left, column.ChunkRows))
		d.reset(rows)
		if failed := d.readRecords(0, rows); d.err != nil {
			return format.InColumn(failed, d.blockError())
		}
		left -= int64(rows)
		if left == 0 && d.at < len(data) {
			break
		}
		if err := d.output.Emit(d.vectors, column.AllRows(rows), position, in, emit); err != nil {
			return err
		}
		position += int64(rows)
	}
	if d.at < len(data) {
		return errMiscounted()
	}
	return d.err
}

func errMiscounted() error { return damaged("a block's records do not match its size") }

func (d *decoder) reset(rows int) {
	d.arena.Reset()
	for _, v := range d.vectors {
		v.Reset(rows)
	}
}

// readRecords fills a range of rows. If the cursor fails, it stops and returns the name of the field.
func (d *decoder) readRecords(from, to int) (failed string) {
	for row := from; row < to; row++ {
		for i, n := range d.schema.fields {
			if v := d.into[i]; v != nil {
				d.read(n, v, row)
			} else {
				d.skip(n, 0)
			}
			if d.err != nil {
				return d.schema.names[i]
			}
		}
	}
	return ""
}

func (d *decoder) read(n *node, v *column.Vector, row int) {
	switch n.wire {
	case wireNull:
		setNull(v, row)
	case wireLong:
		value, fits := typed.Micros(d.long(), n.unit)
		v.Ints[row] = value
		if !fits || !n.sql.Kind.Holds(value) {
			d.fail(typed.OutOfRange(n.sql))
		}
	case wireBytes:
		d.setBytes(n, v, row, d.bytes())
	case wireBoolean, wireFloat, wireDouble, wireFixed:
		if stored := d.fixed(int64(n.size)); d.err == nil {
			d.setFixed(n, v, row, stored)
		}
	case wireEnum:
		if i, ok := d.index(len(n.symbols)); ok {
			v.Strings[row] = n.symbols[i]
		}
	case wireUnion:
		if i, ok := d.index(len(n.children)); ok {
			d.read(n.children[i], v, row)
		}
	case wireRecord:
		for i, field := range n.children {
			d.read(field, v.Children[i], row)
		}
	case wireArray, wireMap:
		d.readList(n, v, row)
	}
}

// setNull gives lists an empty span in its place, so that spans stay in ascending order.
func setNull(v *column.Vector, row int) {
	v.SetNull(row)
	switch v.Type.Kind.Layout() {
	case column.Lists:
		end := int32(v.Children[0].Len)
		v.Spans[row] = column.Span{Start: end, End: end}
	case column.Structs:
		for _, field := range v.Children {
			setNull(field, row)
		}
	}
}

func (d *decoder) setFixed(n *node, v *column.Vector, row int, stored []byte) {
	switch n.sql.Kind {
	case column.Boolean:
		v.Bools[row] = stored[0] != 0
	case column.Float:
		v.Floats[row] = float64(math.Float32frombits(binary.LittleEndian.Uint32(stored)))
	case column.Double:
		v.Floats[row] = math.Float64frombits(binary.LittleEndian.Uint64(stored))
	case column.String:
		v.Strings[row] = typed.UUID(&d.arena, column.AsString(stored))
	case column.Row:
		typed.SetDuration(v, row, column.AsString(stored))
	default:
		d.setBytes(n, v, row, stored)
	}
}

func (d *decoder) setBytes(n *node, v *column.Vector, row int, stored []byte) {
	if n.sql.Kind != column.Decimal {
		v.Strings[row] = column.AsString(stored)
		return
	}
	x, fits := typed.Decimal(column.AsString(stored))
	v.Decimals[row] = x
	if !fits || !x.Fits(n.sql.Precision) {
		d.fail(typed.OutOfRange(n.sql))
	}
}

func (d *decoder) readList(n *node, v *column.Vector, row int) {
	keys, values := v.Children[0], v.Children[len(v.Children)-1]
	start := values.Len
	for range d.eachItem {
		if n.wire == wireMap {
			at := keys.Extend()
			keys.Strings[at] = column.AsString(d.bytes())
		}
		d.read(n.children[0], values, values.Extend())
	}
	v.Spans[row] = column.Span{Start: int32(start), End: int32(values.Len)}
}
