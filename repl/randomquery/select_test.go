package randomquery

import (
	"fmt"
	"slices"
	"strings"
)

// statement returns a whole query, with its WITH clause.
func (g *generator) statement(depth int, body func() relation) relation {
	for depth > 0 && len(g.shared) < 2 && g.chance(25) {
		g.shared = append(g.shared, g.define(g.query(scope{depth: depth - 1}, nil)))
	}
	r := body()
	if g.chance(15) && !r.limited {
		r.sql += "\n" + g.order(variablesOf(r.fields), true).sql()
	}
	if len(g.definitions) > 0 {
		r.sql = "WITH " + strings.Join(g.definitions, ",\n") + "\n" + r.sql
	}
	return r
}

// define names a query in the WITH clause.
func (g *generator) define(r relation) relation {
	name := g.name("w")
	g.definitions = append(g.definitions, name+" AS "+r.nested())
	r.sql, r.named = name, true
	return r
}

// query returns a query with fields like those wanted, or with any if want is nil.
func (g *generator) query(s scope, want []field) (r relation) {
	if s.depth > 0 && g.chance(15) {
		r = g.setOperation(s, want)
	} else {
		r = g.selection(s, want)
	}
	if g.disrupts(10) {
		r = g.limit(r, g.between(0, 5))
	}
	if len(s.outer) == 0 {
		return g.remembered(r)
	}
	return r
}

// selection returns one SELECT.
func (g *generator) selection(s scope, want []field) relation {
	from := g.where(s, g.from(s))
	windowed := len(withRole(from.columns, windowEnd)) > 0
	if g.disrupts(25) || windowed && g.chance(65) {
		first := g.kind()
		if want != nil {
			first = want[0].kind
		}
		from = g.aggregate(s, from, g.grouping(from), first)
	}
	if g.chance(20) || g.pipeline && g.chance(15) {
		from = g.over(s, from)
	}
	r := g.project(s, from, want)
	if g.disrupts(10) {
		all := r.rows
		r.sql, r.ordered = "SELECT DISTINCT"+r.sql[len("SELECT"):], false
		r.rows = func() []row { return distinct(all()) }
	}
	return r
}

// where may add a WHERE clause. In a subquery it usually ties the rows to the outer query's.
func (g *generator) where(s scope, from source) source {
	s = s.with(from.columns)
	switch {
	case len(s.outer) > 0 && g.chance(60):
		return g.filter(from, "WHERE", g.link(s, from.columns, s.outer))
	case g.disrupts(25) || g.chance(10):
		return g.filter(from, "WHERE", g.condition(s, 2))
	}
	return from
}

func (g *generator) filter(from source, clause string, condition scalar) source {
	all := from.rows
	from.sql += " " + clause + " " + condition.sql
	from.rows = func() []row {
		return filtered(all(), func(r row) bool {
			g.visit(from.columns, r)
			return condition.eval() == true
		})
	}
	return from
}

// project adds the select list.
func (g *generator) project(s scope, from source, want []field) relation {
	var outputs []scalar
	if want == nil && len(from.columns) <= 12 && (g.chance(30) || g.pipeline && g.chance(60)) { // keys and times live on
		want = mapped(from.columns, func(c *variable) field { return c.field })
		outputs = mapped(from.columns, (*variable).scalar)
	} else {
		if want = slices.Clone(want); want == nil {
			want = g.fieldsFor(from)
		}
		for i := range want {
			outputs = append(outputs, g.output(s.with(from.columns), from, want, i))
		}
	}
	for i := range want {
		want[i].name = g.name("c")
		outputs[i].sql += " AS " + want[i].name
	}
	return relation{
		sql: fmt.Sprintf("SELECT %s\nFROM %s", list(outputs, sqlOf), from.sql), fields: want, ordered: from.ordered,
		rows: func() []row {
			return mapped(from.rows(), func(r row) row {
				g.visit(from.columns, r)
				return evalAll(outputs)
			})
		},
	}
}

// output returns item i of a select list. The last is the newest aggregate or window function, if it can be.
func (g *generator) output(s scope, from source, want []field, i int) scalar {
	f, last := want[i], from.columns[len(from.columns)-1]
	switch times := withRole(from.columns, f.role); {
	case i == 0 && from.lead != nil:
		return from.lead.scalar()
	case f.role != noRole && len(times) > 0:
		return pick(g, times...).scalar()
	case i == len(want)-1 && last.computed && last.kind == f.kind:
		return last.scalar()
	}
	return g.scalar(s, f.kind, pick(g, 0, 0, 1, 2))
}

// fieldsFor chooses what to select: mostly kinds that the source has, and its times.
func (g *generator) fieldsFor(from source) (want []field) {
	if from.lead != nil {
		want = append(want, from.lead.field)
	}
	if g.timely && g.chance(85) {
		for _, r := range []role{eventTime, windowStart, windowEnd} {
			if len(withRole(from.columns, r)) > 0 {
				want = append(want, field{kind: timestamp, role: r})
			}
		}
	}
	if g.chance(70) {
		want = append(want, field{kind: integer})
	}
	for _, c := range append(some(g, g.between(0, 2), from.columns), from.columns[len(from.columns)-1]) {
		want = append(want, field{kind: c.kind})
	}
	return want
}

func (g *generator) setOperation(s scope, want []field) relation {
	s.depth--
	left := g.query(s, want)
	right := g.query(s, left.fields)
	op := "UNION ALL"
	if g.disrupts(65) {
		op = pick(g, "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	}
	return relation{
		sql: left.nested() + "\n" + op + " " + right.nested(), fields: left.fields,
		rows: func() []row { return combine(op, left.rows(), right.rows()) },
	}
}

func combine(op string, left, right []row) []row {
	unused := bagOf(right)
	matched := func(r row) bool {
		unused[r.String()]--
		return unused[r.String()] >= 0
	}
	switch op {
	case "UNION ALL":
		return slices.Concat(left, right)
	case "UNION":
		return distinct(slices.Concat(left, right))
	case "INTERSECT ALL":
		return filtered(left, matched)
	case "EXCEPT ALL":
		return filtered(left, func(r row) bool { return !matched(r) })
	}
	return combine(op+" ALL", distinct(left), right)
}
