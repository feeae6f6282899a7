package spill

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// entry is the records of all keys that have one code, which is the low half of a key's hash.
// Keys that share a code are simply loaded together, so the store never compares keys.
type entry struct {
	code uint32
	// partial is set if the records add to those of older entries. Otherwise they replace them, and may be empty.
	partial bool
	due     state.Times // the earliest of its timers
	records []byte
}

// block is entries in the order of their codes. It has their codes, their ends, and then for each the times that it has and its records.
// An end is a word of an offset above flags. A checksum follows the block, as it does each piece of a run.
type block struct{ codes, ends, data []byte }

const (
	blockBytes = 4 << 10

	isPartial, hasFirstTime = 1, 2
	flagBits                = 1 + len(state.Times{})
	// largestEntry is what an end can hold.
	largestEntry = 1<<(32-flagBits) - 2*blockBytes
)

var le = binary.LittleEndian

func (b *block) len() int          { return len(b.codes) / 4 }
func (b *block) size() int         { return len(b.codes) + len(b.ends) + len(b.data) }
func (b *block) code(i int) uint32 { return le.Uint32(b.codes[4*i:]) }

func (b *block) add(e *entry) {
	var flags uint32
	if e.partial {
		flags = isPartial
	}
	for timer, at := range e.due {
		if at != state.Never {
			b.data, flags = le.AppendUint64(b.data, uint64(at)), flags|hasFirstTime<<timer
		}
	}
	b.data = append(b.data, e.records...)
	b.codes, b.ends = le.AppendUint32(b.codes, e.code), le.AppendUint32(b.ends, uint32(len(b.data))<<flagBits|flags)
}

func (b *block) read(i int, e *entry) {
	var start uint32
	if i > 0 {
		start = le.Uint32(b.ends[4*i-4:]) >> flagBits
	}
	end := le.Uint32(b.ends[4*i:])
	e.code, e.partial, e.records = b.code(i), end&isPartial != 0, b.data[start:end>>flagBits]
	for timer := range e.due {
		if e.due[timer] = state.Never; end&(hasFirstTime<<timer) != 0 {
			e.due[timer], e.records = int64(le.Uint64(e.records)), e.records[8:]
		}
	}
}

// search returns the index of a code's entry, and whether there is one.
func (b *block) search(code uint32) (int, bool) {
	at, n := 0, b.len()
	for ; n > 1; n -= n / 2 {
		if b.code(at+n/2) <= code {
			at += n / 2
		}
	}
	return at, b.code(at) == code
}

func (b *block) appendTo(dst []byte) []byte {
	return append(append(append(le.AppendUint32(dst, uint32(b.len())), b.codes...), b.ends...), b.data...)
}

func parseBlock(data []byte) block {
	n := 4 * le.Uint32(data)
	return block{data[4:][:n], data[4+n:][:n], data[4+2*n:]}
}

// filter is a block's Bloom filter, in which a code has all its bits in one word. About one absent code in a hundred passes.
type filter []byte

const filterBitsPerEntry = 12

// probe is a code to look up, with what filters need of it.
type probe struct {
	mask       uint64 // its bits in a word
	hash, code uint32
	index      int32 // among the codes that are wanted
}

func newProbe(code uint32, index int32) probe {
	hi, lo := bits.Mul64(uint64(code)^0xA0761D6478BD642F, 0x9E3779B97F4A7C15)
	h := (hi ^ lo) * 0xE7037ED1A0B428DB
	return probe{1<<(h>>2&63) | 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63), uint32(h >> 32), code, index}
}

func (f filter) word(hash uint32) []byte { return f[uint64(hash)*uint64(len(f)/8)>>32*8:] }

// pass appends the probes whose codes the block may have.
func (f filter) pass(passed, probes []probe) []probe {
	for i := range probes {
		if p := &probes[i]; le.Uint64(f.word(p.hash))&p.mask == p.mask {
			passed = append(passed, *p)
		}
	}
	return passed
}

func (b *block) appendFilter(dst []byte) []byte {
	size := 8 * (b.len()*filterBitsPerEntry/64 + 1)
	dst = slices.Grow(dst, size)
	f := filter(dst[len(dst):][:size])
	clear(f)
	for i := range b.len() {
		p := newProbe(b.code(i), 0)
		word := f.word(p.hash)
		le.PutUint64(word, le.Uint64(word)|p.mask)
	}
	return dst[:len(dst)+size]
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// seal appends the checksum of what lies behind an offset.
func seal(data []byte, start int) []byte { return le.AppendUint32(data, checksum(data[start:])) }

// unseal returns a piece without its checksum, and whether that is right.
func unseal(piece []byte) ([]byte, bool) {
	data := piece[:len(piece)-4]
	return data, checksum(data) == le.Uint32(piece[len(data):])
}
