package pgwire

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
)

var wire = binary.BigEndian

// formats says which of some values are in binary: none, all alike, or each by itself.
type formats []int16

func (f formats) isBinary(i int) bool {
	return len(f) > 0 && f[min(i, len(f)-1)] == pgproto3.BinaryFormat
}

func (f formats) check(values int) error {
	if len(f) > 1 && len(f) != values {
		return errorf(protocolViolation, "there are %d formats for %d values", len(f), values)
	}
	return nil
}

// beginMessage starts one that is written in place, since it is on the path of every lookup. endMessage fills in its length.
func (c *conn) beginMessage(kind byte) (start int) {
	c.out = append(c.out, kind, 0, 0, 0, 0)
	return len(c.out) - 4
}

func (c *conn) endMessage(start int) { wire.PutUint32(c.out[start:], uint32(len(c.out)-start)) }

// describeRows sends a RowDescription, or NoData for no fields.
func (c *conn) describeRows(fields []column.Field, f formats) {
	if fields == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	start := c.beginMessage('T')
	c.out = wire.AppendUint16(c.out, uint16(len(fields)))
	for i, field := range fields {
		const noTable = "\x00\x00\x00\x00\x00\x00"
		oid, format := pgtypes.OID(field.Type), uint16(pgproto3.TextFormat)
		if f.isBinary(i) {
			format = pgproto3.BinaryFormat
		}
		out := append(append(append(c.out, pgtypes.ValidText(field.Name)...), 0), noTable...)
		out = wire.AppendUint16(wire.AppendUint32(out, oid), uint16(pgtypes.Size(oid)))
		c.out = wire.AppendUint16(wire.AppendUint32(out, uint32(pgtypes.Modifier(field.Type))), format)
	}
	c.endMessage(start)
}

// rowWriter returns a function that sends a DataRow.
func (c *conn) rowWriter(f formats) func(*column.Chunk, int) error {
	return func(rows *column.Chunk, row int) (err error) {
		if err := f.check(len(rows.Columns)); err != nil {
			return err
		}
		out := wire.AppendUint16(append(c.out, 'D', 0, 0, 0, 0), uint16(len(rows.Columns)))
		for i, v := range rows.Columns {
			if out, err = pgtypes.AppendField(out, v, row, f.isBinary(i), c.zone); err != nil {
				return err
			}
		}
		start := len(c.out) + 1
		c.out = out
		c.endMessage(start)
		return nil
	}
}
