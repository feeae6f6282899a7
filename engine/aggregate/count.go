package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
)

func countFunctions() []*Function {
	return []*Function{{
		Name: "count", Signature: "COUNT(*) or COUNT(value, …)",
		Doc:     "Counts rows, or those in which no value is NULL.",
		Example: "count(s)", Want: "3",
		bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) { return counting(args...), nil },
	}, {
		Name: "count_if", Aliases: []string{"countif"}, Signature: "COUNT_IF(condition)",
		Doc:     "Counts the rows for which a condition is TRUE.",
		Example: "count_if(n > 1)", Want: "3", arity: 1,
		bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) {
			if args[0].Type.Kind.Layout() != column.Bools {
				return nil, nil
			}
			return counting(expr.NewCase(args[0], expr.Bool(true), expr.Null(column.Boolean.Type()))), nil
		},
	}, {
		Name: "approx_count_distinct", Signature: "APPROX_COUNT_DISTINCT(value)",
		Doc:     "Counts distinct values: exactly up to 1,024, then to about 1% in a HyperLogLog of 16 KiB. On updating input it is exact.",
		Example: "approx_count_distinct(n)", Want: "3", arity: 1,
		bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) {
			sketch := func(Mode) Accumulator { return new(approxDistinct) }
			return &Bound{Args: args, Type: column.BigInt.Type(), new: sketch, exact: counting(args...)}, nil
		},
	}}
}

func counting(args ...*expr.Expr) *Bound {
	return &Bound{Args: args, Type: column.BigInt.Type(), new: func(Mode) Accumulator { return new(count) }}
}

type count struct{ perGroup[int64] }

func (a *count) Add(in Input) {
	counts, groups := a.of, in.Groups
	if len(in.Weights) == 0 {
		for _, row := range in.Rows {
			counts[groups[row]]++
		}
		return
	}
	for _, row := range in.Rows {
		counts[groups[row]] += in.Weights[row]
	}
}

func (a *count) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*count).of
	for i, group := range into {
		a.of[group] += theirs[from[i]]
	}
}

func (a *count) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		out.Ints[i] = a.of[group]
	}
	return nil
}

func (a *count) Declare(groups *state.Set) { groups.With("count", state.Slice(&a.of, state.Integer)) }
