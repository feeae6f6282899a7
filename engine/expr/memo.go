package expr

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// testsOneString reports whether a call is a condition that depends on its first argument, a string, alone.
func testsOneString(e *Expr) bool {
	return e.Type.Kind == column.Boolean && e.Impl.Volatility == Immutable && len(e.Args) > 0 &&
		e.Args[0].Type.Kind == column.String && !slices.ContainsFunc(e.Args[1:], func(arg *Expr) bool { return arg.Op != Literal })
}

// What a memo knows of a value. One for which the kernel gave NULL or failed is asked again.
const (
	memoFalse int32 = iota
	memoTrue
	memoAskAgain
)

// testByCodes evaluates a condition once for each code of a dictionary, and reports whether it could.
func (n *node) testByCodes(c *Context, rows []int32) bool {
	if n.memo == nil {
		return false
	}
	unknown, ok := n.memo.Load(n.values[:1], rows)
	if !ok {
		return false
	}
	faults := len(c.faults)
	n.kernel(c, n.values, unknown, n.out)
	for _, fault := range c.faults[faults:] {
		n.out.SetNull(int(fault.Row))
	}
	c.faults = c.faults[:faults]
	for _, row := range unknown {
		switch {
		case n.out.IsNull(int(row)):
			n.out.Nulls[row] = false
			n.memo.Learn(row, memoAskAgain)
		case n.out.Bools[row]:
			n.memo.Learn(row, memoTrue)
		default:
			n.memo.Learn(row, memoFalse)
		}
	}
	again := n.settled[:0]
	for _, row := range rows {
		known := n.memo.Recall(row)
		n.out.Bools[row] = known == memoTrue
		if known == memoAskAgain {
			again = append(again, row)
		}
	}
	n.settled = again
	n.kernel(c, n.values, again, n.out)
	return true
}
