// Package find searches short strings. It tests a whole block of bytes at once, where package
// strings stops at each candidate and pays for a mispredicted branch.
package find

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// Block is how many bytes Places looks at.
const Block = 64

// Places returns a bit mask of the positions in the first block of s that hold b.
func Places(s string, b byte) uint64 { return pairs(s, 0, b, b) }

// longestPart bounds the work at each place, so that the time stays linear.
const longestPart = 32

// Index is strings.Index.
func Index(s, part string) int {
	gap := len(part) - 1
	if gap < 0 || gap >= longestPart {
		return strings.Index(s, part)
	}
	for block := 0; block+gap < len(s); block += Block {
		for places := pairs(s[block:], gap, part[0], part[gap]); places != 0; places &= places - 1 {
			if at := block + bits.TrailingZeros64(places); gap < 2 || s[at:at+len(part)] == part {
				return at
			}
		}
	}
	return -1
}

// Contains is strings.Contains.
func Contains(s, part string) bool { return Index(s, part) >= 0 }

// Candidates returns those of some ascending rows whose text contains a part, and perhaps others. It uses the memory of dst, which may be rows.
func Candidates(dst []int32, texts []string, rows []int32, part string) []int32 {
	return candidates(dst, texts, rows, part)
}

// pairsWords is the portable form of pairs.
func pairsWords(s string, gap int, first, last byte) uint64 {
	if len(s) <= gap {
		return 0
	}
	places := placesWords(s, first)
	if gap > 0 && places != 0 {
		places &= placesWords(s[gap:], last)
	}
	return places
}

func placesWords(s string, b byte) (places uint64) {
	const ones, highs, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	last := min(len(s), Block) - 8
	if last < 0 {
		for i := range len(s) {
			places |= (uint64(s[i]^b) - 1) >> 63 << i
		}
		return places
	}
	matches := func(at int) uint64 {
		w := binary.LittleEndian.Uint64(column.AsBytes(s)[at:]) ^ ones*uint64(b)
		return (^(w&^highs + ^uint64(highs) | w) & highs) * gather >> 56 << (at & 63)
	}
	for at := 0; at < last; at += 8 {
		places |= matches(at)
	}
	return places | matches(last)
}
