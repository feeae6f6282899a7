package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
)

func extremeFunctions() []*Function {
	return []*Function{{
		Name: "min", Signature: "MIN(value[, constant n])", Doc: "Returns the least value, or an array of the n least.",
		Example: "min(s)", Want: "a", bind: bindExtreme(first),
	}, {
		Name: "max", Signature: "MAX(value[, constant n])", Doc: "Returns the greatest value, or an array of the n greatest.",
		Example: "max(n)", Want: "7", bind: bindExtreme(last),
	}, {
		Name: "bool_and", Aliases: []string{"every"}, Signature: "BOOL_AND(condition)",
		Doc:     "Reports whether a condition is TRUE wherever it is not NULL.",
		Example: "bool_and(n > 1)", Want: "FALSE", arity: 1, bind: bindBoolean(first),
	}, {
		Name: "bool_or", Signature: "BOOL_OR(condition)", Doc: "Reports whether a condition is TRUE anywhere.",
		Example: "bool_or(n > 1)", Want: "TRUE", arity: 1, bind: bindBoolean(last),
	}}
}

func bindBoolean(which end) binder {
	return func(env function.Env, args []*expr.Expr) (*Bound, error) {
		if args[0].Type.Kind != column.Boolean {
			return nil, nil
		}
		return bindExtreme(which)(env, args)
	}
}

func bindExtreme(which end) binder {
	return func(env function.Env, args []*expr.Expr) (*Bound, error) {
		if len(args) != 1 && len(args) != 2 {
			return nil, nil
		}
		value := env.OrderableAsWritten(args[0])
		if len(args) == 2 {
			return listing(&Bound{Args: []*expr.Expr{value}, Type: value.Type}, args[1], which, entryEncoder{}), nil
		}
		args = []*expr.Expr{value}
		return &Bound{Args: args, Type: args[0].Type, new: func(mode Mode) Accumulator {
			switch layout := args[0].Type.Kind.Layout(); {
			case layout == column.Ints && !mode.Updating:
				return &extreme[int64]{which: which}
			case layout == column.Floats && !mode.Updating:
				return &extreme[float64]{which: which}
			case (layout == column.Bools || layout == column.Decimals && args[0].Type.Precision <= narrowDigits) && !mode.Updating && mode.ReadOnce:
				return &narrowExtreme{extreme: extreme[int64]{which: which}}
			case args[0].Type.Kind == column.Variant && !mode.Updating:
				return newVariantExtreme(mode, which)
			}
			return newBestEntry(mode, which, entryEncoder{})
		}}, nil
	}
}

// extreme keeps the least or greatest number of a group whose rows are never removed.
type extreme[T int64 | float64] struct {
	perGroup[optional[T]]
	which end
}

type optional[T any] struct {
	value T
	set   bool
}

// offer counts NaN as the greatest number, and -0.0 as 0.0, as tuples do.
func (a *extreme[T]) offer(group int32, x T) {
	best := &a.of[group]
	held := best.value
	//nolint:gocritic // x != x is the test for NaN that costs an integer nothing
	if !best.set ||
		(a.which == first && (x < held || held != held)) ||
		(a.which == last && (x > held || x != x)) {
		*best = optional[T]{x + 0, true}
	}
}

func (a *extreme[T]) Add(in Input) {
	values := column.Values[T](in.Args[0])
	for _, row := range in.Rows {
		a.offer(in.Groups[row], values[row])
	}
}

func (a *extreme[T]) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*extreme[T]).of
	for i, group := range into {
		if best := theirs[from[i]]; best.set {
			a.offer(group, best.value)
		}
	}
}

func (a *extreme[T]) Result(groups []int32, out *column.Vector) error {
	values := column.Values[T](out)
	for i, group := range groups {
		values[i] = a.of[group].value
		if !a.of[group].set {
			out.SetNull(i)
		}
	}
	return nil
}

func (a *extreme[T]) Declare(groups *state.Set) {
	groups.With("extreme", state.Slice(&a.of, func(c *state.Codec, best *optional[T]) {
		c.Bool("set", &best.set)
		switch value := any(&best.value).(type) {
		case *int64:
			c.Int("value", value)
		case *float64:
			c.Float("value", value)
		}
	}))
}

// narrowDigits is how many digits always fit in an int64.
const narrowDigits = 18

// narrowExtreme is the extreme of booleans or short decimals, as integers. Checkpoints hold those as a bestEntry does, so it is only for state that is never checkpointed.
type narrowExtreme struct {
	extreme[int64]
}

func (a *narrowExtreme) Add(in Input) {
	v := in.Args[0]
	for _, row := range in.Rows {
		var x int64
		if v.Type.Kind == column.Decimal {
			x = int64(v.Decimals[row].Lo)
		} else if v.Bools[row] {
			x = 1
		}
		a.offer(in.Groups[row], x)
	}
}

func (a *narrowExtreme) Merge(into []int32, other Accumulator, from []int32) {
	a.extreme.Merge(into, &other.(*narrowExtreme).extreme, from)
}

func (a *narrowExtreme) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		switch best := a.of[group]; {
		case !best.set:
			out.SetNull(i)
		case out.Type.Kind == column.Decimal:
			out.Decimals[i] = column.Int128Of(best.value)
		default:
			out.Bools[i] = best.value != 0
		}
	}
	return nil
}
