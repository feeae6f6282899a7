package aggregate

import (
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

func varianceFunctions() []*Function {
	const population, sample = 0, 1
	identity := func(x float64) float64 { return x }
	return []*Function{{
		Name: "var_pop", Signature: "VAR_POP(number)", Doc: "Returns the variance of a population.",
		Example: "var_pop(n)", Want: "5.5", arity: 1, bind: bindVariance(population, identity),
	}, {
		Name: "var_samp", Aliases: []string{"variance"}, Signature: "VAR_SAMP(number)",
		Doc:     "Returns the variance of a sample: NULL for one row.",
		Example: "var_samp(n)", Want: "7.333333333333333", arity: 1, bind: bindVariance(sample, identity),
	}, {
		Name: "stddev_pop", Signature: "STDDEV_POP(number)", Doc: "Returns the standard deviation of a population.",
		Example: "stddev_pop(n)", Want: "2.345207879911715", arity: 1, bind: bindVariance(population, math.Sqrt),
	}, {
		Name: "stddev_samp", Aliases: []string{"stddev"}, Signature: "STDDEV_SAMP(number)",
		Doc:     "Returns the standard deviation of a sample: NULL for one row.",
		Example: "stddev_samp(n)", Want: "2.70801280154532", arity: 1, bind: bindVariance(sample, math.Sqrt),
	}}
}

func bindVariance(correction int64, then func(float64) float64) binder {
	return overDoubles(func(Mode) Accumulator {
		a := &variance{correction: correction, then: then}
		a.accumulators = accumulators{&a.values, &a.squares.products, &a.squares.errors}
		return a
	})
}

// variance keeps the sums of x and x² exactly.
type variance struct {
	accumulators // the three sums
	values       floatSum
	squares      productSum
	correction   int64
	then         func(float64) float64
}

func (a *variance) Add(in Input) {
	a.values.Add(in)
	a.squares.add(in, in.Args[0].Floats, in.Args[0].Floats)
}

func (a *variance) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		if rows := a.values.of[group].rows; rows <= a.correction {
			out.SetNull(i)
		} else {
			out.Floats[i] = a.then(max(a.squares.spread(group, &a.values, &a.values), 0) / (float64(rows) * float64(rows-a.correction)))
		}
	}
	return nil
}

func (a *variance) Merge(into []int32, other Accumulator, from []int32) {
	a.merge(into, other.(*variance).accumulators, from)
}

func (a *variance) Declare(groups *state.Set) {
	groups.With("values", &a.values).With("squares", &a.squares.products).With("square_errors", &a.squares.errors)
}
