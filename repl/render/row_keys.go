package render

import (
	"encoding/binary"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// rowKeys turns rows into bytes that sort in the order in which the rows print. A key is the
// row's tuple behind its number, if rows arrive in order; else behind its sort keys,
// whose length then closes the key.
type rowKeys struct {
	result   Result
	arrived  int64
	numbered []byte
}

const lengthBytes = 4

func (k *rowKeys) sorts() bool { return k.result.Order != AsTheyCome && len(k.result.SortKeys) > 0 }

// newEncoder returns an encoder that writes each row's key and weight, for readChange.
func (k *rowKeys) newEncoder() engine.Encoder {
	var values, order tuple.Encoder
	var key []byte
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		rows := column.AllRows(c.Len)
		var prefixes [][]byte
		if k.sorts() {
			prefixes = order.EncodeOrder(c.Columns, k.result.SortKeys, rows)
		}
		for i, row := range values.Encode(c.Columns[:len(k.result.Columns)], rows) {
			if prefixes != nil {
				key = binary.BigEndian.AppendUint32(append(append(key[:0], prefixes[i]...), row...), uint32(len(prefixes[i])))
				row = key
			}
			dst = appendChange(dst, row, c.Weight(i))
		}
		return dst, nil
	}
}

// read passes on each key that an encoder wrote, which is valid during the call.
func (k *rowKeys) read(encoded []byte, each func(key []byte, weight int64)) {
	for key, weight := range changesIn(encoded) {
		if k.result.Order == AsTheyCome {
			k.arrived++
			k.numbered = append(tuple.AppendInt(k.numbered[:0], k.arrived), key...)
			key = k.numbered
		}
		each(key, weight)
	}
}

// row returns the tuple within a key.
func (k *rowKeys) row(key []byte) []byte {
	switch {
	case k.result.Order == AsTheyCome:
		_, key = tuple.ReadInt(key)
	case k.sorts():
		end := len(key) - lengthBytes
		key = key[binary.BigEndian.Uint32(key[end:]):end]
	}
	return key
}
