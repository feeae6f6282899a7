package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// foldConstants computes what does not depend on the row, and simplifies logic.
func foldConstants(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		switch n.(type) {
		case *plan.Filter, *plan.TemporalJoin:
			return plan.MapExprs(n, simplifyCondition)
		}
		return plan.MapExprs(n, simplify)
	})
}

// simplifyCondition lets no term that is FALSE take the others with it, since a temporal
// join needs its key, and the bound on a rank that makes a view one of versions.
func simplifyCondition(e *expr.Expr) *expr.Expr {
	var never, rest []*expr.Expr
	for _, term := range expr.RewriteAll(e.Terms(expr.And), simplifyNode) {
		if term.IsBool(false) {
			never = []*expr.Expr{term}
		} else {
			rest = append(rest, term)
		}
	}
	return expr.NewAnd(append(never, connect(expr.And, rest))...)
}

func simplify(e *expr.Expr) *expr.Expr { return e.Rewrite(simplifyNode) }

func simplifyNode(e *expr.Expr) *expr.Expr {
	e = expr.Fold(e)
	switch {
	case e.Op == expr.And:
		return connect(expr.And, e.Args)
	case e.Op == expr.Or:
		return factor(connect(expr.Or, e.Args))
	case e.Op == expr.Case:
		return dropDecidedCases(e)
	case e.IsCall("not") && e.Args[0].IsCall("not"):
		return e.Args[0].Args[0]
	}
	return e
}

// connect joins terms by AND or OR, each once.
func connect(op expr.Op, terms []*expr.Expr) *expr.Expr {
	var (
		ids  expr.Identities
		seen = map[int]bool{}
		kept []*expr.Expr
	)
	for _, term := range terms {
		for _, term := range term.Terms(op) {
			if term.IsBool(op == expr.Or) {
				return term
			}
			if id := ids.Of(term); !seen[id] {
				seen[id], kept = true, append(kept, term)
			}
		}
	}
	if op == expr.Or {
		return expr.NewOr(kept...)
	}
	return expr.NewAnd(kept...)
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), so that a can move or be a join's key.
func factor(e *expr.Expr) *expr.Expr {
	if e.Op != expr.Or {
		return e
	}
	var common []*expr.Expr
	branches := make([][]*expr.Expr, len(e.Args))
	for i, branch := range e.Args {
		branches[i] = slices.Clone(branch.Terms(expr.And))
	}
	for _, term := range e.Args[0].Terms(expr.And) {
		fails := term.CanFail()
		stuck := func(branch []*expr.Expr) bool {
			at := slices.IndexFunc(branch, term.Equal)
			return at < 0 || (at > 0 && fails)
		}
		if slices.ContainsFunc(branches, stuck) {
			continue
		}
		common = append(common, term)
		for i := range branches {
			branches[i] = slices.DeleteFunc(branches[i], term.Equal)
		}
	}
	if len(common) == 0 {
		return e
	}
	rest := make([]*expr.Expr, len(branches))
	for i, branch := range branches {
		rest[i] = expr.NewAnd(branch...)
	}
	return expr.NewAnd(append(common, connect(expr.Or, rest))...)
}

// dropDecidedCases removes the branches of a CASE that no row can take.
func dropDecidedCases(e *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		if e.Args[i].IsBool(true) {
			otherwise = e.Args[i+1]
			break
		}
		if e.Args[i].Op != expr.Literal {
			args = append(args, e.Args[i], e.Args[i+1])
		}
	}
	if len(args) == 0 {
		return otherwise
	}
	return e.WithArgs(append(args, otherwise))
}
