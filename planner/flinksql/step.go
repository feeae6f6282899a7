package flinksql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// selectFor writes a step. A step with several readers is written once, as a WITH clause.
func (w *writer) selectFor(n plan.Node) selectBuilder {
	b, done := w.shared[n]
	if done {
		return b
	}
	if b = w.step(n); w.uses[n] > 1 {
		b = w.asRelation(b, n)
		w.shared[n] = b
	}
	return b
}

func (w *writer) step(n plan.Node) selectBuilder {
	switch n := n.(type) {
	case *plan.Scan:
		return w.scan(n)
	case *plan.Values:
		return w.values(n.Outputs, n.Rows)
	case *plan.Project:
		return w.project(n)
	case *plan.Filter:
		return w.filter(n)
	case *plan.Unnest:
		return w.unnest(n)
	case *plan.Union:
		return w.union(n)
	case *plan.Aggregate:
		return w.aggregate(n)
	case *plan.Join:
		return w.join(n)
	case *plan.TemporalJoin:
		return w.temporalJoin(n)
	case *plan.AssignWindows:
		return w.window(n)
	case *plan.Session:
		return w.session(n)
	case *plan.Over:
		return w.over(n)
	case *plan.Top:
		return w.top(n)
	case *plan.Match:
		return w.match(n)
	}
	panic(fmt.Sprintf("flinksql: no SQL for %T", n))
}

// input writes a step for exprs to read. It becomes a WITH clause if its SELECT is
// past the latest stage, or if they would repeat a costly value.
func (w *writer) input(n plan.Node, latest stage, exprs ...*expr.Expr) selectBuilder {
	b := w.selectFor(n)
	costly := func(e *expr.Expr) bool {
		return e.Op != expr.Column && slices.ContainsFunc(e.Columns(), func(id int) bool { return !b.values[id].cheap })
	}
	if b.stage > latest || slices.ContainsFunc(exprs, costly) {
		return w.asCTE(b, n)
	}
	return b
}

// singleRowFrom is the FROM of a SELECT that has none.
const singleRowFrom = "(VALUES (1)) AS one_row (unused)"

func (w *writer) values(columns []plan.Column, rows [][]*expr.Expr) selectBuilder {
	b := selectBuilder{from: singleRowFrom, values: map[int]value{}, visible: names{"unused": true}, traits: traits{inOrder: true}}
	if len(rows) == 0 {
		b.where = []string{"FALSE"}
		rows = [][]*expr.Expr{xslices.Map(columns, func(c plan.Column) *expr.Expr { return expr.Null(c.Type) })}
	}
	if len(columns) == 0 && len(rows) == 1 {
		return b
	}
	list := xslices.Map(columns, func(c plan.Column) string {
		b.values[c.ID] = columnValue(b.visible.fresh(nameStem(c.Name)), ordinary)
		return b.values[c.ID].text
	})
	tuples := make([]string, len(rows))
	for i, row := range rows {
		cells := xslices.Map(row, func(e *expr.Expr) string { return w.in(b).element(e).text })
		if i == 0 && len(row) > 0 && w.batch { // Flink cannot plan OVER if it sees that literal rows are sorted already
			cells[0] = w.cast(w.in(b).expr(row[0]), row[0].Type).text
		}
		tuples[i] = "(" + strings.Join(orElse(cells, "1"), ", ") + ")"
	}
	b.from = "(" + clause("VALUES", tuples, ",") + ") AS " + b.visible.fresh("t") + " (" + strings.Join(orElse(list, "unused"), ", ") + ")"
	return b
}

func orElse(items []string, only string) []string {
	if len(items) == 0 {
		return []string{only}
	}
	return items
}

func (w *writer) project(n *plan.Project) selectBuilder {
	b := w.input(n.Input, finished, plan.ExprsOf(n.Outputs)...)
	values := map[int]value{}
	for _, o := range n.Outputs {
		w.checkRepeatable(b, o.Expr)
		v := value{sql: w.in(b).expr(o.Expr)}
		switch {
		case o.Expr.Op == expr.Column:
			v = b.values[o.Expr.Index]
		case o.Expr.Op == expr.Literal:
			v.cheap = true
		case o.Expr.IsCall("proctime") && !w.batch:
			v = value{sql: atomic("PROCTIME()"), role: processingTime}
		}
		values[o.ID] = v
	}
	b.values = values
	return b
}

// checkRepeatable refuses a volatile function of updating rows. Flink would compute it again for a retraction, and get another row.
func (w *writer) checkRepeatable(b selectBuilder, e *expr.Expr) {
	if name := volatileIn(e, expr.PerBatch); name != "" && b.updating {
		w.needBatch(name, "take back a row that it computed with this")
	}
}

// volatileIn names a call in e that is at least so volatile, if there is one.
func volatileIn(e *expr.Expr, least expr.Volatility) string {
	for e := range e.Nodes() {
		if e.Op == expr.Call && e.Impl.Volatility >= least {
			return strings.ToUpper(e.Name)
		}
	}
	return ""
}

func (w *writer) filter(n *plan.Filter) selectBuilder {
	b := w.input(n.Input, grouped, n.Condition)
	if n.Condition.Op == expr.Column && !b.values[n.Condition.Index].cheap {
		b = w.asCTE(b, n.Input)
	}
	terms := w.condition(b, n.Condition)
	if b.stage == grouped {
		b.having = slices.Concat(b.having, terms)
	} else {
		b.where, b.filteredSessions = slices.Concat(b.where, terms), b.sessions
	}
	return b
}

// condition writes the terms of a WHERE or an ON.
func (w *writer) condition(b selectBuilder, e *expr.Expr) []string {
	w.checkRepeatable(b, e)
	for e := range e.Nodes() {
		if e.IsCall("now") && !w.job.Finite {
			refuse("NOW", "Flink tests a row against the clock once, and not again as time passes")
		}
	}
	return orElse(xslices.Map(e.Terms(expr.And), func(term *expr.Expr) string { return w.in(b).expr(term).within(plan.PrecNot) }), "TRUE")
}

func (w *writer) unnest(n *plan.Unnest) selectBuilder {
	if len(n.Lists) > 1 {
		refuse("UNNEST", "Flink unnests one list at a time")
	} else if n.Outer && n.Ordinality.ID != plan.None {
		refuse("ORDINALITY", "Flink 2.1 cannot plan it in a LEFT JOIN")
	}
	list := n.Lists[0]
	if element := list.Expr.Type.Fields[0].Type; isRow(element) && element.Equal(list.Outputs[0].Type) {
		refuse("UNNEST", "Flink spreads the fields of a ROW; unnest it in FROM")
	}
	b := w.input(n.Input, filtering, list.Expr)
	if len(list.Expr.Columns()) == 0 { // to Flink it is then a join like any other
		b.clearRoles(nil)
	}
	if list.Expr.IsCall("array_range") && !n.Outer && n.Ordinality.ID == plan.None {
		return w.countTo(b, call{w.in(b), list.Expr}, list.Outputs[0])
	}
	columns, ordinality := list.Outputs, ""
	if n.Ordinality.ID != plan.None {
		columns, ordinality = append(slices.Clip(columns), n.Ordinality), " WITH ORDINALITY"
	}
	return w.lateral(b, n.Outer, "UNNEST("+w.in(b).expr(list.Expr).text+")"+ordinality, columns)
}

// countTo unnests ARRAY_RANGE, as INTERSECT ALL and EXCEPT ALL do, by numbering the characters of a string.
func (w *writer) countTo(b selectBuilder, count call, number plan.Column) selectBuilder {
	b = w.lateral(b, false, count.fill("UNNEST(SPLIT(REPEAT('x', @0), '')) WITH ORDINALITY").text,
		[]plan.Column{{ID: -1, Name: "unused"}, number})
	b.set(number.ID, value{sql: w.cast(atomic(b.values[number.ID].text+" - 1"), number.Type)})
	return b
}

// lateral joins each row with what a table function yields for it.
func (w *writer) lateral(b selectBuilder, outer bool, function string, columns []plan.Column) selectBuilder {
	b.visible, b.relation, b.aliases = maps.Clone(b.visible), "", nil
	b.clearRoles(timeRole.isTime)
	list := xslices.Join(columns, ", ", func(c plan.Column) string {
		b.set(c.ID, columnValue(b.visible.fresh(nameStem(c.Name)), ordinary))
		return b.values[c.ID].text
	})
	joined := function + " AS " + w.relations.fresh("u") + " (" + list + ")"
	if outer {
		b.from += "\nLEFT JOIN " + joined + " ON TRUE"
	} else {
		b.from += "\nCROSS JOIN " + joined
	}
	return b
}

func (w *writer) union(n *plan.Union) selectBuilder {
	branches := xslices.Map(n.Inputs(), w.selectFor)
	all := selectBuilder{values: map[int]value{}}
	for i, c := range n.Outputs {
		role := branches[0].values[n.Branches[0].Columns[i]].role
		for k, b := range branches {
			if b.values[n.Branches[k].Columns[i]].role != role || !role.isTime() {
				role = ordinary
			}
		}
		all.values[c.ID] = value{role: role}
	}
	_, reader := all.selectList(n.Outputs, w.relations.fresh("united"))
	var selects []string
	for k, b := range branches {
		if b.tail != "" {
			b = w.asCTE(b, n.Branches[k].Input)
		}
		var items []string
		for i, c := range n.Outputs {
			v := b.values[n.Branches[k].Columns[i]]
			if v.role.isTime() && v.role != all.values[c.ID].role { // Flink will not mix time attributes with other times
				v = value{sql: w.cast(v.sql, c.Type)}
			}
			items = append(items, v.as(reader.values[c.ID].name))
		}
		selects, reader.updating = append(selects, b.render(orElse(items, "1 AS unused"))), reader.updating || b.updating
	}
	w.with = append(w.with, reader.from+" AS "+bracketed(strings.Join(selects, "\nUNION ALL\n")))
	return reader
}
