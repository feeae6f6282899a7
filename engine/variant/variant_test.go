package variant

import (
	"cmp"
	"math"
	"math/big"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
)

func TestBytesCompareAsValuesDo(t *testing.T) {
	wide := func(n int64, power int) []byte {
		x, _ := column.Int128Of(n).Mul(column.Pow10(power))
		return AppendWide(nil, x)
	}
	spelled := func(key []byte, s string) []byte { return AppendSpelling(key, 0, s) }
	ascending := [][]byte{
		AppendBool(nil, false), AppendBool(nil, true),
		AppendFloat(nil, math.Inf(-1)), AppendFloat(nil, -1e40), wide(-1, 30), wide(-1, 19), AppendInt(nil, math.MinInt64), AppendInt(nil, math.MinInt64+1),
		AppendFloat(nil, leastSmall-0.5), AppendInt(nil, leastSmall), AppendInt(nil, -257), AppendInt(nil, -256), AppendInt(nil, -1),
		spelled(AppendInt(nil, -1), "-1.0"), AppendFloat(nil, -0.5), AppendInt(nil, 0), AppendFloat(nil, 1e-300),
		AppendInt(nil, 9), spelled(AppendInt(nil, 9), "9.0"), AppendFloat(nil, 9.5), spelled(AppendFloat(nil, 9.5), "9.50"),
		AppendInt(nil, 10), AppendInt(nil, mostSmall), AppendFloat(nil, mostSmall+0.5), AppendInt(nil, mostSmall+1),
		AppendInt(nil, 1<<53+1), AppendInt(nil, math.MaxInt64), wide(1, 19), wide(1, 30),
		AppendFloat(nil, math.Inf(1)), AppendFloat(nil, math.NaN()), spelled(AppendInstant(nil, -1), "1969"), spelled(AppendInstant(nil, 0), "1970"),
		AppendText(nil, ""), AppendText(nil, "a"), AppendDocument(nil, "[]"),
	}
	for i := 1; i < len(ascending); i++ {
		if string(ascending[i-1]) >= string(ascending[i]) {
			t.Errorf("value %d, %x, is not less than the next, %x", i-1, ascending[i-1], ascending[i])
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, n := range []int64{0, -1, 20, 255, -256, 1 << 53, math.MinInt64, math.MaxInt64} {
		f.Add(n, float64(n))
		f.Add(n, float64(n)+0.5)
	}
	f.Fuzz(func(t *testing.T, n int64, x float64) {
		whole, other := Value(AppendInt(nil, n)), Value(AppendFloat(nil, x))
		if whole.Class() != Integer || whole.Int() != n || cmp.Compare(other.Float(), x) != 0 {
			t.Errorf("%d and %v were read back as %d and %v", n, x, whole.Int(), other.Float())
		}
		if !math.IsNaN(x) && cmp.Compare(whole, other) != new(big.Float).SetInt64(n).Cmp(big.NewFloat(x)) {
			t.Errorf("%d and %v compare as %d", n, x, cmp.Compare(whole, other))
		}
	})
}
