package extsort

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/state"
)

// block is rows, one after another.
type block struct {
	data    []byte
	offsets []uint32 // where each row starts, and then where the last ends
	counts  []int64  // empty if all are 1
}

// newBlock returns a copy of some rows.
func newBlock(rows [][]byte, counts []int64) block {
	size := 0
	for _, row := range rows {
		size += len(row)
	}
	b := block{data: memlimit.Make[byte](0, size), offsets: memlimit.Make[uint32](len(rows)+1, len(rows)+1)}
	for i, row := range rows {
		b.data = append(b.data, row...)
		b.offsets[i+1] = uint32(len(b.data))
	}
	if slices.ContainsFunc(counts, func(count int64) bool { return count != 1 }) {
		b.counts = slices.Clone(counts)
	}
	return b
}

func (b *block) len() int { return max(len(b.offsets)-1, 0) }

func (b *block) row(i int) []byte { return b.data[b.offsets[i]:b.offsets[i+1]] }

func (b *block) memory() int64 {
	return state.SliceBytes(b.data) + state.SliceBytes(b.offsets) + state.SliceBytes(b.counts)
}

func (b *block) clear() { *b = block{b.data[:0], b.offsets[:1], b.counts[:0]} }

func (b *block) addRow(row []byte, count int64) {
	b.data = append(b.data, row...)
	b.offsets = append(b.offsets, uint32(len(b.data)))
	b.setCount(count)
}

func (b *block) add(from *block) {
	for i := range from.len() {
		if len(from.counts) == 0 {
			b.addRow(from.row(i), 1)
		} else {
			b.addRow(from.row(i), from.counts[i])
		}
	}
}

// setCount is for the last row.
func (b *block) setCount(count int64) {
	if count != 1 || len(b.counts) > 0 {
		for len(b.counts) < b.len()-1 {
			b.counts = append(b.counts, 1)
		}
		b.counts = append(b.counts, count)
	}
}

// take removes the first n rows, and returns them.
func (b *block) take(n int) block {
	first := block{data: b.data, offsets: b.offsets[:n+1]}
	if b.offsets = b.offsets[n:]; b.counts != nil {
		first.counts, b.counts = b.counts[:n], b.counts[n:]
	}
	return first
}

// upTo counts the rows of a sorted block that are no greater than a bound.
func (b *block) upTo(bound []byte) int {
	return sort.Search(b.len(), func(i int) bool { return bytes.Compare(b.row(i), bound) > 0 })
}

// appendBlock appends the number of rows, a header for each, and then their bytes.
// A header is twice the row's length, or one more than that and then a count other than 1.
func appendBlock(dst []byte, rows [][]byte, counts []int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(rows)))
	for i, row := range rows {
		if counts[i] == 1 {
			dst = binary.AppendUvarint(dst, uint64(2*len(row)))
		} else {
			dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(2*len(row)+1)), counts[i])
		}
	}
	for _, row := range rows {
		dst = append(dst, row...)
	}
	return dst
}

func parseBlock(src []byte) block {
	rows, at := binary.Uvarint(src)
	b, end := block{offsets: make([]uint32, 1, rows+1)}, uint32(0)
	for range rows {
		header, size := binary.Uvarint(src[at:])
		count := int64(1)
		if at += size; header%2 == 1 {
			count, size = binary.Varint(src[at:])
			at += size
		}
		end += uint32(header / 2)
		b.offsets = append(b.offsets, end)
		b.setCount(count)
	}
	b.data = src[at:]
	return b
}
