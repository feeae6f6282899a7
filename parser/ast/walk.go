package ast

import "slices"

// Walk calls visit on e and, if that returns true, walks each of its Children. A nil e is skipped.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, child := range Children(e) {
		Walk(child, visit)
	}
}

// Children returns the expressions directly within e, those of its OVER clause included.
// It does not enter subqueries.
func Children(e Expr) []Expr {
	var children []Expr
	switch e := e.(type) {
	case *Field:
		children = append(children, e.X)
	case *Cast:
		children = append(children, e.X)
	case *Lambda:
		children = append(children, e.Body)
	case *Quantified:
		children = append(children, e.X)
	case *In:
		children = append(append(children, e.X), e.List...)
	case *Case:
		children = append(children, e.Operand)
		for _, when := range e.Whens {
			children = append(children, when.Cond, when.Result)
		}
		children = append(children, e.Else)
	case *Call:
		children = append(children, e.Args...)
		for _, arg := range e.Named {
			children = append(children, arg.Value)
		}
		children = append(appendKeys(children, e.OrderBy), e.Filter)
		if e.Over != nil {
			children = appendKeys(append(children, e.Over.PartitionBy...), e.Over.OrderBy)
		}
	}
	return slices.DeleteFunc(children, func(child Expr) bool { return child == nil })
}

func appendKeys(exprs []Expr, items []OrderItem) []Expr {
	for _, item := range items {
		exprs = append(exprs, item.Expr)
	}
	return exprs
}
