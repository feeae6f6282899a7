package aggregate

import (
	"math"
	"math/big"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
)

func varianceFunctions() []*Function {
	const population, sample = 0, 1
	identity := func(x float64) float64 { return x }
	return []*Function{{
		Name: "var_pop", Signature: "VAR_POP(number)", Doc: "Returns the variance of a population.",
		Example: "var_pop(n)", Want: "5.5", bind: bindVariance(population, identity),
	}, {
		Name: "var_samp", Aliases: []string{"variance"}, Signature: "VAR_SAMP(number)", Doc: "Returns the variance of a sample: NULL for one row.",
		Example: "var_samp(n)", Want: "7.333333333333333", bind: bindVariance(sample, identity),
	}, {
		Name: "stddev_pop", Signature: "STDDEV_POP(number)", Doc: "Returns the standard deviation of a population.",
		Example: "stddev_pop(n)", Want: "2.345207879911715", bind: bindVariance(population, math.Sqrt),
	}, {
		Name: "stddev_samp", Aliases: []string{"stddev"}, Signature: "STDDEV_SAMP(number)", Doc: "Returns the standard deviation of a sample: NULL for one row.",
		Example: "stddev_samp(n)", Want: "2.70801280154532", bind: bindVariance(sample, math.Sqrt),
	}}
}

func bindVariance(correction int64, then func(float64) float64) binder {
	return func(env function.Env, args []*expr.Expr) (*Bound, error) {
		if len(args) != 1 {
			return nil, nil
		}
		return overDoubles(env, args[0], "", func(Mode) Accumulator { return &variance{correction: correction, then: then} })
	}
}

// variance keeps the sums of x and x² exactly, so their difference loses nothing to cancellation.
type variance struct {
	values, squares floatSum
	correction      int64
	then            func(float64) float64
}

func (a *variance) Add(in Input) {
	a.values.Add(in)
	for _, row := range in.Rows {
		x := in.Args[0].Floats[row]
		square := float64(x * x)
		a.squares.addTimes(in.Groups[row], square, in.weight(row))
		a.squares.addTimes(in.Groups[row], math.FMA(x, x, -square), in.weight(row))
	}
}

func (a *variance) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		switch rows := a.values.of[group].rows; {
		case rows <= a.correction:
			out.SetNull(i)
		case math.IsNaN(a.squares.total(group)):
			out.Floats[i] = math.NaN()
		default:
			sum, spread := a.values.exact(group), a.squares.exact(group)
			spread.Mul(spread, new(big.Float).SetInt64(rows)).Sub(spread, sum.Mul(sum, sum))
			numerator, _ := spread.Float64()
			out.Floats[i] = a.then(max(numerator, 0) / (float64(rows) * float64(rows-a.correction)))
		}
	}
	return nil
}

func (a *variance) Merge(into []int32, other Accumulator, from []int32) {
	a.values.Merge(into, &other.(*variance).values, from)
	a.squares.Merge(into, &other.(*variance).squares, from)
}

func (a *variance) Grow(n int) {
	a.values.Grow(n)
	a.squares.Grow(n)
}

func (a *variance) Clear(groups []int32) {
	a.values.Clear(groups)
	a.squares.Clear(groups)
}

func (a *variance) Reset() {
	a.values.Reset()
	a.squares.Reset()
}

func (a *variance) Bytes() int64 { return a.values.Bytes() + a.squares.Bytes() }
