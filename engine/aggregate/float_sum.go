package aggregate

import (
	"math"
	"math/big"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// floatSum adds floating-point numbers without error. The result is the true sum, rounded
// once: it does not depend on order, and removing a value leaves no trace of it.
type floatSum struct {
	perGroup[twoFloats]
	// overflows holds what two floats cannot, for the rare groups that need it.
	overflows map[int32]*overflow
	mean      bool
	// then, if set, is applied to each result.
	then func(float64) float64
}

type twoFloats struct {
	high, low float64
	rows      int64
}

// twoSum returns a+b rounded, and what the rounding lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	bPart := sum - a
	return sum, (a - (sum - bPart)) + (b - bPart)
}

func (a *floatSum) add(group int32, x float64) {
	s := &a.of[group]
	high, lost := twoSum(s.high, x)
	low, rest := twoSum(s.low, lost)
	switch {
	case rest == 0:
		s.high, s.low = high, low
	case rest != rest: // x is not finite, or the sum overflows
		a.overflowOf(group).add(x, 1)
	default:
		s.high, s.low = twoSum(high, low)
		a.overflowOf(group).add(rest, 1)
	}
}

// addTimes adds x*weight, and leaves the count of rows alone.
func (a *floatSum) addTimes(group int32, x float64, weight int64) {
	if weight == 1 {
		a.add(group, x)
		return
	}
	product := float64(x * float64(weight))
	if lost := math.FMA(x, float64(weight), -product); lost-lost != 0 {
		a.overflowOf(group).add(x, weight)
	} else if a.add(group, product); lost != 0 {
		a.add(group, lost)
	}
}

func (a *floatSum) overflowOf(group int32) *overflow {
	if a.overflows == nil {
		a.overflows = map[int32]*overflow{}
	}
	if a.overflows[group] == nil {
		a.overflows[group] = &overflow{finite: new(big.Float).SetPrec(exactBits)}
	}
	return a.overflows[group]
}

func (a *floatSum) Add(in Input) {
	values := in.Args[0].Floats
	a.prefetchFor(in)
	for _, row := range in.Rows {
		group, weight := in.Groups[row], in.weight(row)
		a.of[group].rows += weight
		a.addTimes(group, values[row], weight)
	}
}

func (a *floatSum) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*floatSum)
	a.prefetch(into)
	theirs.prefetch(from)
	for i, group := range into {
		part := theirs.of[from[i]]
		a.of[group].rows += part.rows
		a.add(group, part.high)
		a.add(group, part.low)
		if extra := theirs.overflows[from[i]]; extra != nil {
			s := a.overflowOf(group)
			s.finite.Add(s.finite, extra.finite)
			s.nans, s.positive, s.negative = s.nans+extra.nans, s.positive+extra.positive, s.negative+extra.negative
		}
	}
}

// total returns a group's sum, rounded to nearest.
func (a *floatSum) total(group int32) float64 {
	parts, s := a.of[group], a.overflows[group]
	switch {
	case s == nil:
		return parts.high + parts.low
	case s.nans > 0 || (s.positive > 0 && s.negative > 0):
		return math.NaN()
	case s.positive > 0:
		return math.Inf(1)
	case s.negative > 0:
		return math.Inf(-1)
	}
	total, _ := a.exact(group).Float64()
	return total
}

// rounded returns the sum of a group's finite values, and what rounding it left over.
func (a *floatSum) rounded(group int32) (sum, rest float64) {
	if a.overflows[group] == nil {
		return twoSum(a.of[group].high, a.of[group].low)
	}
	exact := a.exact(group)
	sum, _ = exact.Float64()
	rest, _ = exact.Sub(exact, big.NewFloat(sum)).Float64()
	return sum, rest
}

// exact returns the sum of a group's finite values.
func (a *floatSum) exact(group int32) *big.Float {
	sum := new(big.Float).SetPrec(exactBits).SetFloat64(a.of[group].high)
	if s := a.overflows[group]; s != nil {
		sum.Add(sum, s.finite)
	}
	return sum.Add(sum, big.NewFloat(a.of[group].low))
}

func (a *floatSum) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		rows, total := a.of[group].rows, a.total(group)
		if rows == 0 {
			out.SetNull(i)
		} else if a.mean {
			total /= float64(rows)
		}
		if a.then != nil {
			total = a.then(total)
		}
		if out.Type.Kind == column.Float {
			total = float64(float32(total))
		}
		out.Floats[i] = total
	}
	return nil
}

func (a *floatSum) Clear(groups []int32) {
	a.perGroup.Clear(groups)
	for _, group := range groups {
		delete(a.overflows, group)
	}
}

func (a *floatSum) Reset() {
	a.perGroup.Reset()
	a.overflows = nil
}

func (a *floatSum) Declare(groups *state.Set) { groups.With("float_sum", a) }

func (a *floatSum) Bytes() int64 {
	return state.SliceBytes(a.of) + overflowBytes*int64(len(a.overflows))
}

func (a *floatSum) Code(c *state.Codec, group int32) {
	s, overflowed := &a.of[group], a.overflows[group] != nil
	c.Int("rows", &s.rows)
	c.Float("high", &s.high)
	c.Float("low", &s.low)
	if c.Bool("spilled", &overflowed); overflowed {
		a.overflowOf(group).code(c)
	} else {
		delete(a.overflows, group)
	}
}
