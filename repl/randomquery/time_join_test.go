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

// temporalJoin joins a table's rows to the versions that held at their times.
func (g *generator) temporalJoin(s scope) source {
	left := g.alias(pick(g, g.tables...).relation())
	time, versions := left.columns[timeColumn], g.versioned.relation()
	versions.sql = fmt.Sprintf("%s FOR SYSTEM_TIME AS OF %s", versions.sql, time.name)
	versions.rows = func() []row {
		past := filtered(g.versioned.arrived, func(c change) bool { return compare(c.row[timeColumn], time.value) <= 0 })
		slices.SortStableFunc(past, func(a, b change) int { return compare(a.row[timeColumn], b.row[timeColumn]) })
		return g.versioned.contentsAfter(past)
	}
	right := g.alias(versions)
	on := comparison(g.leaf(scope{columns: left.columns}, integer), "=", right.columns[keyColumn].scalar())
	if g.chance(30) {
		on = and(on, g.condition(s.with(slices.Concat(left.columns, right.columns)).flat(), 1))
	}
	return g.joined(left, pick(g, "JOIN", "LEFT JOIN"), right, on, true)
}
