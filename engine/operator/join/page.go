package join

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// A page holds up to pageRows stored rows, by column. A row's id is its page's number and then its place there.
const (
	pageBits = 10
	pageRows = 1 << pageBits
)

// packedInts holds integers in a column.Packing, and reads them without bounds checks.
type packedInts struct {
	data  unsafe.Pointer // eight bytes can be read at each value
	least int64
	mask  uint64
	width uintptr
}

var noDistance uint64

// pack also returns the greatest of the values, of which there must be some.
func pack(values []int64) (p packedInts, greatest int64) {
	packing, greatest := column.PackingOf(values)
	p = packedInts{data: unsafe.Pointer(&noDistance), least: packing.Least, mask: packing.Mask(), width: uintptr(packing.Width)}
	if packing.Width > 0 {
		data := make([]byte, (len(values)-1)*packing.Width+8)
		packing.Pack(data, values)
		p.data = unsafe.Pointer(unsafe.SliceData(data))
	}
	return p, greatest
}

// at returns the value at an id's place in its page.
func (p *packedInts) at(id int32) int64 { return p.atPlace(uintptr(id & (pageRows - 1))) }

func (p *packedInts) atPlace(place uintptr) int64 {
	return p.least + int64(binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p.data, place*p.width))[:])&p.mask)
}

// packedColumn is one column of a page. It never changes. A nested value is held as the string of its tuple.
type packedColumn struct {
	words    packedInts // for strings, where each starts in text, and then where the last ends
	text     string
	rows     int
	nulls    *[pageRows]bool // nil if there are none
	greatest int64           // of words
	highs    packedInts      // of decimals: what the upper half adds to the sign of the lower
}

func (c *packedColumn) isNull(id int32) bool { return c.nulls != nil && c.nulls[id&(pageRows-1)] }

func (c *packedColumn) stringAt(id int32) string {
	place := uintptr(id & (pageRows - 1))
	return c.text[c.words.atPlace(place):c.words.atPlace(place+1)]
}

func (c *packedColumn) bytes(rows int) int64 {
	total := int(unsafe.Sizeof(*c)) + rows*int(c.words.width+c.highs.width) + len(c.text)
	if c.nulls != nil {
		total += pageRows
	}
	return int64(total)
}

// packColumn may overwrite v. scratch has room for one more value than v holds.
func packColumn(v *column.Vector, scratch []int64) (c packedColumn) {
	words := scratch[:v.Len]
	c.rows = v.Len
	if slices.Contains(v.Nulls, true) {
		c.nulls = new([pageRows]bool)
		copy(c.nulls[:], v.Nulls)
	}
	switch v.Type.Kind.Layout() {
	case column.Bools:
		for i, b := range v.Bools {
			if words[i] = 0; b {
				words[i] = 1
			}
		}
	case column.Ints:
		words = v.Ints
	case column.Floats:
		for i, f := range v.Floats {
			words[i] = int64(math.Float64bits(f))
		}
	case column.Decimals:
		for i, d := range v.Decimals {
			words[i] = d.Hi - int64(d.Lo)>>63
		}
		c.highs, _ = pack(c.withoutNulls(words))
		for i, d := range v.Decimals {
			words[i] = int64(d.Lo)
		}
	default:
		words = scratch[:v.Len+1]
		words[0] = 0
		for i, s := range v.Strings {
			words[i+1] = words[i] + int64(len(s))
		}
		c.text = strings.Clone(v.Strings[0])
		if v.Len > 1 {
			c.text = strings.Join(v.Strings, "")
		}
		c.words, c.greatest = pack(words)
		return c
	}
	c.words, c.greatest = pack(c.withoutNulls(words))
	return c
}

// withoutNulls overwrites the words of NULL rows, which are unspecified, so that they widen nothing.
func (c *packedColumn) withoutNulls(words []int64) []int64 {
	if c.nulls == nil {
		return words
	}
	nulls := c.nulls[:len(words)]
	filler := words[max(slices.Index(nulls, false), 0)]
	for i, null := range nulls {
		if null {
			words[i] = filler
		}
	}
	return words
}

// storedColumn is one column of all pages.
type storedColumn struct {
	pages    []packedColumn
	hasNulls bool
	hasHighs bool
}

func (c *storedColumn) add(page packedColumn) {
	c.pages, c.hasNulls = append(c.pages, page), c.hasNulls || page.nulls != nil
	c.hasHighs = c.hasHighs || page.highs.width > 0 || page.highs.least != 0
}

func (c *storedColumn) pageOf(id int32) *packedColumn { return &c.pages[id>>pageBits] }

// gather makes v hold the values of some rows. No load depends on another row's, so the cache misses overlap.
func (c *storedColumn) gather(v *column.Vector, ids []int32) {
	v.Reset(len(ids))
	switch pages := c.pages; v.Type.Kind.Layout() {
	case column.Bools:
		for i, id := range ids {
			v.Bools[i] = pages[id>>pageBits].words.at(id) != 0
		}
	case column.Ints:
		out := v.Ints[:len(ids)]
		for i, id := range ids {
			out[i] = pages[id>>pageBits].words.at(id)
		}
	case column.Floats:
		out := v.Floats[:len(ids)]
		for i, id := range ids {
			out[i] = math.Float64frombits(uint64(pages[id>>pageBits].words.at(id)))
		}
	case column.Decimals:
		out := v.Decimals[:len(ids)]
		for i, id := range ids {
			out[i] = column.Int128Of(pages[id>>pageBits].words.at(id))
		}
		for i := 0; c.hasHighs && i < len(ids); i++ {
			out[i].Hi += c.pageOf(ids[i]).highs.at(ids[i])
		}
	case column.Strings:
		out := v.Strings[:len(ids)]
		for i, id := range ids {
			out[i] = pages[id>>pageBits].stringAt(id)
		}
	default:
		for i, id := range ids {
			tuple.ReadValue(column.AsBytes(c.pageOf(id).stringAt(id)), v, i)
		}
		return
	}
	if c.hasNulls {
		v.Nulls = column.Resized(v.Nulls, len(ids))
		for i, id := range ids {
			v.Nulls[i] = c.pageOf(id).isNull(id)
		}
	}
}
