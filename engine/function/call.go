package function

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// builder builds expressions. It keeps the first error and goes on with NULL in place of
// what failed, so that functions compose without a check at each step.
type builder struct {
	Env
	err error
	// exact is set during a conversion that nobody asked for, which must not drop a fraction.
	exact bool
}

func (s *builder) fail(format string, args ...any) *expr.Expr {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	return expr.Null(column.Null.Type())
}

func (s *builder) finish(e *expr.Expr) (*expr.Expr, error) {
	if s.err != nil {
		return nil, s.err
	}
	return e, nil
}

// call binds the first overload of a function that accepts the arguments.
func (s *builder) call(name string, args ...*expr.Expr) *expr.Expr {
	f, ok := Lookup(name)
	if !ok || s.err != nil {
		return s.fail("there is no function %s", strings.ToUpper(name))
	} else if slices.ContainsFunc(args, involvesLoose) {
		return s.callLoosely(f, args)
	}
	return s.callAsGiven(f, args)
}

func (s *builder) callAsGiven(f *Function, args []*expr.Expr) *expr.Expr {
	c := &call{builder: s, function: f, given: args}
	if c.overload = slices.IndexFunc(f.overloads(), func(o overload) bool { return o.accepts(args) }); c.overload < 0 {
		return c.mismatch()
	}
	chosen := f.overloads()[c.overload]
	if c.args = chosen.convert(s, args); s.err != nil {
		return c.mismatch()
	}
	c.result = chosen.resultType(c.args)
	return fold(f.bind.bind(c))
}

// call is a call that is being bound, once an overload has been chosen.
type call struct {
	*builder
	function *Function
	overload int
	given    []*expr.Expr
	args     []*expr.Expr   // given, converted to the parameters' types, with any defaults
	result   column.Type    // the overload's result type or, if that is generic, the first argument's
	variant  string         // see expr.Expr
	zoneRead *time.Location // set by zone
}

func (c *call) mismatch() *expr.Expr {
	given := xslices.Join(c.given, ", ", func(arg *expr.Expr) string {
		if arg.IsCall("lambda") {
			return "LAMBDA"
		}
		return arg.Type.String()
	})
	taken := xslices.Join(c.function.overloads(), " or ", func(o overload) string { return o.text })
	return c.fail("%s cannot take (%s); it takes %s", c.function.upperName(), given, taken)
}

// newCall returns the call's expression. impl must depend on nothing but what that holds.
func (c *call) newCall(impl *expr.Impl) *expr.Expr {
	e := expr.NewCall(c.function.Name, c.result, impl, c.args...)
	e.Variant, e.Zone = c.variant, c.zoneRead
	return e
}

// zone returns the session's time zone for a kernel to keep, and records it in the call's expression.
func (c *call) zone() *time.Location {
	c.zoneRead = c.Location()
	return c.zoneRead
}

// returning binds the call to b, with a result of type t.
func (c *call) returning(t column.Type, b binder) *expr.Expr {
	c.result = t
	return b.bind(c)
}

// withArgs replaces the call's arguments.
func (c *call) withArgs(args ...*expr.Expr) *call {
	c.args = args
	return c
}

func (c *call) kind(arg int) column.Kind { return c.args[arg].Type.Kind }

// constant returns the value of an argument, and fails unless it is a constant. what names it in the error.
func constant[T column.Scalar](c *call, arg int, what string) (value T) {
	if e := c.args[arg]; e.Op == expr.Literal && !e.IsNull() {
		return column.Values[T](e.Value)[0]
	}
	c.fail("the %s of %s must be a constant", what, c.function.upperName())
	return value
}

// keywordArg returns the value of a constant argument, and fails unless it is one of words.
func (c *call) keywordArg(arg int, what string, words ...string) string {
	word := strings.ToLower(constant[string](c, arg, what))
	if !slices.Contains(words, word) {
		c.fail("the %s of %s cannot be %q; use one of: %s", what, c.function.upperName(), word, strings.Join(words, ", "))
	}
	return word
}

// fold is expr.Fold, except that it leaves JSON constructors and large collections unfolded.
func fold(e *expr.Expr) *expr.Expr {
	if isJSON(e) || IsLongSeries(e) {
		return e
	}
	folded := expr.Fold(e)
	if folded.Op == expr.Literal && elementCount(folded.Value) > maxFoldedElements {
		return e
	}
	return folded
}

// maxFoldedElements bounds a constant collection, so that binding does not build ever larger ones out of others.
const maxFoldedElements = 1 << 14

func elementCount(v *column.Vector) int {
	n := v.Len
	for _, child := range v.Children {
		n += elementCount(child)
	}
	return n
}

func intConst(n int64) *expr.Expr     { return expr.Const(column.Int.Type(), n) }
func stringConst(s string) *expr.Expr { return expr.Const(column.String.Type(), s) }
