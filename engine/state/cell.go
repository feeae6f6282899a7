package state

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// cell holds a short byte string itself, with its length in the last byte, so that
// most keys are compared as two words. For a longer one it holds a place in an arena.
type cell [16]byte

const (
	inlineBytes = 15
	inArena     = 0xFF // in place of a length
)

func (c *cell) words() (uint64, uint64) {
	return binary.LittleEndian.Uint64(c[:]), binary.LittleEndian.Uint64(c[8:])
}

func (c *cell) setWords(lo, hi uint64) {
	binary.LittleEndian.PutUint64(c[:], lo)
	binary.LittleEndian.PutUint64(c[8:], hi)
}

// inlineWords returns the words of the cell that holds b, which must be short.
func inlineWords(b []byte) (lo, hi uint64) {
	n := uint(len(b))
	if cap(b) >= len(cell{}) {
		lo, hi = (*cell)(b[:len(cell{})]).words()
	} else {
		var padded cell
		copy(padded[:], b)
		lo, hi = padded.words()
	}
	mask := &inlineMasks[n&inlineBytes]
	return lo & mask[0], hi&mask[1] | uint64(n)<<56
}

var inlineMasks = func() (masks [inlineBytes + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// probe is a key made ready for lookup. Its words are unused if it is long.
type probe struct{ lo, hi, hash uint64 }

// The hash is the same in every process, since it decides a key's group.
func newProbe(key []byte) probe {
	if len(key) > inlineBytes {
		return probe{hi: inArena << 56, hash: xxh3.Hash(key)}
	}
	lo, hi := inlineWords(key)
	return probe{lo, hi, fold(fold(lo^0xA0761D6478BD642F, hi^0xE7037ED1A0B428DB), 0x9E3779B97F4A7C15)}
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// KeyGroups is the number of key groups, and so the most workers that state can keep busy.
const KeyGroups = 64

// KeyGroup returns the group that a key belongs to.
func KeyGroup(key []byte) int { return int(newProbe(key).hash >> 32 % KeyGroups) }
