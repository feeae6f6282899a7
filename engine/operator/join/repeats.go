package join

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// recentRows remembers some of the short rows that one worker has seen, in a cache of a fixed size.
type recentRows struct {
	seen    [1 << recentBits]tuple.Short
	encoder tuple.Encoder
	rows    []int32
}

const recentBits = 11

// fresh returns some rows of a chunk, less those that it remembers.
func (r *recentRows) fresh(c *column.Chunk, rows []int32) []int32 {
	r.rows = r.rows[:0]
	for i, short := range r.encoder.EncodeShort(c.Columns, rows) {
		seen := &r.seen[mix(short.Lo, short.Hi)>>(64-recentBits)]
		if *seen != short || short == tuple.Long || short.Len() == 0 {
			*seen, r.rows = short, append(r.rows, rows[i])
		}
	}
	return r.rows
}
