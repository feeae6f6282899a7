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
	words  []uint64 // each value itself if it has 4 or 8 bytes, and else its hash
	codes  []int32
	table  []uint16 // by hash, a code plus one
}

func (d *dictionaryBuilder) len() int { return len(d.starts) - 1 }

// build encodes count values, and reports whether a dictionary is worth using. size is their fixed size, or zero.
func (d *dictionaryBuilder) build(batches []leafBatch, size, count int) bool {
	limit := min(count/3, maxDictionaryLen-1)
	d.values, d.words, d.starts, d.codes = d.values[:0], d.words[:0], append(d.starts[:0], 0), column.Resized(d.codes, count)
	d.table = column.Resized(d.table, 4<<bits.Len(uint(limit)))
	clear(d.table)
	done := 0
	for _, s := range batches {
		for rest := s.values; len(rest) > 0; done++ {
			n := size
			if isWord(size) {
				known := d.encodeKnown(d.codes[done:], rest, size)
				if done, rest = done+known, rest[known*size:]; len(rest) == 0 {
					break
				}
			} else if size == 0 {
				n = 4 + int(littleEndian.Uint32(rest))
			}
			d.codes[done], rest = d.code(rest[:n], isWord(size)), rest[n:]
			if d.len() > limit || len(d.values) > maxDictionaryBytes || d.len() == distinctPrefix && done < distinctPrefix {
				return false
			}
		}
	}
	return count > 0
}

// code returns the number of a value, which it adds if need be.
func (d *dictionaryBuilder) code(value []byte, isWord bool) int32 {
	var word uint64
	if isWord {
		word = wordOf(value, len(value))
	} else {
		word = xxh3.Hash(value)
	}
	for at := slotOf(word); ; at++ {
		slot := &d.table[at&(len(d.table)-1)]
		if *slot == 0 {
			d.values, d.words = append(d.values, value...), append(d.words, word)
			d.starts, *slot = append(d.starts, uint32(len(d.values))), uint16(len(d.words))
		}
		if code := *slot - 1; d.words[code] == word && (isWord || string(d.values[d.starts[code]:d.starts[code+1]]) == string(value)) {
			return int32(code)
		}
	}
}

// encodeKnown is the usual case of code, for words. It stops at a new value, and returns how many came before.
func (d *dictionaryBuilder) encodeKnown(codes []int32, values []byte, size int) int {
	table, words := d.table, d.words
	for i := range codes[:len(values)>>bits.TrailingZeros(uint(size))] {
		word := wordOf(values[i*size:], size)
		for at := slotOf(word); ; at++ {
			slot := table[at&(len(table)-1)]
			if slot == 0 {
				return i
			} else if words[slot-1] == word {
				codes[i] = int32(slot - 1)
				break
			}
		}
	}
	return len(values) / size
}

func isWord(size int) bool { return size == 4 || size == 8 }

func wordOf(values []byte, size int) uint64 {
	if size == 4 {
		return uint64(littleEndian.Uint32(values))
	}
	return littleEndian.Uint64(values)
}

// slotOf has the eighteen bits that the largest table needs.
func slotOf(word uint64) int { return int(word * 0x9E3779B97F4A7C15 >> 46) }
