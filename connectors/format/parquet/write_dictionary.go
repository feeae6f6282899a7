package parquet

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
)

const (
	maxDictionaryBytes = 1 << 20
	maxDictionaryLen   = 1<<16 - 1
	// A column gets no dictionary if its first distinctPrefix values are all different.
	distinctPrefix = 2048
)

// dictionaryBuilder numbers the distinct values of a column.
type dictionaryBuilder struct {
	values []byte   // plain
	starts []uint32 // of each in values, and then their end
	words  []uint64 // of each: see wordOf
	codes  []int32
	table  []uint16 // by hash, a code plus one
}

func (d *dictionaryBuilder) len() int { return len(d.starts) - 1 }

// build encodes count values, and reports whether a dictionary is worth using. size is their fixed size, or zero.
func (d *dictionaryBuilder) build(batches []leafBatch, size, count int) bool {
	limit := min(count/3, maxDictionaryLen)
	d.values, d.words, d.starts, d.codes = d.values[:0], d.words[:0], append(d.starts[:0], 0), column.Resized(d.codes, count)[:0]
	d.table = column.Resized(d.table, 2<<bits.Len(uint(limit)))
	clear(d.table)
	table, codes, shift := d.table, d.codes, uint(64-bits.Len(uint(len(d.table)-1)))
	for _, s := range batches {
		for rest := s.values; len(rest) > 0; {
			n := size
			if n == 0 {
				n = 4 + int(littleEndian.Uint32(rest))
			}
			word, exact := wordOf(rest, n, size)
			at := int(word * 0x9E3779B97F4A7C15 >> (shift & 63))
			for table[at] != 0 && (d.words[table[at]-1] != word || !exact && !d.holds(table[at]-1, rest[:n])) {
				at = (at + 1) & (len(table) - 1)
			}
			if table[at] == 0 {
				d.values, d.words = append(d.values, rest[:n]...), append(d.words, word)
				d.starts, table[at] = append(d.starts, uint32(len(d.values))), uint16(len(d.words))
				if d.len() > limit || d.len() == maxDictionaryLen || len(d.values) > maxDictionaryBytes || d.len() == distinctPrefix && len(codes) < distinctPrefix {
					return false
				}
			}
			codes, rest = append(codes, int32(table[at]-1)), rest[n:]
		}
	}
	d.codes = codes
	return count > 0
}

func (d *dictionaryBuilder) holds(code uint16, value []byte) bool {
	return string(d.values[d.starts[code]:d.starts[code+1]]) == string(value)
}

// wordOf returns a hash of the first n bytes of values. If that is exact, no other value has it.
func wordOf(values []byte, n, size int) (word uint64, exact bool) {
	switch size {
	case 4:
		return uint64(littleEndian.Uint32(values)), true
	case 8:
		return littleEndian.Uint64(values), true
	}
	return xxh3.Hash(values[:n]), false
}
