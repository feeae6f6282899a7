package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// strengthen returns the kind of join that pads no row which the filter above it would drop.
func strengthen(kind algebra.JoinKind, where []*expr.Expr, left, right idSet) algebra.JoinKind {
	needsLeft, needsRight := slices.ContainsFunc(where, left.rejected), slices.ContainsFunc(where, right.rejected)
	switch {
	case kind == algebra.LeftJoin && needsRight, kind == algebra.RightJoin && needsLeft, kind == algebra.FullJoin && needsLeft && needsRight:
		return algebra.InnerJoin
	case kind == algebra.FullJoin && needsLeft:
		return algebra.LeftJoin
	case kind == algebra.FullJoin && needsRight:
		return algebra.RightJoin
	}
	return kind
}

// rejected reports whether a condition is never TRUE when all these columns are NULL.
func (s idSet) rejected(e *expr.Expr) bool {
	switch {
	case e.Op == expr.And:
		return slices.ContainsFunc(e.Args, s.rejected)
	case e.Op == expr.Or:
		return xslices.Every(e.Args, s.rejected)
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
