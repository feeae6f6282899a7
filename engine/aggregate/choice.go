package aggregate

import (
	"errors"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
)

// choiceFunctions return the value of one of a group's rows.
func choiceFunctions() []*Function {
	return []*Function{{
		Name: "first_value", Aliases: []string{"first", "any_value", "arbitrary"}, Signature: "FIRST_VALUE(value)",
		Doc:     "Returns the first value that is not NULL, in input order.",
		Example: "first_value(s)", Want: "a", arity: 1, bind: bindByOrder(first),
	}, {
		Name: "last_value", Aliases: []string{"last"}, Signature: "LAST_VALUE(value)",
		Doc:     "Returns the last value that is not NULL, in input order.",
		Example: "last_value(s)", Want: "c", arity: 1, bind: bindByOrder(last),
	}, {
		Name: "arg_min", Aliases: []string{"min_by", "argmin"}, Signature: "ARG_MIN(value, key[, constant n])",
		Doc:     "Returns the value from the row with the smallest key, even if it is NULL. With n, it returns an array of the values from n such rows. The earlier row wins a tie.",
		Example: "arg_min(s, n)", Want: "a", bind: bindByKey(false),
	}, {
		Name: "arg_max", Aliases: []string{"max_by", "argmax"}, Signature: "ARG_MAX(value, key[, constant n])",
		Doc:     "Returns the value from the row with the largest key, even if it is NULL. With n, it returns an array of the values from n such rows. The earlier row wins a tie.",
		Example: "arg_max(s, n % 7)", Want: "b", bind: bindByKey(true),
	}, {
		Name: "single_value", Signature: "SINGLE_VALUE(value)",
		Doc:     "Returns the value of a group's only row, and fails if it has several.",
		Example: "single_value(s) FILTER (WHERE n = 1)", Want: "a", arity: 1,
		bind: func(_ function.Env, args []*expr.Expr) (*Bound, error) {
			return &Bound{Args: args, Type: args[0].Type, nullable: 1, new: inOrder(only)}, nil
		},
	}}
}

func bindByOrder(which end) binder {
	return func(_ function.Env, args []*expr.Expr) (*Bound, error) {
		return &Bound{Args: args, Type: args[0].Type, Ordered: true, new: func(mode Mode) Accumulator {
			return newBestEntry(mode, which, entryEncoder{ordered: true})
		}}, nil
	}
}

func bindByKey(descending bool) binder {
	e := entryEncoder{ordered: true, by: []tuple.SortKey{{Column: 1, Descending: descending}}}
	return func(_ function.Env, args []*expr.Expr) (*Bound, error) {
		if len(args) != 2 && len(args) != 3 {
			return nil, nil
		}
		b := &Bound{Args: []*expr.Expr{args[0], function.Orderable(args[1])}, Type: args[0].Type, Ordered: true, nullable: 1}
		if len(args) == 3 {
			return listing(b, args[2], first, e), nil
		}
		b.new = func(mode Mode) Accumulator { return newBestEntry(mode, first, e) }
		return b, nil
	}
}

func only(a *sortedValues, group int32, out *column.Vector, row int) error {
	if a.Total(group) > 1 {
		return errors.New("a subquery used as a value has more than one row; aggregate it, or add ORDER BY and LIMIT 1")
	}
	tuple.ReadValue(a.Value(a.First(group)), out, row)
	return nil
}
