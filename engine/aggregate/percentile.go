package aggregate

import (
	"fmt"
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
)

func percentileFunctions() []*Function {
	const fraction = "constant from 0 to 1, or an array of them"
	return []*Function{{
		Name: "median", Signature: "MEDIAN(value)",
		Doc:     "Returns the middle value. With an even count, it returns the mean of the middle two, or the first of them for text. It keeps every distinct value.",
		Example: "median(n)", Want: "2.0", arity: 1,
		bind: func(env function.Env, args []*expr.Expr) (*Bound, error) {
			half := quantiles{fractions: []float64{0.5}}
			values := args[0]
			if t := function.Orderable(values).Type; t.Kind == column.Variant && t.Usual().Kind != column.Boolean && t.Usual().Kind != column.Date {
				values = env.For(values, column.Double.Type())
			}
			if bound, err := half.continuous(env, values); bound != nil || err != nil {
				return bound, err
			}
			return half.discrete(env, values)
		},
	}, {
		Name: "percentile", Aliases: []string{"percentile_cont", "quantile_cont"}, Signature: "PERCENTILE(number, time or interval, " + fraction + ")",
		Doc:     "Returns a percentile, or an array of them, interpolating between neighbours. It keeps every distinct value.",
		Example: "percentile(n, [0.5, 0.75])", Want: "[2.0, 3.25]", bindSorted: bindQuantiles(quantiles.continuous),
	}, {
		Name: "percentile_disc", Aliases: []string{"quantile_disc", "quantile"}, Signature: "PERCENTILE_DISC(value, " + fraction + ")",
		Doc:     "Returns the first of the sorted values at which a percentile is reached. It keeps every distinct value.",
		Example: "percentile_disc(0.25) WITHIN GROUP (ORDER BY n DESC)", Want: "7", bindSorted: bindQuantiles(quantiles.discrete),
	}, {
		Name: "approx_percentile", Aliases: []string{"approx_quantile"}, Signature: "APPROX_PERCENTILE(number, " + fraction + ")",
		Doc:     "Returns a value within 1% of the one at a percentile, from a DDSketch. On updating input it is PERCENTILE.",
		Example: "round(approx_percentile(n, 0.5))", Want: "2.0", bindSorted: bindQuantiles(quantiles.approximate),
	}}
}

// quantiles says which places among a group's sorted values a call asks for. One state serves them all.
type quantiles struct {
	fractions []float64
	// listed is set if the result is an array.
	listed bool
	// descending is set if places are counted from the greatest value.
	descending bool
}

func bindQuantiles(bind func(quantiles, function.Env, *expr.Expr) (*Bound, error)) sortedBinder {
	return func(env function.Env, args []*expr.Expr, descending bool) (*Bound, error) {
		if len(args) != 2 {
			return nil, nil
		}
		fractions, ok := constants[float64](env, args[1], column.Double)
		for _, fraction := range fractions {
			ok = ok && 0 <= fraction && fraction <= 1
		}
		if !ok {
			return nil, nil
		}
		return bind(quantiles{fractions, args[1].Type.Kind == column.Array, descending}, env, args[0])
	}
}

// bound returns the call over values, which have been converted to the type of each quantile.
func (q quantiles) bound(values *expr.Expr, newAccumulator func(Mode) Accumulator) *Bound {
	b := &Bound{Name: fmt.Sprint(" ", q.fractions[0]), Args: []*expr.Expr{values}, Type: values.Type, new: newAccumulator}
	if q.listed {
		b.Name, b.Type = " "+listText(q.fractions), column.ArrayOf(b.Type)
	}
	if q.descending {
		b.Name += Descending
	}
	return b
}

func (q quantiles) continuous(env function.Env, values *expr.Expr) (*Bound, error) {
	t, ok := interpolatedType(values.Type)
	if !ok {
		return nil, nil
	}
	values, err := env.Cast(values, t)
	if err != nil {
		return nil, err
	}
	return q.bound(values, q.interpolating), nil
}

// interpolatedType returns the type that holds what lies between two values, if anything does.
func interpolatedType(t column.Type) (column.Type, bool) {
	switch kind := t.Kind; {
	case kind.IsNumeric() || kind == column.Null:
		return column.Double.Type(), true
	case t.Usual().Kind == column.Date:
		return column.TimestampOf(column.MaxFractionDigits), true
	case kind.IsTimestamp() || kind == column.Time:
		return column.Type{Kind: kind, Precision: column.MaxFractionDigits}, true
	}
	return t, t.Kind == column.Interval
}

func (q quantiles) interpolating(mode Mode) Accumulator {
	a := q.exact(mode)
	a.interpolates = true
	return a
}

func (q quantiles) exact(mode Mode) *exactPercentile {
	return &exactPercentile{quantiles: q, partial: mode.Partial, selects: mode.ReadOnce && !mode.Updating}
}

func (q quantiles) discrete(_ function.Env, values *expr.Expr) (*Bound, error) {
	values = function.Orderable(values)
	if layout := values.Type.Kind.Layout(); layout == column.Ints || layout == column.Floats {
		return q.bound(values, func(mode Mode) Accumulator { return q.exact(mode) }), nil
	}
	return q.bound(values, inOrder(func(a *sortedValues, group int32, out *column.Vector, row int) error {
		q.each(out, row, func(fraction float64, out *column.Vector, row int) {
			total := a.Total(group)
			tuple.ReadValue(a.Value(a.At(group, q.ascending(reachedAt(fraction, total), total))), out, row)
		})
		return nil
	})), nil
}

func (q quantiles) approximate(env function.Env, values *expr.Expr) (*Bound, error) {
	doubles, err := asDoubles(env, values)
	if doubles == nil {
		return nil, err
	}
	return q.bound(doubles[0], func(mode Mode) Accumulator {
		if mode.Updating {
			return q.interpolating(mode)
		}
		return &approxPercentile{quantiles: q}
	}), nil
}

// each calls set for each fraction, with where in a row of out its value goes.
func (q quantiles) each(out *column.Vector, row int, set func(fraction float64, out *column.Vector, row int)) {
	if !q.listed {
		set(q.fractions[0], out, row)
		return
	}
	defer closeList(out, row, out.Children[0].Len)
	for _, fraction := range q.fractions {
		set(fraction, out.Children[0], out.Children[0].Extend())
	}
}

// ascending turns a place among total values, from zero, into the same place counted from the least.
func (q quantiles) ascending(place, total int64) int64 {
	if q.descending {
		return total - 1 - place
	}
	return place
}

// reachedAt returns the first place, from zero, up to which lies a fraction of total values.
func reachedAt(fraction float64, total int64) int64 {
	n := float64(total)
	count := math.Ceil(fraction * n)
	if (count-1)/n >= fraction { // 0.07 * 100 is just over 7
		count--
	}
	return max(int64(count)-1, 0)
}
