package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
)

// binder returns nil, and no error, for arguments that do not fit a function's signature.
type binder func(env function.Env, args []*expr.Expr) (*Bound, error)

// constant returns the value of a literal of the given kind.
func constant[T column.Scalar](e *expr.Expr, kind column.Kind) (value T, ok bool) {
	if e.Op != expr.Literal || e.Type.Kind != kind || e.IsNull() {
		return value, false
	}
	return column.Values[T](e.Value)[0], true
}

// overDoubles binds a function from any kind of number to DOUBLE.
func overDoubles(env function.Env, arg *expr.Expr, constants string, newAccumulator func(Mode) Accumulator) (*Bound, error) {
	if !arg.Type.Kind.IsNumeric() && arg.Type.Kind != column.Null {
		return nil, nil
	}
	arg, err := env.Cast(arg, column.Double.Type())
	return &Bound{Name: constants, Args: []*expr.Expr{arg}, Type: column.Double.Type(), new: newAccumulator}, err
}

func typesOf(args []*expr.Expr) []column.Type {
	return xslices.Map(args, func(arg *expr.Expr) column.Type { return arg.Type })
}
