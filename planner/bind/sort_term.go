package bind

import (
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// sortTerm is a key of an order, before it is a column.
type sortTerm struct {
	value                  *expr.Expr
	descending, nullsFirst bool
}

// termOf orders by value as an item says. NULL is the least value, as in Flink.
func termOf(item ast.OrderItem, value *expr.Expr) sortTerm {
	return sortTerm{function.Orderable(value), item.Desc, item.Nulls == ast.NullsFirst || (item.Nulls == ast.NullsDefault && !item.Desc)}
}

func (b *Binder) sortTerms(items []ast.OrderItem, s *scope) []sortTerm {
	return xslices.Map(items, func(item ast.OrderItem) sortTerm { return termOf(item, b.expr(item.Expr, s)) })
}

func (t sortTerm) equal(u sortTerm) bool {
	return t.descending == u.descending && t.nullsFirst == u.nullsFirst && t.value.Equal(u.value)
}

func (t sortTerm) key(id int) plan.SortKey {
	return plan.SortKey{Column: id, Descending: t.descending, NullsFirst: t.nullsFirst}
}

func mapTerms(terms []sortTerm, f func(*expr.Expr) *expr.Expr) []sortTerm {
	return xslices.Map(terms, func(t sortTerm) sortTerm { t.value = f(t.value); return t })
}

func (p *projection) order(terms []sortTerm) []plan.SortKey {
	return xslices.Map(terms, func(t sortTerm) plan.SortKey { return t.key(p.id(t.value)) })
}
