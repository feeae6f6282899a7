package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// cte is a query that WITH names. It is bound once, and its uses share the plan.
type cte struct {
	name string
	relation
}

// query binds a query. The columns of the result have distinct IDs, and none is hidden.
func (b *Binder) query(q *ast.Query, outer *scope) relation {
	b.countStep(q)
	checkDistinct(xslices.Map(q.With, func(c ast.CTE) ast.Ident { return c.Name }))
	for _, c := range q.With {
		outer = &scope{outer: outer, cte: &cte{c.Name.Name, b.query(c.Query, outer).withNames(c.Columns)}}
	}
	var r relation
	if sel, ok := q.Body.(*ast.Select); ok {
		r = b.selectFrom(sel, b.fromClause(sel, outer), q.OrderBy, outer)
	} else if len(q.OrderBy) == 0 {
		r = b.queryBody(q.Body, outer)
	} else {
		all := &ast.Select{Span: q.Span, Items: []ast.SelectItem{{Span: q.Span, Star: &ast.Star{Span: q.Span}}}}
		r = b.selectFrom(all, b.queryBody(q.Body, outer), q.OrderBy, outer)
	}
	if q.Limit != nil || q.Offset > 0 || q.OffsetBy != nil {
		limit := &plan.Limit{Input: r.node, Order: r.order, Count: plan.Unlimited, Offset: q.Offset}
		if q.LimitBy != nil {
			limit.Count = b.rowCount(q.LimitBy, plan.Unlimited)
		} else if q.Limit != nil {
			limit.Count = *q.Limit
		}
		if q.OffsetBy != nil {
			limit.Offset = b.rowCount(q.OffsetBy, 0)
		}
		r.node = limit
	}
	return r
}

func (b *Binder) queryBody(body ast.Body, outer *scope) relation {
	switch body := body.(type) {
	case *ast.Select:
		return b.selectFrom(body, b.fromClause(body, outer), nil, outer)
	case *ast.Values:
		return b.values(body, outer)
	case *ast.SetOp:
		return b.setOperation(body, outer)
	}
	return b.query(body.(*ast.Query), outer)
}

func (b *Binder) fromClause(sel *ast.Select, outer *scope) relation {
	if sel.From == nil {
		return relation{node: singleRow()}
	}
	return b.from(sel.From, outer, outer)
}

// findCTE returns the innermost CTE with a name or, if there is none, the names of all those in scope.
func (s *scope) findCTE(name string) (*cte, []string) {
	var all []*cte
	for ; s != nil; s = s.outer {
		if s.cte != nil && s.cte.name == name {
			return s.cte, nil
		} else if s.cte != nil {
			all = append(all, s.cte)
		}
	}
	nameOf := func(c *cte) string { return c.name }
	if found := matching(all, name, nameOf); len(found) > 0 {
		return found[0], nil
	}
	return nil, xslices.Map(all, nameOf)
}

// values binds VALUES, giving each column the type that all its rows fit.
func (b *Binder) values(v *ast.Values, outer *scope) relation {
	rows := b.cells(v, outer)
	fields := make([]column.Field, len(rows[0]))
	for i := range fields {
		unified := b.unify(v.Rows[0][i], xslices.Map(rows, func(row []*expr.Expr) *expr.Expr { return row[i] })...)
		for j, row := range rows {
			row[i] = unified[j]
		}
		fields[i] = column.Field{Name: defaultName(i), Type: unified[0].Type}
	}
	return b.rows(fields, rows)
}

func (b *Binder) cells(v *ast.Values, outer *scope) [][]*expr.Expr {
	s := &scope{outer: outer, clause: "VALUES", allowed: subqueries}
	return xslices.Map(v.Rows, func(row []ast.Expr) []*expr.Expr { return b.exprs(row, s) })
}

// rows returns a relation of the given rows. If any reads a subquery or an outer column, it is a union with a branch for each row.
func (b *Binder) rows(fields []column.Field, rows [][]*expr.Expr) relation {
	outputs := xslices.Map(fields, func(f column.Field) plan.Column { return b.ids.New(f.Name, f.Type) })
	r := relation{node: &plan.Values{Outputs: outputs, Rows: rows}, columns: xslices.Map(outputs, bindingOf)}
	if len(plan.Reads(r.node)) > 0 {
		r.node = &plan.Union{Outputs: outputs, Branches: xslices.Map(rows, func(row []*expr.Expr) plan.Branch {
			return b.branch(singleRow(), row)
		})}
	}
	return r
}

// branch returns the branch of a union that yields the given values for each row of input.
func (b *Binder) branch(input plan.Node, values []*expr.Expr) plan.Branch {
	p := b.project(input)
	columns := xslices.Map(values, p.id)
	return plan.Branch{Input: p.node(), Columns: columns}
}
