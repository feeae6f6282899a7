package compression

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// snappyBlocks returns blocks with every kind of element, at many lengths and offsets.
func snappyBlocks() (blocks [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var elements []byte
		size := 0
		for wanted := random.IntN(1 << random.IntN(14)); size < wanted; {
			length, offset := 1+random.IntN(64), 1+random.IntN(max(min(size, 1<<random.IntN(12)), 1))
			switch kind := random.IntN(4); {
			case kind == 0 || size == 0:
				if length = 1 + random.IntN(1<<random.IntN(9)); length <= 60 {
					elements = append(elements, byte(length-1)<<2)
				} else {
					extra := 1 + random.IntN(4)
					elements = append(append(elements, byte(59+extra)<<2), binary.LittleEndian.AppendUint32(nil, uint32(length-1))[:extra]...)
				}
				for range length {
					elements = append(elements, byte(random.Uint32()))
				}
			case kind == 1 && offset < 1<<11:
				length = 4 + length%8
				elements = append(elements, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
			case kind == 3:
				elements = binary.LittleEndian.AppendUint32(append(elements, byte(length-1)<<2|3), uint32(offset))
			default:
				elements = binary.LittleEndian.AppendUint16(append(elements, byte(length-1)<<2|2), uint16(offset))
			}
			size += length
		}
		blocks = append(blocks, append(binary.AppendUvarint(nil, uint64(size)), elements...))
	}
	return blocks
}

func FuzzSnappyAgreesWithTheLibrary(f *testing.F) {
	if !decodeSnappyQuickly(nil, []byte{0}) {
		f.Skip("this processor uses the library")
	}
	for _, block := range snappyBlocks() {
		f.Add(block)
		f.Add(block[:len(block)*2/3])
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		size, err := snappy.DecodedLen(block)
		if err != nil || size > 1<<20 {
			return
		}
		const guard = 256
		memory := make([]byte, size+guard)
		want, err := snappy.DecodeStrict(nil, block)
		if decoded := decodeSnappyQuickly(memory[:size], block); decoded != (err == nil) || decoded && !bytes.Equal(memory[:size], want) {
			t.Errorf("decoded is %v where the library says %v, or the bytes differ", decoded, err)
		}
		if !bytes.Equal(memory[size:], make([]byte, guard)) {
			t.Error("it wrote past the end")
		}
	})
}
