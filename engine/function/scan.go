package function

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// These read strings eight bytes at a time. A character is a byte that does not continue
// another, with those that continue it, so text that is not UTF-8 is still cut consistently.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// lastWord returns the bytes that follow the whole words of s.
func lastWord(s string) (w uint64) {
	if len(s) >= 8 {
		return word(s[len(s)-8:]) >> (64 - 8*uint(len(s)%8))
	}
	for i := range len(s) {
		w |= uint64(s[i]) << (8 * i)
	}
	return w
}

func isASCII(s string) bool {
	all := lastWord(s)
	for ; len(s) >= 8; s = s[8:] {
		all |= word(s)
	}
	return all&highBits == 0
}

func charCount(s string) int64 {
	n := len(s)
	if !isASCII(s) {
		for i := 1; i < len(s); i++ {
			n -= bit(!utf8.RuneStart(s[i]))
		}
	}
	return int64(n)
}

// cutChars splits s after n characters, or at an end if it has no such place.
func cutChars(s string, n int64) (head, tail string) {
	at := int(max(0, min(n, int64(len(s)))))
	if at > 0 && !isASCII(s[:min(at+1, len(s))]) {
		for at = 0; n > 0 && at < len(s); n-- {
			for at++; at < len(s) && !utf8.RuneStart(s[at]); {
				at++
			}
		}
	}
	return s[:at], s[at:]
}

// blockSize is how many bytes placesOf looks at.
const blockSize = 64

// placesOf has a bit set for each b in the first block of s. Finding them all at once
// spares a mispredicted branch for each.
func placesOf(s string, b byte) (places uint64) {
	s = s[:min(len(s), blockSize)]
	pattern := lowBits * uint64(b)
	matches := func(w uint64) uint64 {
		w ^= pattern
		return (^(w&^highBits + ^uint64(highBits) | w) & highBits) >> 7 * 0x0102040810204080 >> 56
	}
	whole := len(s) &^ 7
	for i := 0; i < whole; i += 8 {
		places |= matches(word(s[i:])) << (i & 63)
	}
	return places | matches(lastWord(s))&(1<<(len(s)&7)-1)<<(whole&63)
}

// appendPieces appends what the separators in s divide it into: its characters if there is no separator.
func appendPieces(pieces []string, s, separator string) []string {
	if len(separator) != 1 {
		for piece := range strings.SplitSeq(s, separator) {
			pieces = append(pieces, piece)
		}
		return pieces
	}
	start := 0
	for block := 0; block < len(s); block += blockSize {
		for places := placesOf(s[block:], separator[0]); places != 0; places &= places - 1 {
			end := block + bits.TrailingZeros64(places)
			pieces, start = append(pieces, s[start:end]), end+1
		}
	}
	return append(pieces, s[start:])
}

// nthPiece returns one of the pieces that appendPieces would, counting from 0.
func nthPiece(s, separator string, n int64) (string, bool) {
	if len(separator) != 1 {
		for piece := range strings.SplitSeq(s, separator) {
			if n--; n == -1 {
				return piece, true
			}
		}
		return "", false
	}
	start := 0
	for block := 0; block < len(s); block += blockSize {
		for places := placesOf(s[block:], separator[0]); places != 0; places &= places - 1 {
			end := block + bits.TrailingZeros64(places)
			if n == 0 {
				return s[start:end], true
			}
			n, start = n-1, end+1
		}
	}
	return s[start:], n == 0
}
