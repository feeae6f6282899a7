package randomquery

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// analytic is a window function. It is given a partition's rows in order, and the index of one.
type analytic struct {
	sql  string
	kind kind
	at   func(rows []row, i int) value
}

// overClause is a PARTITION BY and an ORDER BY.
type overClause struct {
	scope
	partition []*variable
	order     order
	// strict is set if the order of any two rows is known, or they are equal.
	strict bool
}

func (w overClause) sql(frame string) string {
	var clauses []string
	if len(w.partition) > 0 {
		clauses = append(clauses, "PARTITION BY "+list(w.partition, nameOf))
	}
	return " OVER (" + strings.Join(append(clauses, w.order.sql()), " ") + frame + ")"
}

// over adds window functions, and perhaps QUALIFY.
func (g *generator) over(s scope, from source) source {
	s, g.holdsBack = s.with(from.columns).flat(), g.holdsBack || g.watermarked
	if g.chance(45) {
		w := g.overClause(s, from, true)
		ranked := g.analyse(from, w, []analytic{g.ranking(w)})
		bound := int64(pick(g, 1, 1, 1, 2, 3))
		most := scalar{literal(bound), integer, func() value { return bound }}
		ranked.ordered = false
		return g.filter(ranked, "QUALIFY", comparison(ranked.columns[len(from.columns)].scalar(), pick(g, "<=", "<=", "=", "<"), most))
	}
	result := from
	for i := range pick(g, 1, 1, 2) {
		// Two orders might number equal rows differently, so only the first may tell them apart.
		w := g.overClause(s, from, i == 0)
		result = g.analyse(result, w, repeat(g.between(1, 2), func() analytic { return g.analytic(w) }))
	}
	if g.chance(15) {
		first := result.columns[len(from.columns)].scalar()
		return g.filter(result, "QUALIFY", comparison(first, g.comparator(), g.constant(first.kind)))
	}
	return result
}

func (g *generator) overClause(s scope, from source, mayBeStrict bool) overClause {
	w := overClause{scope: s, partition: some(g, pick(g, 0, 1, 1, 1, 2), withRole(from.columns, noRole))}
	if g.chance(70) {
		w.partition = append(w.partition, g.bounds(from)...)
	}
	w.strict = from.ordered || mayBeStrict && g.chance(60)
	w.order = g.order(from.columns, from.ordered || !w.strict)
	return w
}

// analyse adds a column for each function.
func (g *generator) analyse(from source, w overClause, calls []analytic) source {
	result := from
	for _, c := range calls {
		result.columns = append(slices.Clip(result.columns), &variable{field: field{name: c.sql, kind: c.kind}, computed: true})
	}
	result.rows = func() []row {
		rows := slices.Clone(from.rows())
		indexes := make([]int, len(rows))
		for i := range indexes {
			indexes[i] = i
		}
		slices.SortStableFunc(indexes, func(a, b int) int { return w.order.compare(rows[a], rows[b]) })
		for _, members := range partition(indexes, func(i int) row {
			g.visit(from.columns, rows[i])
			return valuesOf(w.partition)
		}) {
			sorted := mapped(members, func(i int) row { return rows[i] })
			for i, member := range members {
				rows[member] = slices.Concat(sorted[i], mapped(calls, func(c analytic) value { return c.at(sorted, i) }))
			}
		}
		return rows
	}
	return result
}

func (g *generator) ranking(w overClause) analytic {
	if w.strict && g.chance(70) {
		return analytic{"ROW_NUMBER()" + w.sql(""), integer, func(_ []row, i int) value { return int64(i + 1) }}
	}
	name := pick(g, "RANK()", "DENSE_RANK()")
	return analytic{name + w.sql(""), integer, func(rows []row, i int) value {
		before := filtered(rows, func(r row) bool { g.step(); return w.order.compare(r, rows[i]) < 0 })
		if name == "DENSE_RANK()" {
			before = slices.CompactFunc(before, func(a, b row) bool { return w.order.compare(a, b) == 0 })
		}
		return int64(len(before) + 1)
	}}
}

func (g *generator) analytic(w overClause) analytic {
	switch n := g.IntN(10); {
	case n < 2:
		return g.ranking(w)
	case n < 4 && w.strict:
		return g.neighbour(w)
	case n == 4 && g.disrupts(60):
		return g.distribution(w)
	}
	sql, within := g.frame(w)
	a := g.aggregation(w.scope, g.kind(), w.strict, true)
	return analytic{a.sql(w.sql(sql)), a.kind, func(rows []row, i int) value {
		var frame []row
		for j, r := range rows {
			if g.step(); within(rows, i, j) {
				frame = append(frame, r)
			}
		}
		return a.of(frame)
	}}
}

// distribution returns NTILE, or CUME_DIST as a count of rows.
func (g *generator) distribution(w overClause) analytic {
	if n := g.between(1, 4); w.strict && g.chance(50) {
		return analytic{fmt.Sprintf("NTILE(%d)%s", n, w.sql("")), integer, func(rows []row, i int) value {
			var buckets []int64
			for j := range rows {
				buckets = append(buckets, int64(j%n+1))
			}
			slices.Sort(buckets)
			return buckets[i]
		}}
	}
	return analytic{"FLOOR(CUME_DIST()" + w.sql("") + " * 64)", fraction, func(rows []row, i int) value {
		upTo := filtered(rows, func(r row) bool { g.step(); return w.order.compare(r, rows[i]) <= 0 })
		return float64(64 * len(upTo) / len(rows))
	}}
}

// neighbour returns LAG or LEAD.
func (g *generator) neighbour(w overClause) analytic {
	k, name, distance := g.kind(), pick(g, "LAG", "LAG", "LEAD"), pick(g, 0, 1, 1, 1, 2)
	e, otherwise := g.scalar(w.scope, k, 1), g.scalar(w.scope, k, 0)
	sql := fmt.Sprintf("%s(%s, %d, %s)", name, e.sql, distance, otherwise.sql)
	if name == "LAG" {
		distance = -distance
	}
	return analytic{sql + w.sql(""), k, func(rows []row, i int) value {
		if j := i + distance; 0 <= j && j < len(rows) {
			g.visit(w.columns, rows[j])
			return e.eval()
		}
		g.visit(w.columns, rows[i])
		return otherwise.eval()
	}}
}

// frame returns a frame, and whether that of row i holds row j.
func (g *generator) frame(w overClause) (sql string, within func(rows []row, i, j int) bool) {
	unbounded, key := math.Inf(1), w.order[0]
	keyKind, byRows := w.columns[key.column].kind, w.strict && g.chance(50)
	from, to := pick(g, -unbounded, -unbounded, 0), pick(g, 0, 0, 0, 0, unbounded)
	if byRows || len(w.order) == 1 && (keyKind == integer || keyKind == timestamp) {
		from, to = pick(g, -unbounded, -3, -2, -1, 0, 1), pick(g, -1, 0, 0, 0, 0, 2, unbounded)
		from = min(from, to)
	}
	if byRows {
		return " ROWS " + frameBounds(from, to, "%v"), func(_ []row, i, j int) bool { return from <= float64(j-i) && float64(j-i) <= to }
	}
	offset, unit := "%v", 1.0
	if keyKind == timestamp {
		offset, unit = "INTERVAL '%v' SECOND", float64(second)
	}
	if from != -unbounded || to != 0 || g.chance(50) {
		sql = " RANGE " + frameBounds(from, to, offset)
	}
	return sql, func(rows []row, i, j int) bool {
		side, a, b := float64(w.order.compare(rows[j], rows[i])), rows[i][key.column], rows[j][key.column]
		switch {
		case a == nil && side == 0: // the NULLs are one another's whole range
			return true
		case a == nil || b == nil:
			side *= math.MaxFloat64
		case len(w.order) == 1 && keyKind != text:
			side *= math.Abs(number(a)-number(b)) / unit
		}
		return from <= side && side <= to
	}
}

func frameBounds(from, to float64, offset string) string {
	bound := func(distance float64) string {
		length, side := fmt.Sprintf(offset, math.Abs(distance)), " FOLLOWING"
		if math.IsInf(distance, 0) {
			length = "UNBOUNDED"
		}
		switch {
		case distance == 0:
			return "CURRENT ROW"
		case distance < 0:
			side = " PRECEDING"
		}
		return length + side
	}
	return "BETWEEN " + bound(from) + " AND " + bound(to)
}
