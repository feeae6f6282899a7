package csv

import (
	"math/bits"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// index is what one pass learns of a window.
type index struct {
	ends []int32
	// doubled is set if any field has a doubled quote.
	doubled bool
	// regular is set if each line is a record that is UTF-8 and has the right number of fields.
	regular bool
}

// longestIndexed bounds the index's memory. A window is longer only if one record is.
const longestIndexed = 1 << 20

// indexWindow returns -1, and then the offset of each separator that is outside quotes, which it
// knows by the number of quotes before it. It returns nil if a misplaced quote spoils that count.
func (d *decoder) indexWindow() []int32 {
	size := d.window.Len
	if size > longestIndexed {
		return nil
	}
	ends := column.Resized(d.index.ends, 1+size+64)
	ends[0] = -1
	n := 1
	// These carry the last bit of one block into the next.
	var wasInside, wasClosing, doubled uint64
	wasSeparator := uint64(1)
	for p := 0; p < size; p += 64 {
		within := ^uint64(0) >> max(p+64-size, 0)
		separators, quotes := d.separators.Block(p)&within, d.quotes.Block(p)&within
		if !d.quoting {
			quotes = 0
		}
		inside := prefixParity(quotes) ^ wasInside
		closing := quotes &^ inside
		afterClosing := closing<<1 | wasClosing
		if quotes&inside&^(separators<<1|wasSeparator|afterClosing) != 0 {
			return nil
		}
		for odd := afterClosing &^ (separators | quotes); odd != 0; odd &= odd - 1 {
			if at := p + bits.TrailingZeros64(odd); d.window.Text(at, at+2) != "\r\n" {
				return nil
			}
		}
		doubled |= afterClosing & quotes
		wasInside, wasClosing, wasSeparator = uint64(int64(inside)>>63), closing>>63, separators>>63
		n += flatten((*[64]int32)(ends[n:]), separators&^inside, int32(p))
	}
	if wasInside != 0 {
		return nil
	}
	d.index = index{ends, doubled != 0, d.isRegular(ends[:n])}
	return ends[:n]
}

// isRegular checks that line breaks come where they should, and by their number, nowhere else.
func (d *decoder) isRegular(ends []int32) bool {
	w, width := d.window.Window, len(d.fields)
	for i := width; i < len(ends); i += width {
		if w.At(int(ends[i])) != '\n' {
			return false
		}
	}
	return width > 1 && d.window.Valid && strings.Count(w.Text(0, d.window.Len), "\n")*width == len(ends)-1
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// flatten writes the offsets of the set bits, and returns how many there are.
// It writes eight at a time, some of them junk, so that its loop is predictable.
func flatten(dst *[64]int32, set uint64, base int32) int {
	count := bits.OnesCount64(set)
	next := func() int32 {
		offset := base + int32(bits.TrailingZeros64(set))
		set &= set - 1
		return offset
	}
	for i := 0; ; i += 8 {
		to := (*[8]int32)(dst[i&56:])
		to[0], to[1], to[2], to[3] = next(), next(), next(), next()
		to[4], to[5], to[6], to[7] = next(), next(), next(), next()
		if set == 0 {
			return count
		}
	}
}
