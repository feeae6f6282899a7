package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLoopsGiveWhatPlainOnesDo(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 2)), []int64{math.MinInt64, -1, 0, 1, 1 << 32, math.MaxInt64}
	for n := range 200 {
		a, b := make([]int64, n), make([]int64, n)
		for i := range a {
			a[i], b[i] = values[random.IntN(len(values))], values[random.IntN(len(values))]
		}
		for _, negated := range []bool{false, true} {
			equal, less := make([]bool, n), make([]bool, n)
			Equal(equal, a, b, negated)
			Less(less, a, b, negated)
			var want []int32
			for i := range a {
				if equal[i] != (a[i] == b[i] != negated) || less[i] != (a[i] < b[i] != negated) {
					t.Fatalf("of %d and %d, negated %v: equal is %v and less %v", a[i], b[i], negated, equal[i], less[i])
				}
				if less[i] == negated {
					want = append(want, int32(i))
				}
			}
			if got := make([]int32, n); !slices.Equal(got[:Where(got, less, negated)], want) {
				t.Fatalf("%v is at %v, want %v", negated, got, want)
			}
		}
	}
}
