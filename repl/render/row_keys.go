package render

import (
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

func (k *rowKeys) sorts() bool { return k.result.Order != AsTheyCome && len(k.result.SortKeys) > 0 }

// newKeyer returns a function that passes on the key and weight of each row of a chunk. A key is valid during the call, and has no number.
func (k *rowKeys) newKeyer() func(c *column.Chunk, each func(key []byte, weight int64) error) error {
	var values, order tuple.Encoder
	var key []byte
	return func(c *column.Chunk, each func([]byte, int64) error) error {
		rows := column.AllRows(c.Len)
		var prefixes [][]byte
		if k.sorts() {
			prefixes = order.EncodeOrder(c.Columns, k.result.SortKeys, rows)
		}
		for i, row := range values.Encode(c.Columns[:len(k.result.Columns)], rows) {
			if prefixes != nil {
				key = tuple.AppendKeyed(key[:0], prefixes[i], row)
				row = key
			}
			if err := each(row, c.Weight(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// newEncoder returns an encoder that writes each row's key and weight, for readChange.
func (k *rowKeys) newEncoder() engine.Encoder {
	keyer := k.newKeyer()
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		err := keyer(c, func(key []byte, weight int64) error {
			dst = appendChange(dst, key, weight)
			return nil
		})
		return dst, err
	}
}

// number returns the whole key of the next row to arrive, which is valid until the next call.
func (k *rowKeys) number(key []byte) []byte {
	if k.result.Order != AsTheyCome {
		return key
	}
	k.arrived++
	k.numbered = append(tuple.AppendInt(k.numbered[:0], k.arrived), key...)
	return k.numbered
}

// row returns the tuple within a key.
func (k *rowKeys) row(key []byte) []byte {
	switch {
	case k.result.Order == AsTheyCome:
		_, key = tuple.ReadInt(key)
	case k.sorts():
		_, key = tuple.SplitKeyed(key)
	}
	return key
}
