package join

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// unmatchable is, for each side, a key that no tuple equals.
var unmatchable = [2][]byte{{0, byte(Left)}, {0, byte(Right)}}

// IsUnmatchable relies on no tuple starting with a zero.
func IsUnmatchable(key []byte) bool { return len(key) > 0 && key[0] == 0 }

// EncodeKeys returns the join key of each of rows. A key with a NULL is replaced by one that
// matches nothing, unless nullsMatch, which may be empty, is set for that column.
func EncodeKeys(o *exchange.Outbox, c *column.Chunk, rows []int32, columns []int, nullsMatch []bool, s Side) [][]byte {
	keys := o.EncodeKeys(c, columns, rows)
	eachUnmatchable(c, rows, columns, nullsMatch, func(i int) { keys[i] = unmatchable[s] })
	return keys
}

func eachUnmatchable(c *column.Chunk, rows []int32, columns []int, nullsMatch []bool, visit func(i int)) {
	for k, key := range columns {
		if nulls := c.Columns[key].Nulls; len(nulls) > 0 && (k >= len(nullsMatch) || !nullsMatch[k]) {
			for i, row := range rows {
				if nulls[row] {
					visit(i)
				}
			}
		}
	}
}

// ByKeys returns the Partitioning of two sides by what EncodeKeys gives.
func ByKeys(columns [2][]int, nullsMatch []bool) (spill.Partitioning, bool) {
	return spill.Partitioning{NewRouter: func() spill.Router {
		var (
			keys   state.Keys
			picked []*column.Vector
		)
		return func(side int, c *column.Chunk, send func(*column.Chunk, *state.Keys)) {
			picked = c.Pick(picked[:0], columns[side])
			keys.Encode(picked, column.AllRows(c.Len))
			eachUnmatchable(c, column.AllRows(c.Len), columns[side], nullsMatch, func(i int) { keys.Set(i, unmatchable[side]) })
			send(c, &keys)
		}
	}}, len(columns[Left]) > 0
}
