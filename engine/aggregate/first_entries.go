package aggregate

import (
	"bytes"
	"encoding/binary"

	"github.com/streamsql/streamsql/engine/state"
)

// firstEntries passes over the rows that an ordered DISTINCT call will never read, if no row is ever
// removed: those whose group has had the same arguments in an earlier entry. It may forget any at any time.
type firstEntries struct {
	values state.Table // a group and arguments
	first  state.Blobs // by value

	memory []byte
	keys   [][]byte
	ids    []int32
	rows   []int32
}

// filter returns those of in.Rows that may be read, and their entries in the memory of encoded.
func (f *firstEntries) filter(e *entryEncoder, in Input, encoded [][]byte) ([]int32, [][]byte) {
	memory, keys := f.memory[:0], f.keys[:0]
	for i, row := range in.Rows {
		at := len(memory)
		memory = append(binary.LittleEndian.AppendUint32(memory, uint32(in.Groups[row])), e.args(encoded[i])...)
		keys = append(keys, memory[at:])
	}
	f.memory, f.keys, f.ids, f.rows = memory, keys, f.values.InternAll(f.ids[:0], keys), f.rows[:0]
	f.first.Grow(f.values.IDs())
	for i, id := range f.ids {
		if first := f.first.Get(id); len(first) == 0 || bytes.Compare(encoded[i], first) < 0 {
			f.first.Set(id, encoded[i])
			encoded[len(f.rows)], f.rows = encoded[i], append(f.rows, in.Rows[i])
		}
	}
	return f.rows, encoded[:len(f.rows)]
}

func (f *firstEntries) reset() {
	f.values.Reset()
	f.first.Reset()
}
