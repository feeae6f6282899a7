package spill

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// rowCodec writes rows column by column, and reads them back. The bytes last only as long as the process.
type rowCodec struct{ words []int64 }

// appendRows appends some rows of a chunk, of which there must be at least one.
func (x *rowCodec) appendRows(dst []byte, c *column.Chunk, rows []int32) []byte {
	dst = le.AppendUint32(dst, uint32(len(rows)))
	x.words = column.Resized(x.words, len(rows))
	if dst = append(dst, byte(min(len(c.Weights), 1))); len(c.Weights) > 0 {
		dst = x.appendWords(dst, rows, c.Weights)
	}
	if dst = append(dst, byte(min(len(c.Positions), 1))); len(c.Positions) > 0 {
		dst = x.appendWords(dst, rows, c.Positions)
	}
	for _, v := range c.Columns {
		dst = x.appendColumn(dst, v, rows)
	}
	return dst
}

func (x *rowCodec) appendColumn(dst []byte, v *column.Vector, rows []int32) []byte {
	layout := v.Type.Kind.Layout()
	if layout == column.Lists || layout == column.Structs || layout == column.Decimals {
		for _, row := range rows {
			dst = tuple.AppendValue(dst, v, int(row))
		}
		return dst
	}
	if dst = append(dst, byte(min(len(v.Nulls), 1))); len(v.Nulls) > 0 {
		dst = appendBools(dst, v.Nulls, rows)
	}
	switch layout {
	case column.Bools:
		return appendBools(dst, v.Bools, rows)
	case column.Ints:
		return x.appendWords(dst, rows, v.Ints)
	case column.Floats:
		for _, row := range rows {
			dst = le.AppendUint64(dst, math.Float64bits(v.Floats[row]))
		}
		return dst
	}
	for i, row := range rows {
		if x.words[i] = 0; !v.IsNull(int(row)) {
			x.words[i] = int64(len(v.Strings[row]))
		}
	}
	dst = appendPacked(dst, x.words)
	for i, row := range rows {
		dst = append(dst, v.Strings[row][:x.words[i]]...)
	}
	return dst
}

func appendBools(dst []byte, values []bool, rows []int32) []byte {
	for _, row := range rows {
		if dst = append(dst, 0); values[row] {
			dst[len(dst)-1] = 1
		}
	}
	return dst
}

func (x *rowCodec) appendWords(dst []byte, rows []int32, values []int64) []byte {
	words := x.words[:len(rows)]
	for i, row := range rows {
		words[i] = values[row]
	}
	return appendPacked(dst, words)
}

// appendPacked appends a column.Packing, and then the values in it.
func appendPacked(dst []byte, values []int64) []byte {
	p, _ := column.PackingOf(values)
	dst = slices.Grow(append(le.AppendUint64(dst, uint64(p.Least)), byte(p.Width)), len(values)*p.Width+8)
	p.Pack(dst[len(dst):cap(dst)], values)
	return dst[:len(dst)+len(values)*p.Width]
}

// readPacked needs eight bytes of capacity behind the values.
func readPacked(src []byte, values []int64) (rest []byte) {
	p := column.Packing{Least: int64(le.Uint64(src)), Width: int(src[8])}
	p.Unpack(values, src[9:cap(src)])
	return src[9+len(values)*p.Width:]
}

// readRows adds to a chunk what appendRows wrote. Its strings share their bytes with src, which needs eight bytes of spare capacity.
func (x *rowCodec) readRows(src []byte, c *column.Chunk) {
	had, weighted := c.Len, src[4] != 0
	c.Len, src = had+int(le.Uint32(src)), src[5:]
	if weighted || len(c.Weights) > 0 {
		for len(c.Weights) < c.Len {
			c.Weights = append(c.Weights, 1)
		}
	}
	if weighted {
		src = readPacked(src, c.Weights[had:])
	}
	numbered := src[0] != 0
	if src = src[1:]; numbered {
		c.Positions = column.Resized(c.Positions, c.Len)
		src = readPacked(src, c.Positions[had:])
	}
	for _, v := range c.Columns {
		v.Resize(c.Len)
		src = x.readColumn(src, v, had)
	}
}

func (x *rowCodec) readColumn(src []byte, v *column.Vector, from int) (rest []byte) {
	layout, n := v.Type.Kind.Layout(), v.Len-from
	if layout == column.Lists || layout == column.Structs || layout == column.Decimals {
		for row := from; row < v.Len; row++ {
			src = tuple.ReadValue(src, v, row)
		}
		return src
	}
	hasNulls := src[0] != 0
	if src = src[1:]; hasNulls {
		for i, null := range src[:n] {
			if null != 0 {
				v.SetNull(from + i)
			}
		}
		src = src[n:]
	}
	switch layout {
	case column.Bools:
		for i, b := range src[:n] {
			v.Bools[from+i] = b != 0
		}
		return src[n:]
	case column.Ints:
		return readPacked(src, v.Ints[from:])
	case column.Floats:
		for i := range n {
			v.Floats[from+i] = math.Float64frombits(le.Uint64(src[8*i:]))
		}
		return src[8*n:]
	}
	x.words = column.Resized(x.words, n)
	src = readPacked(src, x.words)
	for i, length := range x.words {
		v.Strings[from+i], src = column.AsString(src[:length]), src[length:]
	}
	return src
}
