package randomquery

import (
	"fmt"
	"slices"
)

// linkInTime returns the condition of a window join or an interval join, if the columns allow one.
func (g *generator) linkInTime(left, right []*variable) (scalar, bool) {
	pair := func(r role) (a, b scalar, ok bool) {
		these, those := withRole(left, r), withRole(right, r)
		if len(these) == 0 || len(those) == 0 {
			return a, b, false
		}
		return pick(g, these...).scalar(), pick(g, those...).scalar(), true
	}
	if a, b, ok := pair(windowEnd); ok && g.chance(85) {
		on := comparison(a, "=", b)
		if a, b, ok := pair(windowStart); ok && g.chance(85) {
			on = and(comparison(a, "=", b), on)
		}
		return on, true
	}
	a, b, ok := pair(eventTime)
	if !ok {
		return scalar{}, false
	}
	low := g.seconds(-4, 2)
	earliest, latest := shifted(b, low), shifted(b, low+g.seconds(0, 5))
	after, before := comparison(a, pick(g, ">", ">="), earliest), comparison(latest, pick(g, ">", ">="), a)
	between := call(boolean, "(%s BETWEEN %s AND %s)", func(r row) value {
		return allTrue(row{holds(r[0], ">=", r[1]), holds(r[0], "<=", r[2])})
	}, a, earliest, latest)
	return pick(g, between, between, and(after, before), and(after, before), after, comparison(a, "=", earliest)), true
}

// temporalJoin joins rows to the versions that held at their times, if any table has versions.
func (g *generator) temporalJoin(s scope, left source, time *variable) source {
	keys := filtered(left.columns, func(c *variable) bool { return c.kind == integer })
	if len(keys) == 0 {
		return left
	}
	var versions relation
	switch t := pick(g, g.tables...); {
	case g.watermarked && g.chance(60):
		versions = g.keyedVersions(time)
	case t.relation().ordered:
		versions = g.latestRows(t, time)
	default:
		return left
	}
	versions.sql += " FOR SYSTEM_TIME AS OF " + time.name
	right := g.alias(versions)
	on := comparison(pick(g, keys...).scalar(), "=", right.columns[keyColumn].scalar())
	if g.chance(30) {
		on = and(on, g.condition(s.with(slices.Concat(left.columns, right.columns)).flat(), 1))
	}
	return g.joined(left, pick(g, "JOIN", "LEFT JOIN"), right, on, true)
}

// until returns a table's changes up to a time, in the order of their times.
func (t *table) until(time value) []change {
	past := filtered(t.arrived, func(c change) bool { return holds(c.row[timeColumn], "<=", time) == true })
	slices.SortStableFunc(past, func(a, b change) int { return compare(a.row[timeColumn], b.row[timeColumn]) })
	return past
}

// keyedVersions returns a table with a primary key, as it was at a time.
func (g *generator) keyedVersions(time *variable) relation {
	r := g.versioned.relation()
	r.rows = func() []row { return g.versioned.contentsAfter(g.versioned.until(time.value)) }
	return r
}

// latestRows returns a view of each key's latest row, as it was at a time.
func (g *generator) latestRows(t *table, time *variable) relation {
	from, latestFirst := g.alias(t.relation()), order{{column: timeColumn, descending: true}}
	visible := pick(g, always, g.condition(scope{columns: from.columns}, 0))
	return g.define(relation{
		sql:    fmt.Sprintf("SELECT * FROM %s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1 AND %s", from.sql, visible.sql),
		fields: tableFields,
		rows: func() []row {
			past := latestFirst.sorted(mapped(t.until(time.value), func(c change) row { return c.row }))
			latest := mapped(partition(past, func(r row) row { return row{r[keyColumn]} }), func(rows []row) row { return rows[0] })
			return filtered(latest, func(r row) bool {
				g.visit(from.columns, r)
				return visible.eval() == true
			})
		},
	})
}

// asOfJoin pairs each row with the nearest of a table, or of its groups, whose times are unique and which update.
func (g *generator) asOfJoin(left source) source {
	by := pick(g, timeColumn, timeColumn, slices.Index(tableFields, field{"v", integer, noRole}))
	times := filtered(left.columns, func(c *variable) bool { return c.kind == tableFields[by].kind })
	if len(times) == 0 {
		return left
	}
	r := pick(g, g.tables...).relation()
	keyed := g.chance(70)
	if !r.ordered {
		rows, name := r.rows, tableFields[by].name
		r = relation{
			sql:    fmt.Sprintf("SELECT k, %s, COUNT(*) AS n FROM %s GROUP BY k, %[1]s", name, r.sql),
			fields: []field{tableFields[keyColumn], {name: name, kind: tableFields[by].kind}, {name: "n", kind: integer}},
			rows: func(by int) func() []row {
				return func() []row {
					groups := partition(rows(), func(r row) row { return row{r[keyColumn], r[by]} })
					return mapped(groups, func(rows []row) row { return row{rows[0][keyColumn], rows[0][by], int64(len(rows))} })
				}
			}(by),
		}
		by, keyed = 1, true
	}
	right, op := g.alias(r), pick(g, ">=", ">=", ">", "<=", "<")
	on := comparison(pick(g, times...).scalar(), op, right.columns[by].scalar())
	if keyed {
		on = and(comparison(g.scalar(scope{columns: left.columns}, integer, 0), pick(g, "=", "=", notDistinct), right.columns[keyColumn].scalar()), on)
	}
	if g.chance(20) {
		on = and(on, g.condition(scope{columns: pick(g, left.columns, right.columns)}, 0))
	}
	g.holdsBack = g.holdsBack || g.watermarked
	candidates, nearestFirst := right.rows, order{{column: by, descending: op[0] == '>'}}
	right.rows = func() []row {
		matches := nearestFirst.sorted(filtered(candidates(), func(r row) bool {
			g.visit(right.columns, r)
			return on.eval() == true
		}))
		return matches[:min(len(matches), 1)]
	}
	joined := g.joined(left, pick(g, "JOIN", "LEFT JOIN"), right, on, true)
	joined.sql = left.sql + " ASOF" + joined.sql[len(left.sql):]
	return joined
}
