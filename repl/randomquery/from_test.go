package randomquery

import (
	"fmt"
	"slices"
	"strings"
)

// from returns a FROM clause.
func (g *generator) from(s scope) source {
	from := g.item(s)
	if times := withRole(from.columns, eventTime); len(times) > 0 && g.timely && g.chance(8) {
		from = g.temporalJoin(s, from, times[0])
	}
	for joins := 0; joins < 2 && g.chance(30-15*joins); joins++ {
		switch n := g.IntN(10); {
		case n == 0:
			from = g.unnest(s, from)
		case n == 2:
			from = g.asOfJoin(from)
		case n == 1 && s.depth > 0:
			from = g.lateral(s, from)
		default:
			from = g.join(s, from, g.item(s))
		}
	}
	return from
}

func (g *generator) item(s scope) source {
	if g.chance(4) {
		return g.values()
	}
	r := g.operand(s)
	times := filtered(r.fields, func(f field) bool { return f.kind == timestamp })
	if len(times) == 0 || !g.chance(3) && (!g.timely || g.chance(62)) {
		return g.alias(r)
	}
	time := pick(g, times[0], pick(g, times...))
	if g.chance(25) {
		return g.match(r, time)
	}
	return g.window(r, time, g.windowing())
}

func (g *generator) operand(s scope) relation {
	switch {
	case len(g.shared) > 0 && g.chance(50):
		return pick(g, g.shared...)
	case s.depth > 0 && (g.pipeline || g.chance(75)):
		s.depth--
		if g.chance(50) {
			s.outer = nil
		}
		return g.query(s, nil)
	}
	t := pick(g, g.tables...)
	if !t.finite && g.chance(4) {
		return g.byClock(t)
	}
	return t.relation()
}

// byClock returns the rows of a table whose times compare in some way with the batch's.
func (g *generator) byClock(t *table) relation {
	g.holdsBack = true
	now := scalar{"NOW()", timestamp, func() value { return g.now }}
	r := t.relation()
	from := g.alias(r)
	from = g.filter(from, "WHERE", comparison(from.columns[timeColumn].scalar(), g.comparator(), shifted(now, g.seconds(-8, 2))))
	r.sql, r.named, r.rows = "SELECT * FROM "+from.sql, false, from.rows
	return r
}

func (g *generator) values() source {
	fields := []field{{name: "a", kind: integer}, {name: "b", kind: g.kind()}}
	rows := repeat(g.between(1, 4), func() []scalar {
		return mapped(fields, func(f field) scalar { return g.constant(f.kind) })
	})
	from := g.alias(relation{
		sql:    "VALUES " + list(rows, func(r []scalar) string { return "(" + list(r, sqlOf) + ")" }),
		fields: fields, ordered: true, rows: func() []row { return mapped(rows, evalAll) },
	})
	from.sql += " (a, b)"
	return from
}

func (g *generator) join(s scope, left, right source) source {
	if g.chance(8) {
		return g.joined(left, "CROSS JOIN", right, always, false)
	}
	kind := pick(g, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
	if kind != "JOIN" || !g.disrupts(30) {
		s = s.flat()
	}
	return g.joined(left, kind, right, g.link(s.with(slices.Concat(left.columns, right.columns)), left.columns, right.columns), false)
}

var always = scalar{"TRUE", boolean, func() value { return true }}

func (g *generator) lateral(s scope, left source) source {
	right := g.alias(g.query(s.with(left.columns).inner(), nil))
	right.sql = "LATERAL " + right.sql
	return g.joined(left, pick(g, "CROSS JOIN", "LEFT JOIN"), right, always, true)
}

func (g *generator) unnest(s scope, left source) source {
	k, s := g.kind(), s.with(left.columns).flat()
	elements := repeat(g.between(1, 3), func() scalar { return g.scalar(s, k, 1) })
	present := pick(g, always, g.condition(s, 0))
	right := g.alias(relation{
		sql:   fmt.Sprintf("UNNEST(CASE WHEN %s THEN ARRAY[%s] END)", present.sql, list(elements, sqlOf)),
		named: true, fields: []field{{name: "element", kind: k}},
		rows: func() []row {
			if present.eval() != true {
				return nil
			}
			return mapped(elements, func(e scalar) row { return row{e.eval()} })
		},
	})
	right.sql += " (element)"
	return g.joined(left, pick(g, "CROSS JOIN", "LEFT JOIN"), right, always, true)
}

// joined pairs rows by nested loops. A lateral right side is evaluated anew for each left row.
func (g *generator) joined(left source, kind string, right source, on scalar, lateral bool) source {
	sql := left.sql + "\n" + kind + " " + right.sql
	if kind != "CROSS JOIN" {
		sql += " ON " + on.sql
	}
	keeps := func(side string) bool { return strings.HasPrefix(kind, side) || kind == "FULL JOIN" }
	return source{sql: sql, columns: slices.Concat(left.columns, right.columns), rows: func() (rows []row) {
		var rights []row
		if !lateral {
			rights = right.rows()
		}
		matched := map[int]bool{}
		for _, l := range left.rows() {
			if g.visit(left.columns, l); lateral {
				rights = right.rows()
			}
			before := len(rows)
			for i, r := range rights {
				if g.visit(right.columns, r); on.eval() == true {
					rows, matched[i] = append(rows, slices.Concat(l, r)), true
				}
			}
			if len(rows) == before && keeps("LEFT") {
				rows = append(rows, slices.Concat(l, make(row, len(right.columns))))
			}
		}
		for i, r := range rights {
			if !matched[i] && keeps("RIGHT") {
				rows = append(rows, slices.Concat(make(row, len(left.columns)), r))
			}
		}
		return rows
	}}
}

// link returns a condition that relates two sets of columns.
func (g *generator) link(s scope, left, right []*variable) scalar {
	term := func() scalar {
		k := pick(g, integer, integer, pick(g, left...).kind)
		other := k
		if k <= fraction && g.chance(10) {
			other = integer + fraction - k
		}
		height := pick(g, 0, 0, 0, 1)
		op := pick(g, "=", "=", "=", "=", notDistinct, g.comparator())
		return comparison(g.scalar(scope{columns: left}, k, height), op, g.scalar(scope{columns: right}, other, height))
	}
	on := term()
	if inTime, ok := g.linkInTime(left, right); ok && g.timely && g.chance(80) {
		on = pick(g, inTime, and(on, inTime), and(inTime, on))
	}
	switch g.IntN(10) {
	case 0:
		return and(on, term())
	case 1:
		return pick(g, on, or(on, term()))
	case 2, 3:
		return and(on, g.condition(s, 1))
	}
	return on
}
