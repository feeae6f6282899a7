package column

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMemoGivesEachCombinationItsOwnNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, start := range []int64{0, -1000, math.MinInt64, math.MaxInt64 - 5000} {
		var memo Memo
		numbers, coded, least := map[[2]int64]int32{}, 0, start
		for range 300 {
			columns := []*Vector{NewVector(BigInt.Type(), 500), NewVector(BigInt.Type(), 500)}
			least += random.Int64N(40) // so that it drifts, and at last wraps around
			for row := range 500 {
				columns[0].Ints[row], columns[1].Ints[row] = least+random.Int64N(100), random.Int64N(3)
			}
			if random.IntN(100) == 0 {
				columns[1].Ints[7] = random.Int64()
			}
			keyOf := func(row int32) [2]int64 { return [2]int64{columns[0].Ints[row], columns[1].Ints[row]} }
			unknown, ok := memo.Load(columns, AllRows(500))
			if !ok {
				continue
			}
			for _, row := range unknown {
				if _, has := numbers[keyOf(row)]; !has {
					numbers[keyOf(row)] = int32(len(numbers))
				}
				memo.Learn(row, numbers[keyOf(row)])
			}
			for _, row := range AllRows(500) {
				if want, has := numbers[keyOf(row)]; !has || memo.Recall(row) != want {
					t.Fatalf("%v has the number %d, want %d", keyOf(row), memo.Recall(row), want)
				}
			}
			coded++
		}
		if coded < 150 {
			t.Errorf("from %d on, only %d chunks had codes", start, coded)
		}
	}
}
