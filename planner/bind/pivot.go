package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// pivotCell is one combination of the values of a PIVOT's keys.
type pivotCell struct {
	name  []string
	terms []*expr.Expr
}

// pivot binds PIVOT as a grouping that has a copy of each aggregate for each cell, with a FILTER.
func (b *Binder) pivot(p *ast.Pivot, input relation, outer *scope) relation {
	qb := newQueryBlock(&ast.Select{Span: p.Span, GroupBy: &ast.GroupBy{}}, input, outer)
	g, keyScope := &qb.grouping, qb.scope.in("PIVOT", 0)
	g.input = idSet(input.node)
	var read []int

	cells := []pivotCell{{}}
	for _, axis := range p.On {
		keys := b.exprs(axis.Keys, keyScope)
		for _, key := range keys {
			read = append(read, key.Columns()...)
		}
		values := b.pivotValues(axis, keys, input.node)
		checkWidth(axis, len(cells)*len(values))
		var combined []pivotCell
		for _, cell := range cells {
			for _, value := range values {
				combined = append(combined, pivotCell{slices.Concat(cell.name, value.name), slices.Concat(cell.terms, value.terms)})
			}
		}
		cells = combined
	}

	items := p.Aggregates
	if items == nil {
		items = []ast.SelectItem{{Span: p.Span, Expr: &ast.Call{Span: p.Span, Name: "count", Star: true}}}
	}
	checkWidth(p, len(cells)*len(items))
	results := xslices.Map(items, func(item ast.SelectItem) *expr.Expr {
		result := b.expr(item.Expr, qb.scope.in("PIVOT", aggregates))
		if !slices.ContainsFunc(result.Columns(), func(id int) bool { return qb.features[id] == aggregates }) {
			fail(item, "PIVOT needs an aggregate here, such as SUM(…) or FIRST(…)")
		}
		return result
	})
	calls := g.calls
	for _, call := range calls {
		call.mapExprs(func(e *expr.Expr) *expr.Expr { read = append(read, e.Columns()...); return e })
	}

	taken := map[string]bool{}
	add := func(name string, value *expr.Expr) {
		unique := name
		for i := 1; taken[strings.ToLower(unique)]; i++ {
			unique = name + "_" + strconv.Itoa(i)
		}
		taken[strings.ToLower(unique)] = true
		qb.items, qb.values = append(qb.items, &selectItem{name: unique}), append(qb.values, value)
	}
	keys := unread(input, read)
	if p.GroupBy != nil {
		keys = xslices.Map(p.GroupBy, func(e ast.Expr) binding { return b.labelled(e, keyScope) })
	}
	for _, key := range keys {
		add(key.name, b.addKey(g, key.value, nil).value)
	}
	g.calls = nil
	for _, cell := range cells {
		copies := map[int]*expr.Expr{}
		for _, call := range calls {
			terms := cell.terms
			if call.filter != nil {
				terms = append(slices.Clip(terms), call.filter)
			}
			output := b.ids.New(call.output.Name, call.output.Type)
			copies[call.output.ID], call.output, call.filter = output.Ref(), output, expr.NewAnd(terms...)
			g.calls = append(g.calls, call)
		}
		for i, item := range items {
			name := cell.name
			if item.Alias.Name != "" || len(items) > 1 || len(name) == 0 {
				name = append(slices.Clip(name), cmp.Or(item.Alias.Name, item.Expr.Pos().Text()))
			}
			add(strings.Join(name, "_"), plan.Substitute(results[i], copies))
		}
	}
	if len(qb.items) == 0 {
		fail(p, "the input has no value to make a column of")
	}
	return b.result(qb, b.aggregate(qb, input.node), nil)
}

// unread returns the visible columns of r whose IDs are not listed.
func unread(r relation, read []int) []binding {
	return xslices.Filter(visible(r.columns), func(c binding) bool { return !slices.Contains(read, c.value.Index) })
}

// labelled binds an expression under the name that it would have in a select list.
func (b *Binder) labelled(e ast.Expr, s *scope) binding {
	item := &selectItem{source: e, scope: s}
	value := b.itemValue(item)
	return binding{name: item.name, value: value}
}

// pivotValues returns a cell for each value of an axis.
func (b *Binder) pivotValues(axis ast.PivotAxis, keys []*expr.Expr, input plan.Node) []pivotCell {
	cell := func(at ast.Node, values []*expr.Expr) (c pivotCell) {
		if len(values) != len(keys) {
			fail(at, "%s cannot be compared with %d", plural(len(keys), "value"), len(values))
		}
		for i, value := range values {
			if value.IsNull() {
				c.name, c.terms = append(c.name, "NULL"), append(c.terms, b.call(at, "is null", keys[i]))
				continue
			}
			name := evaluate(at, b.cast(at, value, column.String.Type())).Value.Strings[0]
			if value.Type.Kind == column.Boolean {
				name = strings.ToLower(name)
			}
			c.name, c.terms = append(c.name, cmp.Or(value.Name, name, "''")), append(c.terms, b.call(at, "=", keys[i], value))
		}
		return c
	}
	if axis.Values == nil {
		return xslices.Map(b.presentValues(axis, keys, input), func(values []*expr.Expr) pivotCell { return cell(axis, values) })
	}
	return xslices.Map(axis.Values, func(listed ast.Labelled) pivotCell {
		c := cell(listed, xslices.Map(listed.Exprs, func(e ast.Expr) *expr.Expr {
			if word, ok := e.(*ast.Name); ok && len(word.Parts) == 1 { // it stands for its text
				return expr.Const(column.String.Type(), word.Parts[0].Name)
			}
			return b.constant(e)
		}))
		if listed.Alias.Name != "" {
			c.name = []string{listed.Alias.Name}
		}
		return c
	})
}

// presentValues reads the input now, and returns the values of some keys in rising order, less those with a NULL.
func (b *Binder) presentValues(axis ast.PivotAxis, keys []*expr.Expr, input plan.Node) [][]*expr.Expr {
	present := xslices.Map(keys, func(key *expr.Expr) *expr.Expr { return b.negated(axis, "is null", key) })
	values := &plan.Limit{Input: b.distinct(plan.NewFilter(input, present...), keys...), Count: maxColumns + 1}
	q := b.finish(axis, relation{node: values, columns: xslices.Map(values.Columns(), bindingOf)})
	evaluator, ok := b.catalog.(Evaluator)
	var obstacle string
	switch {
	case !q.Finite():
		obstacle = "this input has no end"
	case len(freeColumns{}.of(input)) > 0:
		obstacle = "this input reads an outer query"
	case !ok || len(b.expanding) > 0:
		obstacle = "a view, a function or an exported query must have fixed columns"
	}
	if obstacle != "" {
		fail(axis, "PIVOT needs to be told its columns, since %s; list the values, as in %s IN ('a', 'b')", obstacle, axis.Text())
	}
	found, err := evaluator.Evaluate(q)
	check(axis, err)
	return xslices.Map(xslices.Range(0, found.Len), func(row int) []*expr.Expr {
		return xslices.Map(found.Columns, func(v *column.Vector) *expr.Expr { return expr.ValueAt(v, row) })
	})
}

// unpivot binds UNPIVOT. The columns that it reads give way to the new ones.
func (b *Binder) unpivot(u *ast.Unpivot, input relation, outer *scope) relation {
	s := &scope{outer: outer, columns: input.columns, clause: "UNPIVOT"}
	var (
		rows [][]*expr.Expr
		read []int
	)
	add := func(at ast.Node, alias string, values ...binding) {
		if len(values) != len(u.Values) {
			fail(at, "this has %s, for %s", plural(len(values), "value"), plural(len(u.Values), "new column"))
		}
		row := []*expr.Expr{expr.Const(column.String.Type(), cmp.Or(alias, strings.Join(namesOf(values), "_")))}
		for _, c := range values {
			row, read = append(row, c.value), append(read, c.value.Columns()...)
		}
		rows = append(rows, row)
	}
	for _, entry := range u.On {
		add(entry, entry.Alias.Name, xslices.Map(entry.Exprs, func(e ast.Expr) binding {
			c := b.labelled(e, s)
			if ids := c.value.Columns(); len(ids) == 1 && c.value.Op != expr.Column && s.has(ids[0]) { // such as a cast of one column
				c.name = input.columns[slices.IndexFunc(input.columns, func(c binding) bool { return c.value.Index == ids[0] })].name
			}
			return c
		})...)
	}
	if u.On == nil {
		for _, c := range unread(input, xslices.Map(u.Except, func(name ast.Ident) int { return mustFind(input.columns, name, "the input").value.Index })) {
			add(u, "", c)
		}
	}
	if rows == nil {
		fail(u, "no column is left to unpivot")
	}
	stacked, added := b.stack(u, input.node, xslices.Map(append([]ast.Ident{u.Name}, u.Values...), func(name ast.Ident) string { return name.Name }), rows)
	r := relation{node: stacked, columns: append(unread(input, read), added...)}
	if !u.IncludeNulls {
		r.node = plan.NewFilter(stacked, xslices.Map(added[1:], func(c binding) *expr.Expr { return b.negated(u, "is null", c.value) })...)
	}
	return r
}
