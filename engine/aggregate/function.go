package aggregate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Function declares an aggregate function, for binding, help and the reference.
type Function struct {
	Name      string
	Aliases   []string
	Signature string
	Doc       string
	// Example is a call over ExampleTable, and Want the text of its result.
	Example, Want string

	// arity is the number of arguments, or zero if bind checks that.
	arity int
	bind  binder
	// bindSorted takes the place of bind in an ordered-set aggregate.
	bindSorted sortedBinder
}

// ExampleTable is the FROM item that examples read.
const ExampleTable = "(VALUES (1, 'a'), (2, 'b'), (2, 'c'), (7, NULL)) AS t (n, s)"

// Bound is a function bound to its arguments.
type Bound struct {
	// Name identifies it, with any constant arguments that it has absorbed.
	Name string
	// Args are the values that it needs of each row, converted to the types that it takes.
	Args []*expr.Expr
	Type column.Type
	// Ordered is set if the result depends on the order of the rows.
	Ordered bool
	// Body is the step of a user's aggregate, as Fold takes it, and nil for any other.
	Body *expr.Expr

	// nullable counts the leading arguments that may be NULL. A NULL in any other skips the row.
	nullable int
	new      func(Mode) Accumulator
	// exact, if set, is applied to the distinct values instead, when rows may be removed.
	exact *Bound
}

// Descending ends the Name of an ordered-set aggregate whose values are in descending order.
const Descending = " DESC"

// IsOrderedSet reports whether the function's first argument may be written as WITHIN GROUP (ORDER BY argument).
func (f *Function) IsOrderedSet() bool { return f.bindSorted != nil }

// Bind checks and converts a call's arguments. COUNT(*) has none.
func (f *Function) Bind(env function.Env, args []*expr.Expr) (*Bound, error) {
	return f.BindSorted(env, args, false)
}

// BindSorted is Bind, with the direction in which an ordered-set aggregate sorts its first argument.
func (f *Function) BindSorted(env function.Env, args []*expr.Expr, descending bool) (bound *Bound, err error) {
	bind := f.bind
	if f.IsOrderedSet() {
		bind = func(env function.Env, args []*expr.Expr) (*Bound, error) { return f.bindSorted(env, args, descending) }
	}
	if f.arity == 0 || len(args) == f.arity {
		bound, err = bind(env, args)
		for reading := range env.Readings(args) {
			if bound != nil && err == nil {
				break
			} else if other, refusal := bind(env, reading); other != nil && refusal == nil {
				bound, err = other, nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if bound == nil {
		return nil, fmt.Errorf("%s cannot take (%s); write %s", strings.ToUpper(f.Name), xslices.Join(typesOf(args), ", ", column.Type.String), f.Signature)
	}
	bound.Name = f.Name + bound.Name
	return bound, nil
}

// All returns every aggregate function.
var All = sync.OnceValue(func() []*Function {
	return slices.Concat(countFunctions(), sumFunctions(), extremeFunctions(), choiceFunctions(), collectFunctions(),
		varianceFunctions(), percentileFunctions(), distributionFunctions(), regressionFunctions(), counterFunctions())
})

// Lookup finds a function by any of its names, in any letter case.
func Lookup(name string) (*Function, bool) {
	name = strings.ToLower(name)
	for _, f := range All() {
		if f.Name == name || slices.Contains(f.Aliases, name) {
			return f, true
		}
	}
	return nil, false
}
