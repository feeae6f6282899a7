package join

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
)

// unmatchable is, for each side, a key that no tuple equals.
var unmatchable = [2][]byte{{0, byte(Left)}, {0, byte(Right)}}

// IsUnmatchable relies on no tuple starting with a zero.
func IsUnmatchable(key []byte) bool { return len(key) > 0 && key[0] == 0 }

// EncodeKeys returns the join key of each of rows. A key with a NULL is replaced by one that
// matches nothing, unless nullsMatch, which may be empty, is set for that column.
func EncodeKeys(o *exchange.Outbox, c *column.Chunk, rows []int32, columns []int, nullsMatch []bool, s Side) [][]byte {
	keys := o.EncodeKeys(c, columns, rows)
	for k, key := range columns {
		if nulls := c.Columns[key].Nulls; len(nulls) > 0 && (k >= len(nullsMatch) || !nullsMatch[k]) {
			for i, row := range rows {
				if nulls[row] {
					keys[i] = unmatchable[s]
				}
			}
		}
	}
	return keys
}
