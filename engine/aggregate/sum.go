package aggregate

import (
	"fmt"
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
)

func sumFunctions() []*Function {
	return []*Function{{
		Name: "sum", Signature: "SUM(number, interval or condition)",
		Doc:     "Adds values up: integers as BIGINT, decimals with 38 digits, and floating-point numbers exactly, rounding once. TRUE is 1.",
		Example: "sum(n)", Want: "12", arity: 1,
		bind: func(env function.Env, args []*expr.Expr) (*Bound, error) { return summing(env, args, false) },
	}, {
		Name: "avg", Aliases: []string{"mean"}, Signature: "AVG(number, interval, condition or timestamp)",
		Doc: "Returns the mean: of integers as DOUBLE, unless integer-division is set, and of decimals to at least 6 places. " +
			"Of a condition, it is the share of rows in which that is TRUE.",
		Example: "avg(n)", Want: "3.0", arity: 1,
		bind: func(env function.Env, args []*expr.Expr) (*Bound, error) { return summing(env, args, true) },
	}, {
		Name: "geomean", Aliases: []string{"geometric_mean"}, Signature: "GEOMEAN(number)", Doc: "Returns the geometric mean.",
		Example: "round(geomean(n), 3)", Want: "2.3", arity: 1,
		bind: func(env function.Env, args []*expr.Expr) (*Bound, error) {
			if !args[0].Type.Kind.IsNumeric() {
				return nil, nil
			}
			logarithm, err := env.Call("ln", args[0])
			return &Bound{Args: []*expr.Expr{logarithm}, Type: column.Double.Type(), new: func(Mode) Accumulator {
				return &floatSum{mean: true, then: math.Exp}
			}}, err
		},
	}}
}

func summing(env function.Env, args []*expr.Expr, mean bool) (*Bound, error) {
	arg := args[0]
	if arg.Type.Kind == column.Null {
		arg = expr.Null(column.Int.Type())
	}
	if arg.Type.IsLoose() && !mean {
		return bindVariantSum(env, args), nil
	}
	result := arg.Type
	switch kind := arg.Type.Kind; {
	case kind == column.Boolean:
		env.IntegerDivision = false
		number, err := env.Cast(arg, column.Int.Type())
		if err != nil {
			return nil, err
		}
		return summing(env, []*expr.Expr{number}, mean)
	case kind.IsTimestamp() && mean:
		result.Precision = column.MaxFractionDigits
	case kind.Layout() == column.Floats:
		return &Bound{Args: args, Type: result, new: func(Mode) Accumulator { return &floatSum{mean: mean} }}, nil
	case kind == column.Decimal && mean:
		result = column.DecimalOf(column.MaxDecimalDigits, max(6, result.Scale))
	case kind == column.Decimal:
		result.Precision = column.MaxDecimalDigits
	case kind.IsInteger() && !mean:
		result = column.BigInt.Type()
	case kind.IsInteger() && !env.IntegerDivision:
		result = column.Double.Type()
	case !kind.IsInteger() && kind != column.Interval && kind != column.MonthInterval:
		return nil, nil
	}
	scale := arg.Type.Scale
	return &Bound{Args: []*expr.Expr{arg}, Type: result, new: func(Mode) Accumulator { return &integerSum{mean: mean, scale: scale} }}, nil
}

// integerSum adds integers or decimals in more than 128 bits, so that only a final result can overflow.
type integerSum struct {
	perGroup[sum64]
	// excess holds the part of a sum that does not fit in 64 bits. It grows only up to the last group that needs it.
	excess []sum128
	mean   bool
	scale  int
}

type sum64 struct{ total, rows int64 }

// sum128 is total + wraps*2^128.
type sum128 struct {
	total column.Int128
	wraps int64
}

func (w *sum128) add(x column.Int128) {
	var fits bool
	if w.total, fits = w.total.Add(x); !fits {
		w.wraps += x.Hi>>63 | 1
	}
}

func (w *sum128) addTimes(x column.Int128, weight int64) {
	if product, fits := x.Mul(column.Int128Of(weight)); fits {
		w.add(product)
		return
	}
	if weight < 0 {
		x, weight = x.Neg(), -weight
	}
	for range weight {
		w.add(x)
	}
}

func (a *integerSum) excessOf(group int32) *sum128 {
	a.excess = state.Grown(a.excess, int(group)+1)
	return &a.excess[group]
}

// add leaves the total alone, and reports false, if x would overflow it.
func (n *sum64) add(x int64) bool {
	total := n.total + x
	if (total^x)&(total^n.total) < 0 {
		return false
	}
	n.total = total
	return true
}

func (a *integerSum) addTimes(group int32, x column.Int128, weight int64) {
	n := &a.of[group]
	n.rows += weight
	if small, fits := x.Int64(); !fits || !productFits(small, weight) || !n.add(small*weight) {
		a.excessOf(group).addTimes(x, weight)
	}
}

// productFits reports whether x*y surely fits in an int64. It may be false for a product that just fits.
func productFits(x, y int64) bool { return y == 1 || math.Abs(float64(x)*float64(y)) < 1<<62 }

// total returns the whole of a group's sum.
func (a *integerSum) total(group int32) (w sum128) {
	if int(group) < len(a.excess) {
		w = a.excess[group]
	}
	w.add(column.Int128Of(a.of[group].total))
	return w
}

func (a *integerSum) Add(in Input) {
	v := in.Args[0]
	a.prefetchFor(in)
	switch {
	case v.Type.Kind == column.Decimal && len(in.Weights) == 0:
		for _, row := range in.Rows {
			n := &a.of[in.Groups[row]]
			x, small := v.Decimals[row].Int64()
			if n.rows++; !small || !n.add(x) {
				a.excessOf(in.Groups[row]).add(v.Decimals[row])
			}
		}
	case v.Type.Kind == column.Decimal:
		for _, row := range in.Rows {
			a.addTimes(in.Groups[row], v.Decimals[row], in.weight(row))
		}
	case len(in.Weights) > 0:
		for _, row := range in.Rows {
			a.addTimes(in.Groups[row], column.Int128Of(v.Ints[row]), in.Weights[row])
		}
	default:
		for _, row := range in.Rows {
			n := &a.of[in.Groups[row]]
			if n.rows++; !n.add(v.Ints[row]) {
				a.excessOf(in.Groups[row]).add(column.Int128Of(v.Ints[row]))
			}
		}
	}
}

func (a *integerSum) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*integerSum)
	a.prefetch(into)
	theirs.prefetch(from)
	for i, group := range into {
		n, part := &a.of[group], theirs.of[from[i]]
		if n.rows += part.rows; int(from[i]) < len(theirs.excess) || !n.add(part.total) {
			whole, w := theirs.total(from[i]), a.excessOf(group)
			w.add(whole.total)
			w.wraps += whole.wraps
		}
	}
}

func (a *integerSum) Clear(groups []int32) {
	a.perGroup.Clear(groups)
	for _, group := range groups {
		if int(group) < len(a.excess) {
			a.excess[group] = sum128{}
		}
	}
}

func (a *integerSum) Reset() {
	a.perGroup.Reset()
	a.excess = a.excess[:0]
}

func (a *integerSum) Declare(groups *state.Set) { groups.With("sum", a) }

func (a *integerSum) Bytes() int64 { return state.SliceBytes(a.of) + state.SliceBytes(a.excess) }

func (a *integerSum) Code(c *state.Codec, group int32) {
	w, rows := a.total(group), a.of[group].rows
	low := int64(w.total.Lo)
	c.Int("rows", &rows)
	c.Int("low", &low)
	c.Int("high", &w.total.Hi)
	c.Int("wraps", &w.wraps)
	if c.Saving() {
		return
	}
	w.total.Lo = uint64(low)
	a.Clear([]int32{group})
	if total, fits := w.total.Int64(); fits && w.wraps == 0 {
		a.of[group] = sum64{total, rows}
	} else {
		a.of[group].rows, *a.excessOf(group) = rows, w
	}
}

func (a *integerSum) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		if w, rows := a.total(group), a.of[group].rows; rows == 0 {
			out.SetNull(i)
		} else if w.wraps != 0 || !a.finish(w.total, rows, out, i) {
			return fmt.Errorf("a sum does not fit in %s; cast the values to DOUBLE, or integers to DECIMAL(38, 0)", out.Type)
		}
	}
	return nil
}

func (a *integerSum) finish(total column.Int128, rows int64, out *column.Vector, row int) (fits bool) {
	switch out.Type.Kind.Layout() {
	case column.Floats:
		out.Floats[row] = function.DecimalToFloat(total, 0) / float64(rows)
		return true
	case column.Decimals:
		fits = true
		if a.mean {
			total, fits = function.DivideDecimal(total, column.Int128Of(rows), out.Type.Scale-a.scale)
		}
		out.Decimals[row] = total
		return fits && total.Fits(out.Type.Precision)
	}
	if a.mean {
		quotient := total.Big()
		total, _ = column.Int128OfBig(quotient.Quo(quotient, column.Int128Of(rows).Big()))
	}
	out.Ints[row], fits = total.Int64()
	return fits
}
