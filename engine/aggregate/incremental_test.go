package aggregate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/text"
)

// sample is a row: a time in seconds, and a number.
type sample struct{ at, n int64 }

// offset makes the numbers of a regression large and close together.
const offset = 1e15

func chunkOf(samples []sample, weights []int64) *column.Chunk {
	c := column.NewChunk([]column.Type{column.TimestampOf(0), column.BigInt.Type(), column.Double.Type(), column.Double.Type(), column.String.Type()})
	c.Reset(len(samples))
	for row, s := range samples {
		c.Columns[0].Ints[row], c.Columns[1].Ints[row] = s.at*text.Second, s.n
		c.Columns[2].Floats[row], c.Columns[3].Floats[row] = offset+float64(s.at), offset+float64(s.n)
		c.Columns[4].Strings[row] = fmt.Sprintf("%03d", s.n)
	}
	c.Weights = weights
	return c
}

func sortedNumbers(samples []sample) (numbers []int64) {
	for _, s := range samples {
		numbers = append(numbers, s.n)
	}
	slices.Sort(numbers)
	return numbers
}

// byFrequency returns the distinct numbers, the most frequent first, and among equals the least or the greatest.
func byFrequency(samples []sample, direction int) []int64 {
	counts := map[int64]int{}
	for _, s := range samples {
		counts[s.n]++
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b int64) int { return cmp.Or(counts[b]-counts[a], direction*cmp.Compare(a, b)) })
}

func increaseOf(samples []sample) any {
	samples = slices.Compact(slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.n, b.n)) }))
	if len(samples) < 2 {
		return "NULL"
	}
	var increase int64
	for i, s := range samples[1:] {
		if increase += s.n; s.n >= samples[i].n {
			increase -= samples[i].n
		}
	}
	return increase
}

func covarianceOf(samples []sample) any {
	var x, y, xy int64
	for _, s := range samples {
		x, y, xy = x+s.at, y+s.n, xy+s.at*s.n
	}
	n := int64(len(samples))
	covariance, _ := big.NewRat(n*xy-x*y, n*n).Float64()
	return string(text.AppendFloat(nil, covariance, column.Double))
}

func deviationOf(samples []sample) any {
	numbers := sortedNumbers(samples)
	twiceMedian := func() int64 { return numbers[len(numbers)/2] + numbers[(len(numbers)-1)/2] }
	centre := twiceMedian()
	for i, n := range numbers {
		numbers[i] = max(2*n-centre, centre-2*n)
	}
	slices.Sort(numbers)
	return string(text.AppendFloat(nil, float64(twiceMedian())/4, column.Double))
}

// Rows come and go in any order, through any partial or none, and groups merge, as sessions do.
func TestResultsEqualRecomputation(t *testing.T) {
	var args []*expr.Expr
	for i, t := range chunkOf(nil, nil).Types() {
		args = append(args, expr.NewColumn(i, "", t))
	}
	at, n, x, y, word := args[0], args[1], args[2], args[3], args[4]
	forty, tenth := expr.Const(column.Int.Type(), int64(40)), expr.Const(column.Double.Type(), 0.1)
	firstForty := func(numbers []int64) any { return listText(numbers[:min(len(numbers), 40)]) }
	for _, c := range []struct {
		name       string
		args       []*expr.Expr
		descending bool
		want       func([]sample) any
	}{
		{"mode", []*expr.Expr{n}, false, func(s []sample) any { return byFrequency(s, 1)[0] }},
		{"mode", []*expr.Expr{n}, true, func(s []sample) any { return byFrequency(s, -1)[0] }},
		{"approx_top_k", []*expr.Expr{n, forty}, false, func(s []sample) any { return firstForty(byFrequency(s, 1)) }},
		{"min", []*expr.Expr{n, forty}, false, func(s []sample) any { return firstForty(sortedNumbers(s)) }},
		{"percentile_disc", []*expr.Expr{n, tenth}, true, func(s []sample) any { return sortedNumbers(s)[len(s)-(len(s)+9)/10] }},
		{"percentile_disc", []*expr.Expr{word, tenth}, false, func(s []sample) any { return fmt.Sprintf("%03d", sortedNumbers(s)[(len(s)-1)/10]) }},
		{"mad", []*expr.Expr{y}, false, deviationOf},
		{"counter_increase", []*expr.Expr{at, n}, false, increaseOf},
		{"covar_pop", []*expr.Expr{y, x}, false, covarianceOf},
	} {
		f, _ := Lookup(c.name)
		bound, err := f.BindSorted(function.Env{}, c.args, c.descending)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(8) {
			t.Run(fmt.Sprint(bound.Name, " seed ", seed), func(t *testing.T) {
				compareWithRecomputation(t, rand.New(rand.NewPCG(seed, 0)), bound, seed%2 == 1, c.want)
			})
		}
	}
}

func compareWithRecomputation(t *testing.T, random *rand.Rand, bound *Bound, updating bool, want func([]sample) any) {
	calls := []Call{{Function: bound, Filter: NoFilter}}
	for _, arg := range bound.Args {
		calls[0].Args = append(calls[0].Args, arg.Index)
	}
	all, present, spread := NewGroups(calls, Mode{Updating: updating}), [2][]sample{}, 2+random.Int64N(300)
	all.Grow(2)
	for range 25 {
		group := []int32{random.Int32N(2)}
		rows, changes, weights := &present[group[0]], []sample{}, []int64{}
		for range random.IntN(1 << random.IntN(9)) {
			s := sample{random.Int64N(spread), random.Int64N(spread)}
			*rows, changes, weights = append(*rows, s), append(changes, s), append(weights, 1)
		}
		for removed := random.IntN(len(*rows) + 1); updating && removed > 0; removed-- {
			i := random.IntN(len(*rows))
			changes, weights = append(changes, (*rows)[i]), append(weights, -1)
			*rows = slices.Delete(*rows, i, i+1)
		}
		chunk, order := chunkOf(changes, weights), slices.Clone(column.AllRows(len(changes)))
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for part := range slices.Chunk(order, 1+random.IntN(100)) {
			if slices.Sort(part); random.IntN(2) == 0 {
				all.Add(chunk, part, slices.Repeat(group, chunk.Len))
				continue
			}
			partial := NewGroups(calls, Mode{Updating: updating, Partial: true})
			partial.Grow(1)
			partial.Add(chunk, part, make([]int32, chunk.Len))
			partial.Seal()
			all.Merge(group, partial, []int32{0})
		}
		if other := 1 - group[0]; random.IntN(5) == 0 {
			all.Merge(group, all, []int32{other})
			all.Clear([]int32{other})
			*rows, present[other] = append(*rows, present[other]...), nil
		}
		out, wanted := column.NewVector(bound.Type, 0), "NULL"
		if len(*rows) > 0 {
			wanted = fmt.Sprint(want(*rows))
		}
		got, err := "NULL", all.Result(group, []*column.Vector{out})
		if !out.IsNull(0) {
			got = string(text.Append(nil, out, 0, nil))
		}
		if err != nil || got != wanted {
			t.Fatalf("got %s, %v; want %s, of %v", got, err, wanted, *rows)
		}
	}
}

func TestDiscretePercentileOfTheExtremeIntegers(t *testing.T) {
	f, _ := Lookup("percentile_disc")
	for fraction, want := range map[float64]int64{0: math.MinInt64, 0.5: 0, 1: math.MaxInt64} {
		bound, _ := f.Bind(function.Env{}, []*expr.Expr{expr.NewColumn(1, "", column.BigInt.Type()), expr.Const(column.Double.Type(), fraction)})
		g, out := NewGroups([]Call{{Function: bound, Args: []int{1}, Filter: NoFilter}}, Mode{}), column.NewVector(bound.Type, 0)
		g.Grow(1)
		for _, n := range []int64{math.MaxInt64, math.MinInt64, 0} {
			g.Add(chunkOf([]sample{{n: n}}, nil), []int32{0}, []int32{0})
		}
		if err := g.Result([]int32{0}, []*column.Vector{out}); err != nil || out.Ints[0] != want {
			t.Errorf("at %v: got %v, %v; want %d", fraction, out.Ints, err, want)
		}
	}
}
