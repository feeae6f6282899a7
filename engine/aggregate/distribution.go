package aggregate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
)

// distributionFunctions depend on how often each value occurs. They keep every distinct value.
func distributionFunctions() []*Function {
	return []*Function{{
		Name: "mode", Signature: "MODE(value)",
		Doc:     "Returns the most frequent value. In a tie, it returns the smallest, or the first in the order of `WITHIN GROUP`.",
		Example: "mode(n)", Want: "2", arity: 1, bindSorted: bindMode,
	}, {
		Name: "approx_top_k", Signature: "APPROX_TOP_K(value, constant k from 1 to 1,000,000)",
		Doc:     "Returns an array of the k most frequent values, the most frequent first. It is exact, and keeps every distinct value.",
		Example: "approx_top_k(n, 2)", Want: "[2, 1]", arity: 2, bind: bindTopK,
	}, {
		Name: "histogram", Signature: "HISTOGRAM(value) or HISTOGRAM(number, constant array of bounds)",
		Doc: "Returns a map from each value to its count. With bounds, a number counts under the least bound that it does not exceed, " +
			"or else under Infinity or the greatest BIGINT.",
		Example: "histogram(n, [0, 2, 10])", Want: "{0=0, 2=3, 10=1}", bind: bindHistogram,
	}, {
		Name: "entropy", Signature: "ENTROPY(value)", Doc: "Returns the entropy of the values' frequencies, in bits.",
		Example: "entropy(n)", Want: "1.5", arity: 1,
		bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) {
			return &Bound{Args: args, Type: column.Double.Type(), new: frequencyQuery{finish: entropy}.new}, nil
		},
	}, {
		Name: "mad", Signature: "MAD(number)", Doc: "Returns the median absolute deviation: the median distance of the values from their median.",
		Example: "mad(n)", Want: "0.5", arity: 1, bind: overDoubles(frequencyQuery{finish: medianDeviation}.new),
	}, {
		Name: "bit_and", Signature: "BIT_AND(integer)", Doc: "Returns the bits that are set in every value.",
		Example: "bit_and(n + 4)", Want: "0", arity: 1, bind: bindBits(-1, func(bits, n, _ int64) int64 { return bits & n }),
	}, {
		Name: "bit_or", Signature: "BIT_OR(integer)", Doc: "Returns the bits that are set in any value.",
		Example: "bit_or(n * 2)", Want: "14", arity: 1, bind: bindBits(0, func(bits, n, _ int64) int64 { return bits | n }),
	}, {
		Name: "bit_xor", Signature: "BIT_XOR(integer)", Doc: "Returns the bits that are set in an odd number of values.",
		Example: "bit_xor(n)", Want: "6", arity: 1, bind: bindBits(0, func(bits, n, count int64) int64 { return bits ^ n*(count%2) }),
	}}
}

func bindMode(_ function.Env, args []*expr.Expr, descending bool) (*Bound, error) {
	b := &Bound{Args: args, Type: args[0].Type}
	if descending {
		b.Name = Descending
	}
	b.new = frequencyQuery{top: 1, greatestFirst: descending, finish: func(counts valueCounts, out *column.Vector, row int) {
		for value := range counts {
			tuple.ReadValue(value, out, row)
		}
	}}.new
	return b, nil
}

func bindTopK(_ function.Env, args []*expr.Expr) (*Bound, error) {
	k, ok := listLength(args[1])
	if !ok {
		return nil, nil
	}
	query := frequencyQuery{top: k, finish: func(counts valueCounts, out *column.Vector, row int) {
		defer closeList(out, row, out.Children[0].Len)
		for value := range counts {
			appendElement(out, value)
		}
	}}
	return &Bound{Name: fmt.Sprint(" ", k), Args: args[:1], Type: column.ArrayOf(args[0].Type), new: query.new}, nil
}

func bindHistogram(env function.Env, args []*expr.Expr) (*Bound, error) {
	switch {
	case len(args) == 1:
		return histogramOf(args[0], nil), nil
	case len(args) != 2 || !args[0].Type.Kind.IsNumeric() || args[1].Type.Kind != column.Array:
		return nil, nil
	case args[0].Type.Kind.IsInteger() && args[1].Type.Fields[0].Type.Kind.IsInteger():
		return bindBuckets[int64](env, args, column.BigInt, math.MaxInt64)
	}
	return bindBuckets(env, args, column.Double, math.Inf(1))
}

// bindBuckets binds the histogram of each number's upper bound. beyond stands for that of a number past the last bound.
func bindBuckets[T int64 | float64](env function.Env, args []*expr.Expr, kind column.Kind, beyond T) (*Bound, error) {
	bounds, ok := constants[T](env, args[1], kind)
	if !ok {
		return nil, nil
	}
	bounds = slices.Compact(slices.Sorted(slices.Values(bounds)))
	var branches []*expr.Expr
	var buckets [][]byte
	for _, bound := range bounds {
		key := expr.Const(kind.Type(), bound)
		within, err := env.Call("<=", args[0], key)
		if err != nil {
			return nil, err
		}
		branches, buckets = append(branches, within, key), append(buckets, tuple.AppendValue(nil, key.Value, 0))
	}
	missing, err := env.Call("is null", args[0])
	if err != nil {
		return nil, err
	}
	b := histogramOf(expr.NewCase(append(branches, missing, expr.Null(kind.Type()), expr.Const(kind.Type(), beyond))...), buckets)
	b.Name = " " + listText(bounds)
	return b, nil
}

// histogramOf returns a histogram that has each of some sorted tuples even if its count is zero.
func histogramOf(values *expr.Expr, always [][]byte) *Bound {
	query := frequencyQuery{finish: func(counts valueCounts, out *column.Vector, row int) {
		defer closeList(out, row, out.Children[0].Len)
		pending := always
		for value, count := range counts {
			for ; len(pending) > 0 && slices.Compare(pending[0], value) <= 0; pending = pending[1:] {
				if !slices.Equal(pending[0], value) {
					appendCount(out, pending[0], 0)
				}
			}
			appendCount(out, value, count)
		}
		for _, value := range pending {
			appendCount(out, value, 0)
		}
	}}
	return &Bound{Args: []*expr.Expr{values}, Type: column.MapOf(values.Type, column.BigInt.Type()), new: query.new}
}

func entropy(counts valueCounts, out *column.Vector, row int) {
	var total, bits float64
	for _, count := range counts {
		total += float64(count)
	}
	for _, count := range counts {
		bits += float64(count) / total * math.Log2(total/float64(count))
	}
	out.Floats[row] = bits
}

type countedNumber struct {
	value float64
	count int64
}

func medianDeviation(counts valueCounts, out *column.Vector, row int) {
	var numbers []countedNumber
	for value, count := range counts {
		tuple.ReadValue(value, out, row)
		numbers = append(numbers, countedNumber{out.Floats[row], count})
	}
	median := medianOf(numbers)
	for i := range numbers {
		numbers[i].value = math.Abs(numbers[i].value - median)
	}
	slices.SortFunc(numbers, func(a, b countedNumber) int { return cmp.Compare(tuple.FloatBits(a.value), tuple.FloatBits(b.value)) })
	out.Floats[row] = medianOf(numbers)
}

// medianOf drops as many numbers from one end as from the other, until only the middle is left.
func medianOf(sorted []countedNumber) float64 {
	low, high := 0, len(sorted)-1
	for excess := sorted[low].count - sorted[high].count; low < high; { // of those up to low over those from high on
		switch {
		case excess == 0 && low+1 == high:
			return sorted[low].value + (sorted[high].value-sorted[low].value)/2
		case excess > 0:
			high--
			excess -= sorted[high].count
		default:
			low++
			excess += sorted[low].count
		}
	}
	return sorted[low].value
}

// bindBits binds a fold over each distinct integer and its count.
func bindBits(start int64, step func(bits, n, count int64) int64) binder {
	query := frequencyQuery{finish: func(counts valueCounts, out *column.Vector, row int) {
		out.Ints[row] = start
		for value, count := range counts {
			n, _ := tuple.ReadInt(value)
			out.Ints[row] = step(out.Ints[row], n, count)
		}
	}}
	return func(_ function.Env, args []*expr.Expr) (*Bound, error) {
		if !args[0].Type.Kind.IsInteger() {
			return nil, nil
		}
		return &Bound{Args: args, Type: args[0].Type, new: query.new}, nil
	}
}
