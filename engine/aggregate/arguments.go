package aggregate

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
)

// binder returns nil, and no error, for arguments that do not fit a function's signature.
type binder func(env function.Env, args []*expr.Expr) (*Bound, error)

// sortedBinder is a binder for a function of its first argument's values in sorted order.
type sortedBinder func(env function.Env, args []*expr.Expr, descending bool) (*Bound, error)

// constant returns the value of a literal of the given kind.
func constant[T column.Scalar](e *expr.Expr, kind column.Kind) (value T, ok bool) {
	if e.Op != expr.Literal || e.Type.Kind != kind || e.IsNull() {
		return value, false
	}
	return column.Values[T](e.Value)[0], true
}

// constants returns a literal number, or the one or more numbers of a literal array, converted to a kind.
func constants[T int64 | float64](env function.Env, e *expr.Expr, kind column.Kind) (values []T, ok bool) {
	if e.Type.Kind.IsNumeric() {
		e, _ = env.Call("array", e)
	}
	if e.Type.Kind != column.Array || !e.Type.Fields[0].Type.Kind.IsNumeric() {
		return nil, false
	}
	e, err := env.Cast(e, column.ArrayOf(kind.Type()))
	if err != nil || e.Op != expr.Literal || e.IsNull() {
		return nil, false
	}
	elements, span := e.Value.Children[0], e.Value.Spans[0]
	for i := span.Start; i < span.End; i++ {
		if elements.IsNull(int(i)) {
			return nil, false
		}
	}
	return column.Values[T](elements)[span.Start:span.End:span.End], span.Len() > 0
}

// listText writes numbers as an array in SQL.
func listText[T int64 | float64](numbers []T) string {
	return strings.ReplaceAll(fmt.Sprint(numbers), " ", ", ")
}

// maxListed bounds how many values a call such as MAX(x, n) asks for.
const maxListed = 1_000_000

// listLength returns a literal that says how many values a call asks for.
func listLength(e *expr.Expr) (n int64, ok bool) {
	if e.Type.Kind.IsInteger() {
		n, _ = constant[int64](e, e.Type.Kind)
	}
	return n, 1 <= n && n <= maxListed
}

// asDoubles converts numbers of any kind. It returns nil if one of args is no number.
func asDoubles(env function.Env, args ...*expr.Expr) (doubles []*expr.Expr, err error) {
	for _, arg := range args {
		if !arg.Type.Kind.IsNumeric() && arg.Type.Kind != column.Null {
			return nil, nil
		} else if arg, err = env.Cast(arg, column.Double.Type()); err != nil {
			return nil, err
		}
		doubles = append(doubles, arg)
	}
	return doubles, nil
}

// overDoubles binds a function from any kinds of number to DOUBLE.
func overDoubles(newAccumulator func(Mode) Accumulator) binder {
	return func(env function.Env, args []*expr.Expr) (*Bound, error) {
		doubles, err := asDoubles(env, args...)
		if doubles == nil {
			return nil, err
		}
		return &Bound{Args: doubles, Type: column.Double.Type(), new: newAccumulator}, nil
	}
}

func typesOf(args []*expr.Expr) []column.Type {
	return xslices.Map(args, func(arg *expr.Expr) column.Type { return arg.Type })
}
