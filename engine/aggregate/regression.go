package aggregate

import (
	"math"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
)

// regressionFunctions take the rows in which neither y nor x is NULL.
func regressionFunctions() []*Function {
	of := func(name, doc, want string, statistic func(moments) (float64, bool)) *Function {
		return &Function{
			Name: name, Signature: strings.ToUpper(name) + "(y, x)", Doc: doc, Example: name + "(2 * n + 1, n)", Want: want, arity: 2,
			bind: overDoubles(func(Mode) Accumulator { return newRegression(statistic) }),
		}
	}
	return []*Function{
		of("corr", "Returns Pearson's correlation coefficient: NaN if either number is constant.", "1.0",
			func(m moments) (float64, bool) { return m.correlation(), true }),
		of("covar_pop", "Returns the covariance of a population.", "11.0",
			func(m moments) (float64, bool) { return m.xy / (m.n * m.n), true }),
		of("covar_samp", "Returns the covariance of a sample: NULL for one row.", "14.666666666666666",
			func(m moments) (float64, bool) { return m.xy / (m.n * (m.n - 1)), m.n > 1 }),
		of("regr_slope", "Returns the slope of the linear regression of y on x, by least squares: NaN if x is constant.", "2.0",
			func(m moments) (float64, bool) { return m.xy / m.xx, true }),
		of("regr_intercept", "Returns the intercept of the linear regression of y on x: NULL if x is constant.", "1.0",
			func(m moments) (float64, bool) { return math.FMA(-m.xy/m.xx, m.x, m.y) / m.n, m.xx != 0 }),
		of("regr_r2", "Returns R squared, the share of y's variance that the linear regression explains: NULL if x is constant.", "1.0", moments.explained),
		of("regr_avgx", "Returns the mean of x.", "3.0", func(m moments) (float64, bool) { return m.x / m.n, true }),
		of("regr_avgy", "Returns the mean of y.", "7.0", func(m moments) (float64, bool) { return m.y / m.n, true }),
		of("regr_sxx", "Returns the sum of the squares of x's deviations from its mean.", "22.0",
			func(m moments) (float64, bool) { return m.xx / m.n, true }),
		of("regr_syy", "Returns the sum of the squares of y's deviations from its mean.", "88.0", func(m moments) (float64, bool) { return m.yy / m.n, true }),
		of("regr_sxy", "Returns the sum of the products of x's and y's deviations from their means.", "44.0",
			func(m moments) (float64, bool) { return m.xy / m.n, true }),
		of("weighted_avg", "Returns the mean of y, weighted by x.", "10.666666666666666",
			func(m moments) (float64, bool) { return m.products / m.x, true }),
		{
			Name: "regr_count", Signature: "REGR_COUNT(y, x)", Doc: "Counts the rows in which neither x nor y is NULL. The other REGR functions use only these rows.",
			Example: "regr_count(NULLIF(n, 2), n)", Want: "2", arity: 2,
			bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) { return counting(args...), nil },
		},
	}
}

// moments describes a group of n rows: x, y and products are sums, and the others are a productSum's spread.
type moments struct{ n, x, y, products, xx, yy, xy float64 }

func (m moments) correlation() float64 {
	scale := math.Sqrt(m.xx * m.yy) // exact if the points are on a line
	if scale < 0x1p-500 || math.IsInf(scale, 0) {
		scale = math.Sqrt(m.xx) * math.Sqrt(m.yy)
	}
	return max(-1, min(m.xy/scale, 1))
}

func (m moments) explained() (float64, bool) {
	if m.yy == 0 {
		return 1, m.xx != 0
	}
	r := m.correlation()
	return r * r, m.xx != 0
}

// regression keeps exact sums of two numbers, of their squares and of their product.
type regression struct {
	accumulators // all the sums
	x, y         floatSum
	xx, yy, xy   productSum
	// statistic returns the result, and false for NULL.
	statistic func(moments) (float64, bool)
}

func newRegression(statistic func(moments) (float64, bool)) *regression {
	a := &regression{statistic: statistic}
	a.accumulators = accumulators{&a.x, &a.y, &a.xx.products, &a.xx.errors, &a.yy.products, &a.yy.errors, &a.xy.products, &a.xy.errors}
	return a
}

func (a *regression) Add(in Input) {
	ys, xs := in.Args[0].Floats, in.Args[1].Floats
	a.xx.add(in, xs, xs)
	a.yy.add(in, ys, ys)
	a.xy.add(in, xs, ys)
	a.y.Add(in)
	in.Args = in.Args[1:]
	a.x.Add(in)
}

func (a *regression) Merge(into []int32, other Accumulator, from []int32) {
	a.merge(into, other.(*regression).accumulators, from)
}

func (a *regression) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		defined := a.x.of[group].rows > 0
		if defined {
			out.Floats[i], defined = a.statistic(moments{
				n: float64(a.x.of[group].rows), x: a.x.total(group), y: a.y.total(group), products: a.xy.products.total(group),
				xx: max(a.xx.spread(group, &a.x, &a.x), 0), yy: max(a.yy.spread(group, &a.y, &a.y), 0), xy: a.xy.spread(group, &a.x, &a.y),
			})
		}
		if !defined {
			out.SetNull(i)
		}
	}
	return nil
}

func (a *regression) Declare(groups *state.Set) {
	groups.With("x", &a.x).With("y", &a.y).With("xx", &a.xx.products).With("xx_errors", &a.xx.errors).
		With("yy", &a.yy.products).With("yy_errors", &a.yy.errors).With("xy", &a.xy.products).With("xy_errors", &a.xy.errors)
}
