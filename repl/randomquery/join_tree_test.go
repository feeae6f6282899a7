package randomquery

import "slices"

// joinTree returns a query that aims at the planner's rules for joins. It has many tables, with keys of
// plain columns, and conditions from which filters follow, subqueries that filter, and groups that are joined.
func (g *generator) joinTree(depth int) relation {
	from := g.joinLeaf(depth)
	for range pick(g, 1, 2, 2, 3, 3, 4, pick(g, 5, 11)) {
		right := g.joinLeaf(depth)
		on := g.joinCondition(from.columns, right.columns)
		from = g.joined(from, pick(g, "JOIN", "JOIN", "JOIN", "JOIN", "LEFT JOIN", pick(g, "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")), right, on, false)
	}
	where := always
	for range g.between(0, 3) {
		where = and(where, g.joinFilter(from.columns))
	}
	for range pick(g, 0, 0, 1, 1, 2) {
		where = and(where, g.correlated(from.columns))
	}
	s := scope{}
	if from = g.filter(from, "WHERE", where); g.chance(40) {
		from = g.aggregate(s, from, g.grouping(from), g.kind())
	}
	return g.remembered(g.project(s, from, nil))
}

func (g *generator) joinLeaf(depth int) source {
	switch n := g.IntN(12); {
	case n == 0 && depth > 0:
		return g.alias(g.joinTree(depth - 1))
	case n == 1 && len(g.shared) > 0:
		return g.alias(pick(g, g.shared...))
	case n == 2:
		return g.alias(g.query(scope{}, nil))
	case n <= 4:
		return g.alias(g.byKey())
	}
	return g.alias(pick(g, g.tables...).relation())
}

// byKey returns a table's keys, each with a measure of its rows.
func (g *generator) byKey() relation {
	from := g.alias(pick(g, g.tables...).relation())
	key := from.columns[keyColumn]
	call, measure := g.measure(from)
	return g.remembered(relation{
		sql:    "SELECT " + key.name + " AS k, " + call + " AS v FROM " + from.sql + " GROUP BY " + key.name,
		fields: []field{{name: "k", kind: integer}, {name: "v", kind: integer}},
		rows: func() []row {
			groups := partition(from.rows(), func(r row) row { return row{r[keyColumn]} })
			return mapped(groups, func(rows []row) row { return row{rows[0][keyColumn], measure(rows)} })
		},
	})
}

// measure returns an aggregate of a table's v, and what it makes of some rows.
func (g *generator) measure(from source) (string, func([]row) value) {
	name := pick(g, "COUNT", "MIN", "MAX", "SUM")
	return name + "(" + from.columns[valueColumn].name + ")", func(rows []row) value {
		values := filtered(mapped(rows, func(r row) value { return r[valueColumn] }), func(v value) bool { return v != nil })
		switch {
		case name == "COUNT":
			return int64(len(values))
		case len(values) == 0:
			return nil
		case name == "MIN":
			return slices.MinFunc(values, compare)
		case name == "MAX":
			return slices.MaxFunc(values, compare)
		}
		var sum int64
		for _, v := range values {
			sum += v.(int64)
		}
		return sum
	}
}

// integerOf returns one of some columns that holds integers, and most often a key.
func (g *generator) integerOf(columns []*variable) scalar {
	integers := filtered(columns, func(c *variable) bool { return c.kind == integer })
	if keys := filtered(integers, func(c *variable) bool { return c.name[len(c.name)-1] == 'k' }); len(keys) > 0 && g.chance(75) {
		integers = keys
	}
	if len(integers) == 0 {
		return g.constant(integer)
	}
	return pick(g, integers...).scalar()
}

func (g *generator) joinCondition(left, right []*variable) scalar {
	key := func() scalar { return comparison(g.integerOf(left), "=", g.integerOf(right)) }
	switch g.IntN(10) {
	case 0:
		return g.link(scope{columns: slices.Concat(left, right)}, left, right)
	case 1:
		return and(key(), key())
	case 2:
		return and(key(), g.joinFilter(slices.Concat(left, right)))
	}
	return key()
}

func (g *generator) joinFilter(columns []*variable) scalar {
	simple := func() scalar { return comparison(g.integerOf(columns), g.comparator(), g.constant(integer)) }
	switch g.IntN(8) {
	case 0:
		return or(and(simple(), simple()), and(simple(), simple()))
	case 1:
		return g.condition(scope{columns: columns}, 1)
	case 2:
		return comparison(g.integerOf(columns), pick(g, "=", g.comparator()), g.integerOf(columns))
	}
	return simple()
}

// correlated returns a condition on the rows of a table that go with the outer row.
func (g *generator) correlated(outer []*variable) scalar {
	inner := g.alias(pick(g, g.tables...).relation())
	inner = g.filter(inner, "WHERE", g.joinCondition(outer, inner.columns))
	if g.chance(50) {
		exists := scalar{"EXISTS (SELECT 1 FROM " + inner.sql + ")", boolean, func() value { return len(inner.rows()) > 0 }}
		return pick(g, exists, not(exists))
	}
	call, measure := g.measure(inner)
	subquery := scalar{"(SELECT " + call + " FROM " + inner.sql + ")", integer, func() value { return measure(inner.rows()) }}
	return comparison(pick(g, g.integerOf(outer), g.constant(integer)), pick(g, g.comparator(), notDistinct), subquery)
}
