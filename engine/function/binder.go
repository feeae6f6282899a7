package function

import (
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// binder turns a call, whose arguments fit the signature, into an expression.
type binder interface{ bind(*call) *expr.Expr }

// bindFunc is a binder that looks at the arguments to choose what to do.
type bindFunc func(*call) *expr.Expr

func (r bindFunc) bind(c *call) *expr.Expr { return r(c) }

// byOverload has one binder for each overload, in the order of the signature.
type byOverload []binder

func (f byOverload) bind(c *call) *expr.Expr { return f[c.overload].bind(c) }

// kernel is a binder that keeps nothing between calls, so workers share it.
type kernel expr.Kernel

func (k kernel) impl() *expr.Impl        { return perWorker(func() kernel { return k }).impl() }
func (k kernel) bind(c *call) *expr.Expr { return c.newCall(k.impl()) }

// perWorker is a binder whose kernels have scratch space or caches.
type perWorker func() kernel

func (p perWorker) impl() *expr.Impl {
	return &expr.Impl{New: func() expr.Kernel { return expr.Kernel(p()) }}
}

func (p perWorker) bind(c *call) *expr.Expr { return c.newCall(p.impl()) }

// seeingNulls gives b's kernel the rows with NULL arguments too.
func seeingNulls(b binder) bindFunc {
	return func(c *call) *expr.Expr {
		e := b.bind(c)
		if e.Op == expr.Call {
			e.Impl.SeesNulls = true
		}
		return e
	}
}

// total marks b's kernel as one that fails for no row: see expr.Impl.
func total(b binder) bindFunc { return totalIf(true, b) }

// totalIf is like total, for a kernel that cannot fail only if holds is true.
func totalIf(holds bool, b binder) bindFunc {
	return func(c *call) *expr.Expr {
		e := b.bind(c)
		if e.IsCall(c.function.Name) { // b may have rewritten the call to another function, which has its own flag
			e.Impl.Total = holds
		}
		return e
	}
}

// volatile marks a kernel whose result depends on more than its arguments.
func volatile(v expr.Volatility, k kernel) bindFunc {
	return func(c *call) *expr.Expr {
		e := k.bind(c)
		e.Impl.Volatility = v
		return e
	}
}

// maxPatterns bounds the kernels that a worker keeps for patterns that are not constant.
const maxPatterns = 256

// byPattern compiles a kernel for each value of a string argument: a pattern, a format
// or a path. A constant one is checked when the call is bound.
func byPattern(arg int, compile func(pattern string) (kernel, error)) bindFunc {
	return func(c *call) *expr.Expr {
		e := c.args[arg]
		if e.Op != expr.Literal || e.IsNull() {
			return perWorker(func() kernel { return varyingPattern(arg, compile) }).bind(c)
		}
		pattern := e.Value.Strings[0]
		_, err := compile(pattern)
		for c.convertFor(err) {
			_, err = compile(pattern)
		}
		if err != nil {
			return c.fail("%s: %w", c.function.upperName(), err)
		}
		return perWorker(func() kernel {
			k, _ := compile(pattern)
			return k
		}).bind(c)
	}
}

// varyingPattern is the kernel for a pattern that is not constant. It compiles and caches a kernel for each pattern that it meets.
func varyingPattern(arg int, compile func(string) (kernel, error)) kernel {
	cache := map[string]kernel{}
	lookup := func(pattern string) kernel {
		k, ok := cache[pattern]
		if ok {
			return k
		}
		if len(cache) == maxPatterns {
			clear(cache)
		}
		pattern = strings.Clone(pattern)
		k, err := compile(pattern)
		if err != nil {
			k = kernel(expr.Failing(err))
		}
		cache[pattern] = k
		return k
	}
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		v := args[arg]
		for len(rows) > 0 {
			if v.IsNull(int(rows[0])) {
				out.SetNull(int(rows[0]))
				rows = rows[1:]
				continue
			}
			pattern, n := v.Strings[rows[0]], 1
			for n < len(rows) && !v.IsNull(int(rows[n])) && v.Strings[rows[n]] == pattern {
				n++
			}
			lookup(pattern)(c, args, rows[:n], out)
			rows = rows[n:]
		}
	}
}

// alias binds an overload as a call of another function.
func alias(name string) bindFunc { return func(c *call) *expr.Expr { return c.call(name, c.args...) } }

// skipFirstArg hides the first argument from k, because it is a constant that binding has already used. The constant
// stays in the expression, so that calls with different constants are not taken to be equal.
func skipFirstArg(k kernel) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		k(c, args[1:], rows, out)
	}
}
