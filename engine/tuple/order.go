package tuple

import (
	"math/bits"

	"github.com/streamsql/streamsql/engine/column"
)

// Heads returns, in the memory of dst, the first bytes of the first sort key of each of n rows, without encoding them all. A row
// with a smaller head sorts first; equal heads decide nothing. No head is above the Head of its row's whole sort key.
func Heads(dst []uint64, columns []*column.Vector, key SortKey, n int) []uint64 {
	dst = column.Resized(dst, n)
	v, flip := columns[key.Column], key.flip()
	switch v.Type.Kind.Layout() {
	case column.Ints:
		for row, x := range v.Ints[:n] {
			dst[row] = intHead(x ^ flip)
		}
	case column.Floats:
		for row, x := range v.Floats[:n] {
			dst[row] = (tagValue<<56 | FloatBits(x)>>8) ^ uint64(flip)
		}
	case column.Decimals:
		for row, x := range v.Decimals[:n] {
			if low, small := x.Int64(); small {
				dst[row] = intHead(flip) | intHead(low^flip)>>8
			} else {
				var room [2 * slack]byte
				dst[row] = Head(AppendInt(AppendInt(room[:0], (x.Hi+int64(x.Lo>>63))^flip), low^flip))
			}
		}
	default:
		var value []byte
		for row := range dst {
			if v.Type.Kind.Layout() == column.Strings && !v.IsNull(row) {
				value = appendString(value[:0], v.Strings[row][:min(len(v.Strings[row]), headBytes)])
			} else {
				value = AppendValue(value[:0], v, row)
			}
			value = reorder(value, 0, key)
			dst[row] = Head(value)
		}
	}
	for row, null := range v.Nulls[:min(n, len(v.Nulls))] {
		if null {
			dst[row] = uint64(key.nullTag()) << 56
		}
	}
	return dst
}

func intHead(n int64) uint64 { return bits.ReverseBytes64(shortInt(n).Lo) }
