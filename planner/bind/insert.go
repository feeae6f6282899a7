package bind

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// Insert binds the query of an INSERT so that it yields exactly the target's columns.
func (b *Binder) Insert(insert *ast.Insert, target []column.Field) (_ *plan.Query, err error) {
	defer ast.Recover(&err)
	var (
		given []int
		r     relation
	)
	if insert.ByName {
		named := *insert
		r = b.query(insert.Query, nil)
		named.Columns = xslices.Map(r.columns, func(c binding) ast.Ident { return ast.Ident{Span: insert.Query.Span, Name: c.name} })
		given = insertedColumns(&named, target)
	} else {
		given = insertedColumns(insert, target)
		r = b.inserted(insert, xslices.Map(given, func(i int) column.Field { return target[i] }))
	}
	var outputs []plan.Output
	for i, f := range target {
		value := expr.Null(f.Type)
		if at := slices.Index(given, i); at >= 0 {
			value = b.assign(itemSpan(insert.Query, at, len(given)), r.columns[at].value, f)
		}
		outputs = append(outputs, b.ids.NewOutput(f.Name, value))
	}
	r.node, r.carried = b.extend(r.node, outputs...), nil
	r.columns = xslices.Map(outputs, func(o plan.Output) binding { return bindingOf(o.Column) })
	return b.finish(insert, r), nil
}

// insertedColumns returns the index in target of each column that the query gives.
func insertedColumns(insert *ast.Insert, target []column.Field) []int {
	var columns []binding
	for i, f := range target {
		columns = append(columns, binding{name: f.Name, value: expr.NewColumn(i, f.Name, f.Type)})
	}
	if len(insert.Columns) == 0 {
		return xslices.Map(columns, func(c binding) int { return c.value.Index })
	}
	var given []int
	for _, name := range insert.Columns {
		i := mustFind(columns, name, insert.Table.Name).value.Index
		if slices.Contains(given, i) {
			fail(name, "the column %q is given twice", name.Name)
		}
		given = append(given, i)
	}
	return given
}

// inserted binds the rows to insert. Each cell of VALUES need fit only its column, not the other rows.
func (b *Binder) inserted(insert *ast.Insert, fields []column.Field) relation {
	checkWidth := func(at ast.Node, width int) {
		if width != len(fields) {
			names := xslices.Map(fields, func(f column.Field) string { return column.QuoteName(f.Name) })
			fail(at, "the INSERT into %s needs %s (%s), and this gives %d",
				insert.Table.Name, plural(len(fields), "column"), strings.Join(names, ", "), width)
		}
	}
	q := insert.Query
	v, ok := q.Body.(*ast.Values)
	if !ok || len(q.With) > 0 || len(q.OrderBy) > 0 || q.Limit != nil || q.Offset > 0 {
		r := b.query(q, nil)
		checkWidth(q, len(r.columns))
		return r
	}
	checkWidth(v, len(v.Rows[0]))
	rows := b.cells(v, nil)
	for i, row := range rows {
		for j, cell := range row {
			row[j] = b.assign(v.Rows[i][j], cell, fields[j])
		}
	}
	return b.rows(fields, rows)
}

// itemSpan returns where a query's i'th of n columns is written, as nearly as can be told.
func itemSpan(q *ast.Query, i, n int) ast.Node {
	if sel, ok := q.Body.(*ast.Select); ok && len(sel.Items) == n {
		return sel.Items[i]
	}
	return q
}
