package column

import (
	"encoding/binary"
	"math/bits"
)

// Packing stores integers as their distances from the least, in as many bytes as the largest distance needs.
// Each is written and read as a whole word, so eight bytes must be there at the last one's place.
type Packing struct {
	Least int64
	Width int
}

// PackingOf also returns the greatest of the values, of which there must be some.
func PackingOf(values []int64) (_ Packing, greatest int64) {
	least, greatest := values[0], values[0]
	for _, x := range values {
		least, greatest = min(least, x), max(greatest, x)
	}
	return Packing{least, (bits.Len64(uint64(greatest-least)) + 7) / 8}, greatest
}

// Mask has the bits of a word that belong to the value at its start.
func (p Packing) Mask() uint64 { return 1<<(8*p.Width) - 1 }

// Pack writes values to the start of dst.
func (p Packing) Pack(dst []byte, values []int64) {
	for i, x := range values {
		binary.LittleEndian.PutUint64(dst[i*p.Width:], uint64(x-p.Least))
	}
}

// Unpack fills values from the start of src.
func (p Packing) Unpack(values []int64, src []byte) {
	mask := p.Mask()
	for i := range values {
		values[i] = p.Least + int64(binary.LittleEndian.Uint64(src[i*p.Width:])&mask)
	}
}
