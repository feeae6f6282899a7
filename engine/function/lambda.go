package function

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

func lambdaFunctions() []*Function {
	return []*Function{{
		Name: "list_transform", Aliases: []string{"array_transform", "transform", "list_apply", "array_apply"},
		Signature: "a ARRAY, f LAMBDA -> ARRAY", lambdaParams: elementAndPosition, bind: bindFunc(bindTransform),
		Doc:     "Applies f to each element. A second parameter is the element's position. `[f FOR x IN a IF condition]` filters first.",
		Example: "LIST_TRANSFORM([1, 2], x -> x * 10)", Want: "[10, 20]",
	}, {
		Name: "list_filter", Aliases: []string{"array_filter", "filter"},
		Signature: "a ARRAY, f LAMBDA -> ARRAY", lambdaParams: elementAndPosition, bind: bindFunc(bindFilter),
		Doc:     "The elements for which f is TRUE. A second parameter is the element's position.",
		Example: "LIST_FILTER([1, 2, 3], lambda x: x > 1)", Want: "[2, 3]",
	}, {
		Name: "list_reduce", Aliases: []string{"array_reduce", "reduce"},
		Signature: "a ARRAY, f LAMBDA -> ANY | a ARRAY, f LAMBDA, initial ANY -> ANY", lambdaParams: reduceParams, bind: bindFunc(bindReduce),
		Doc: "Combines the elements from the left. f takes the value so far, an element and, if it has a third parameter, its position. " +
			"With no initial value it starts from the first element, and an empty array gives NULL.",
		Example: "LIST_REDUCE([1, 2, 3], (sum, x) -> sum + x)", Want: "6",
	}, {
		Name: "try", Signature: "x ANY -> ANY", bind: bindFunc(func(c *call) *expr.Expr { return try(c.args[0]) }),
		Doc:     "x, or NULL if computing it is an error.",
		Example: "TRY(1 / 0)", Want: "NULL",
	}}
}

// LambdaArg is the position of the lambda among the arguments of a function that takes one.
const LambdaArg = 1

// LambdaParams returns the types of the parameters that f's lambda may have, given f's other arguments. It returns nil if f takes none.
func (f *Function) LambdaParams(others []*expr.Expr) []column.Type {
	if f.lambdaParams == nil {
		return nil
	}
	var element column.Type
	if list := others[0].Type; list.Kind == column.Array {
		element = list.Fields[0].Type
	}
	return f.lambdaParams(element, others[1:])
}

func elementAndPosition(element column.Type, _ []*expr.Expr) []column.Type {
	return []column.Type{element, column.Int.Type()}
}

func reduceParams(element column.Type, initial []*expr.Expr) []column.Type {
	state := element
	if len(initial) > 0 {
		var ok bool
		if state, ok = commonType(element, initial[0].Type); !ok {
			state = initial[0].Type
		}
	}
	return []column.Type{state, element, column.Int.Type()}
}

// Lambda returns an argument for a parameter of the class LAMBDA. params are the columns that stand for its parameters in body.
func Lambda(params []*expr.Expr, body *expr.Expr) *expr.Expr {
	l, captured := expr.NewLambda(params, body)
	e := expr.NewCall("lambda", body.Type, &expr.Impl{}, captured...)
	e.Lambda = l
	return e
}

// ownParam returns a parameter for a lambda that a function makes for itself. No column of a query has a negative index.
func ownParam(n int, name string, t column.Type) *expr.Expr { return expr.NewColumn(-1-n, name, t) }

// overElements calls LIST_TRANSFORM or LIST_FILTER with a lambda that body makes.
func (s *builder) overElements(name string, list *expr.Expr, body func(element *expr.Expr) *expr.Expr) *expr.Expr {
	if s.err != nil {
		return list
	}
	x := ownParam(0, "x", list.Type.Fields[0].Type)
	return s.call(name, list, Lambda([]*expr.Expr{x}, body(x)))
}

// lambda returns the call's lambda, and fails unless it has from least parameters to as many as the function offers.
func (c *call) lambda(least int) *expr.Lambda {
	l, offered := c.args[LambdaArg].Lambda, c.function.LambdaParams(c.argsButLambda())
	if n := len(l.Params); n < least || n > len(offered) || !slices.EqualFunc(column.TypesOf(l.Params), offered[:n], column.Type.Equal) {
		c.fail("the lambda of %s takes %d or %d parameters", c.function.upperName(), least, len(offered))
	}
	return l
}

func (c *call) argsButLambda() []*expr.Expr {
	return slices.Delete(slices.Clone(c.args), LambdaArg, LambdaArg+1)
}

// applying binds the call to a kernel that evaluates body in place of that of its lambda.
func (c *call) applying(body *expr.Expr, result column.Type, run lambdaKernel) *expr.Expr {
	if c.err != nil {
		return body
	}
	l := *c.args[LambdaArg].Lambda
	l.Body = body
	return lambdaCall(c.function.Name, result, &l, slices.Concat(c.argsButLambda(), c.args[LambdaArg].Args), run)
}

func lambdaCall(name string, result column.Type, l *expr.Lambda, args []*expr.Expr, run lambdaKernel) *expr.Expr {
	captured := xslices.Map(args[len(args)-l.Captured:], func(e *expr.Expr) column.Type { return e.Type })
	impl := perWorker(func() kernel {
		a := &applier{program: expr.Compile(l.Body), in: column.NewChunk(append(column.TypesOf(l.Params), captured...)), params: len(l.Params)}
		return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			run(a, c, args, rows, out)
		}
	}).impl()
	impl.SeesNulls, impl.Total, impl.Volatility = true, !l.Body.CanFail(), l.Body.Volatility()
	e := expr.NewCall(name, result, impl, args...)
	e.Lambda = l
	return e
}

func bindTransform(c *call) *expr.Expr {
	body := c.lambda(1).Body
	return c.applying(body, column.ArrayOf(body.Type), (*applier).transform)
}

func bindFilter(c *call) *expr.Expr {
	body := c.lambda(1).Body
	if kind := body.Type.Kind; kind != column.Boolean && kind != column.Null {
		return c.fail("the lambda of LIST_FILTER must give a BOOLEAN, and this gives %s; compare it with something", body.Type)
	}
	return c.applying(body, c.result, (*applier).filter)
}

func bindReduce(c *call) *expr.Expr {
	l := c.lambda(2)
	if c.err != nil {
		return l.Body
	}
	state := l.Params[0].Type
	if step := l.Body.Type; !assignable(step, state) || dropsFraction(step, state) {
		return c.fail("LIST_REDUCE starts with %s, and its lambda gives %s; give an initial value of that type", state, step)
	}
	if c.overload == 0 {
		return c.applying(c.cast(l.Body, state), state, func(a *applier, c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			a.reduce(c, args, nil, rows, out)
		})
	}
	c.args[2] = c.cast(c.args[2], state)
	return c.applying(c.cast(l.Body, state), state, func(a *applier, c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a.reduce(c, args, args[1], rows, out)
	})
}

func dropsFraction(from, to column.Type) bool {
	exact := to.Kind.IsInteger() || to.Kind == column.Decimal
	return exact && (from.Kind.Layout() == column.Floats || from.Scale > to.Scale)
}

// try returns e, but with NULL for a row in which any part of it fails.
func try(e *expr.Expr) *expr.Expr {
	if !e.CanFail() {
		return e
	}
	l, captured := expr.NewLambda(nil, e)
	guarded := lambdaCall("try", e.Type, l, captured, func(a *applier, c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a.owners = append(a.owners[:0], rows...)
		out.Scatter(rows, a.apply(c, args), column.AllRows(len(rows)))
	})
	guarded.Lenient = true
	return guarded
}
