package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// strengthen returns the kind of join that pads no row which the filter above it would drop.
func strengthen(kind plan.JoinKind, where []*expr.Expr, left, right idSet) plan.JoinKind {
	needsLeft, needsRight := slices.ContainsFunc(where, left.rejected), slices.ContainsFunc(where, right.rejected)
	switch {
	case kind == plan.Left && needsRight, kind == plan.Right && needsLeft, kind == plan.Full && needsLeft && needsRight:
		return plan.Inner
	case kind == plan.Full && needsLeft:
		return plan.Left
	case kind == plan.Full && needsRight:
		return plan.Right
	}
	return kind
}

// rejected reports whether a condition is never TRUE when all these columns are NULL.
func (s idSet) rejected(e *expr.Expr) bool {
	switch {
	case e.Op == expr.And:
		return slices.ContainsFunc(e.Args, s.rejected)
	case e.Op == expr.Or:
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !s.rejected(arg) })
	case e.IsCall("not") && e.Args[0].IsCall("is null"):
		return s.nullify(e.Args[0].Args[0])
	case e.IsCall("is true") || e.IsCall("is false"):
		return s.nullify(e.Args[0])
	}
	return s.nullify(e)
}

// nullify reports whether e is NULL when all these columns are.
func (s idSet) nullify(e *expr.Expr) bool {
	null := map[*expr.Expr]bool{}
	return null[e.Rewrite(func(n *expr.Expr) *expr.Expr {
		null[n] = n.Op == expr.Column && s[n.Index] ||
			n.Op == expr.Call && !n.Impl.SeesNulls && slices.ContainsFunc(n.Args, func(arg *expr.Expr) bool { return null[arg] })
		return n
	})]
}
