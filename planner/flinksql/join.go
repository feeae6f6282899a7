package flinksql

import (
	"maps"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// leftSide writes the first operand of a join, which may itself be a chain of joins.
func (w *writer) leftSide(n plan.Node) selectBuilder {
	b := w.selectFor(n)
	if b.aliases != nil && b.onlyPicks(n) {
		b.aliases = maps.Clone(b.aliases)
		return b
	}
	return w.qualified(b, n, names{})
}

// joinedColumns returns a selectBuilder that sees the columns of both sides.
func joinedColumns(left, right selectBuilder) selectBuilder {
	b := selectBuilder{from: left.from, values: maps.Clone(left.values), visible: maps.Clone(left.visible), aliases: left.aliases}
	maps.Copy(b.values, right.values)
	maps.Copy(b.visible, right.visible)
	b.updating, b.sliced = left.updating || right.updating, left.sliced || right.sliced
	return b
}

func (w *writer) join(n *plan.Join) selectBuilder {
	left := w.leftSide(n.Left)
	right := w.qualified(w.selectFor(n.Right), n.Right, left.aliases)
	b := joinedColumns(left, right)
	terms := w.condition(b, n.Condition)
	switch kind := strings.ToUpper(n.Kind.String()); {
	case n.Kind == algebra.InnerJoin && n.Condition.IsBool(true):
		b.from += "\nCROSS JOIN " + right.from
	case n.Kind.EmitsPairs():
		b.from += "\n" + clause(strings.TrimPrefix(kind+" JOIN ", "INNER ")+right.from+" ON", terms, " AND")
	default:
		right.where = terms
		b.where, b.stage = []string{"EXISTS " + bracketed(right.render([]string{"1"}))}, finished
		if n.Kind == algebra.AntiJoin {
			b.where[0] = "NOT " + b.where[0]
		}
	}
	bounds := boundsOf(n.Condition, left, right)
	switch {
	case bounds.start && bounds.end && !b.updating: // a window join
	case bounds.lower && bounds.upper && !b.updating && n.Kind.EmitsPairs(): // an interval join
		b.clearRoles(timeRole.isTime)
	default:
		b.clearRoles(nil)
		b.updating = b.updating || !w.batch && n.Kind != algebra.InnerJoin && n.Kind != algebra.SemiJoin
	}
	return b
}

// joinBounds says how a condition ties the times of its sides together.
type joinBounds struct{ start, end, lower, upper bool }

func boundsOf(condition *expr.Expr, left, right selectBuilder) (bounds joinBounds) {
	for _, term := range condition.Terms(expr.And) {
		c, ok := plan.ComparisonOf(term)
		if ok && shiftedRole(c.Left, left) == ordinary {
			c = c.Flipped()
		}
		if !ok || shiftedRole(c.Left, left) != shiftedRole(c.Right, right) {
			continue
		}
		switch r := shiftedRole(c.Left, left); {
		case r.isTime():
			bounds.lower = bounds.lower || c.Op == "=" || c.Op[0] == '>'
			bounds.upper = bounds.upper || c.Op == "=" || c.Op[0] == '<'
		case c.Op == "=" && c.Left.Op == expr.Column && c.Right.Op == expr.Column:
			bounds.start, bounds.end = bounds.start || r == windowStart, bounds.end || r == windowEnd
		}
	}
	return bounds
}

// shiftedRole returns the role of the column if e is a column of b, plus or minus constant intervals.
func shiftedRole(e *expr.Expr, b selectBuilder) timeRole {
	for (e.IsCall("+") || e.IsCall("-")) && len(e.Args) == 2 && e.Args[1].Op == expr.Literal {
		e = e.Args[0]
	}
	if e.Op != expr.Column {
		return ordinary
	}
	return b.values[e.Index].role
}

const asOf = "SYSTEM_TIME"

func (w *writer) temporalJoin(n *plan.TemporalJoin) selectBuilder {
	if n.IsAsOf() {
		refuse("ASOF", "Flink lacks it; give the right side a primary key and a watermark, and join it FOR SYSTEM_TIME AS OF the left's time")
	}
	w.needStreaming(asOf, "join with a table as it was")
	left := w.leftSide(n.Left)
	time := left.values[n.Time]
	if !time.role.isTime() {
		refuse(asOf, "Flink needs the column that has the watermark here, or PROCTIME()")
	}
	versions, terms := splitProjectFilter(n.Right)
	right := w.versions(versions, time.role)
	alias := left.aliases.fresh(right.relation)
	for id, v := range right.values {
		v.text, v.role = ident(alias)+"."+v.text, ordinary
		right.values[id] = v
	}
	b := joinedColumns(left, right)
	b.updating = left.updating
	// Flink must see the table itself, so projections and filters of it move downstream of the join.
	condition := expr.NewAnd(append(terms.filters, plan.Substitute(n.Condition, terms.columns))...)
	keyword := strings.TrimPrefix(strings.ToUpper(n.Kind.String())+" JOIN ", "INNER ")
	b.from += "\n" + clause(keyword+right.from+" FOR SYSTEM_TIME AS OF "+time.text+" AS "+ident(alias)+" ON", w.condition(b, condition), " AND")
	for _, c := range n.Right.Columns() {
		switch e := terms.columns[c.ID]; {
		case e.Op == expr.Column:
			b.set(c.ID, b.values[e.Index])
		case n.Kind == algebra.InnerJoin:
			b.set(c.ID, value{sql: w.in(b).expr(e)})
		default:
			refuse(c.Name, "Flink cannot compute it within the table of a temporal LEFT JOIN; compute it from the join's result")
		}
	}
	return b
}

// projectFilter is the combined effect of a chain of projections and filters.
type projectFilter struct {
	columns map[int]*expr.Expr
	filters []*expr.Expr
}

// splitProjectFilter returns the first step upstream that is no projection or filter, and their effect in terms of its columns.
func splitProjectFilter(n plan.Node) (plan.Node, projectFilter) {
	switch n := n.(type) {
	case *plan.Project:
		core, l := splitProjectFilter(n.Input)
		columns := map[int]*expr.Expr{}
		for _, o := range n.Outputs {
			columns[o.ID] = plan.Substitute(o.Expr, l.columns)
		}
		return core, projectFilter{columns, l.filters}
	case *plan.Filter:
		core, l := splitProjectFilter(n.Input)
		return core, projectFilter{l.columns, append(l.filters, plan.Substitute(n.Condition, l.columns))}
	}
	return n, projectFilter{columns: plan.Definitions(plan.Keep(n.Columns()))}
}

// versions returns a table or WITH clause that Flink can read FOR SYSTEM_TIME AS OF an event time or a processing time.
func (w *writer) versions(n plan.Node, time timeRole) selectBuilder {
	switch n := n.(type) {
	case *plan.Scan:
		if table := sourceOf(n.Table).Definition; table == nil {
			break
		} else if time == processingTime && table.connector() == "jdbc" {
			return w.declareSource(n.Table).reader(n)
		} else if time == eventTime && len(n.Table.PrimaryKey) > 0 {
			d := w.declareSource(n.Table)
			if d.time == "" {
				break
			} else if d.upserts {
				return d.reader(n)
			}
			return w.latestVersions(d.reader(n), n.Outputs, d.key, d.time)
		}
	case *plan.Top:
		if time == processingTime || n.Count != 1 || n.Offset != 0 || len(n.Partition) == 0 || len(n.Order) != 1 || !n.Order[0].Descending {
			break
		}
		b := w.asRelation(w.selectFor(n.Input), n.Input)
		if by := b.values[n.Order[0].Column]; by.role == eventTime && !b.updating {
			return w.latestVersions(b, n.Columns(), b.texts(n.Partition), by.text)
		}
	}
	if time == processingTime {
		refuse(asOf, "as of PROCTIME(), Flink can look rows up only in a jdbc table")
	}
	refuse(asOf, "Flink needs a table with a primary key and a watermark, or a view of each key's latest row by that time alone")
	return selectBuilder{}
}

// latestVersions writes a WITH clause of each key's latest row by event time. Flink needs the key and the time among its columns.
func (w *writer) latestVersions(b selectBuilder, columns []plan.Column, key []string, time string) selectBuilder {
	columns = slices.Clone(columns)
	for i, text := range append(slices.Clip(key), time) {
		if !slices.Contains(b.texts(plan.IDsOf(columns)), text) {
			columns = append(columns, plan.Column{ID: -1 - i, Name: strings.Trim(text, "`")})
			b.set(-1-i, value{sql: atomic(text)})
		}
	}
	return w.toCTE(w.deduplicate(b, columns, key, time+" DESC"), columns, "versions")
}
