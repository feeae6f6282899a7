package tuple

import (
	"bytes"

	"github.com/streamsql/streamsql/engine/column"
)

// KeepEqual narrows the pairs (aRows[i], bRows[i]), in place, to those at which
// a and b have the same encoding. So NULL equals NULL.
func KeepEqual(a *column.Vector, aRows []int32, b *column.Vector, bRows []int32) ([]int32, []int32) {
	plainInts := a.Type.Kind.Layout() == column.Ints && len(a.Nulls) == 0 && len(b.Nulls) == 0
	var x, y []byte
	kept := 0
	for i, aRow := range aRows {
		bRow := bRows[i]
		if plainInts {
			if a.Ints[aRow] != b.Ints[bRow] {
				continue
			}
		} else if x, y = AppendValue(x[:0], a, int(aRow)), AppendValue(y[:0], b, int(bRow)); !bytes.Equal(x, y) {
			continue
		}
		aRows[kept], bRows[kept] = aRow, bRow
		kept++
	}
	return aRows[:kept], bRows[:kept]
}
