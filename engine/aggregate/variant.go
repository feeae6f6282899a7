package aggregate

import (
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/variant"
)

// variantSum adds VARIANTs that are numbers. A sum that is whole stays exact, even where a DOUBLE would round it.
type variantSum struct {
	floatSum
	results column.Arena
}

func (a *variantSum) Add(in Input) {
	const exactInDouble, halfBits = 1 << 53, 32
	values := in.Args[0].Strings
	a.prefetchFor(in)
	for _, row := range in.Rows {
		v, group, weight := variant.Value(values[row]), in.Groups[row], in.weight(row)
		a.of[group].rows += weight
		f := v.Float()
		if math.Abs(f) < exactInDouble || v.Class() == variant.Float {
			a.addTimes(group, f, weight)
			continue
		}
		x := column.Int128Of(v.Int())
		if v.Class() == variant.Wide {
			x = v.Wide()
		}
		for i, part := range [...]int64{int64(uint32(x.Lo)), int64(x.Lo >> halfBits), int64(uint32(x.Hi)), x.Hi >> halfBits} {
			a.addTimes(group, math.Ldexp(float64(part), halfBits*i), weight)
		}
	}
}

func (a *variantSum) Merge(into []int32, other Accumulator, from []int32) {
	a.floatSum.Merge(into, &other.(*variantSum).floatSum, from)
}

func (a *variantSum) Result(groups []int32, out *column.Vector) error {
	a.results.Reset()
	for i, group := range groups {
		if a.of[group].rows == 0 {
			out.SetNull(i)
		}
		out.Strings[i] = a.results.Keep(a.appendTotal(a.results.Tail(), group))
	}
	return nil
}

func (a *variantSum) appendTotal(dst []byte, group int32) []byte {
	const exactInDouble, widest = 1 << 53, 1e38
	total := a.total(group)
	if size := math.Abs(total); exactInDouble <= size && size < widest && a.exact(group).IsInt() {
		whole, _ := a.exact(group).Int(nil)
		x, _ := column.Int128OfBig(whole)
		return variant.AppendWide(dst, x)
	}
	return variant.AppendFloat(dst, total)
}

func bindVariantSum(env function.Env, args []*expr.Expr) *Bound {
	number := env.Number(args[0])
	if number.Type.Kind != column.Variant {
		return nil
	}
	return &Bound{Args: []*expr.Expr{number}, Type: number.Type, new: func(Mode) Accumulator { return &variantSum{} }}
}

// variantExtreme is MIN or MAX of VARIANTs that are never removed. It keeps the best integer apart, since integers compare much faster.
type variantExtreme struct {
	accumulators
	integers extreme[int64]
	others   Accumulator
	rest     []int32
	results  column.Arena
}

func newVariantExtreme(mode Mode, which end) *variantExtreme {
	a := &variantExtreme{integers: extreme[int64]{which: which}, others: newBestEntry(mode, which, entryEncoder{})}
	a.accumulators = accumulators{&a.integers, a.others}
	return a
}

func (a *variantExtreme) Add(in Input) {
	values := in.Args[0].Strings
	a.rest = a.rest[:0]
	for _, row := range in.Rows {
		if v := variant.Value(values[row]); v.IsPlainInteger() {
			a.integers.offer(in.Groups[row], v.Int())
		} else {
			a.rest = append(a.rest, row)
		}
	}
	if in.Rows = a.rest; len(in.Rows) > 0 {
		a.others.Add(in)
	}
}

func (a *variantExtreme) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*variantExtreme)
	a.integers.Merge(into, &theirs.integers, from)
	a.others.Merge(into, theirs.others, from)
}

func (a *variantExtreme) Declare(groups *state.Set) {
	a.integers.Declare(groups)
	a.others.Declare(groups)
}

func (a *variantExtreme) Result(groups []int32, out *column.Vector) error {
	a.results.Reset()
	err := a.others.Result(groups, out)
	for i, group := range groups {
		if best := a.integers.of[group]; best.set {
			integer := a.results.Keep(variant.AppendInt(a.results.Tail(), best.value))
			if out.IsNull(i) {
				out.Strings[i], out.Nulls[i] = integer, false
			} else if integer < out.Strings[i] == (a.integers.which == first) {
				out.Strings[i] = integer
			}
		}
	}
	return err
}
