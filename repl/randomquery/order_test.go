package randomquery

import (
	"fmt"
	"slices"
)

type sortKey struct {
	sql                    string
	column                 int
	descending, nullsFirst bool
}

type order []sortKey

func (o order) sql() string { return "ORDER BY " + list(o, func(k sortKey) string { return k.sql }) }

func (o order) compare(a, b row) int {
	for _, key := range o {
		x, y := a[key.column], b[key.column]
		reversed := key.descending
		if x == nil || y == nil {
			reversed = !key.nullsFirst
		}
		if reversed {
			x, y = y, x
		}
		if c := compare(x, y); c != 0 {
			return c
		}
	}
	return 0
}

func (o order) sorted(rows []row) []row {
	return slices.SortedStableFunc(slices.Values(rows), o.compare)
}

func (g *generator) sortKey(columns []*variable, i int) sortKey {
	key := sortKey{sql: columns[i].name, column: i, descending: g.disrupts(35)}
	if key.nullsFirst = !key.descending; key.descending {
		key.sql += " DESC"
	}
	if g.chance(15) {
		key.nullsFirst = !key.nullsFirst
		key.sql += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.nullsFirst]
	}
	return key
}

// order returns an order by a few columns or, unless ties are allowed, by all.
func (g *generator) order(columns []*variable, ties bool) order {
	indexes := g.Perm(len(columns))
	if i := slices.IndexFunc(indexes, func(i int) bool { return columns[i].role == eventTime }); i >= 0 && g.timely && g.chance(75) {
		indexes[0], indexes[i] = indexes[i], indexes[0]
	}
	if ties {
		indexes = indexes[:min(len(indexes), pick(g, 1, 1, 2))]
	}
	return mapped(indexes, func(i int) sortKey { return g.sortKey(columns, i) })
}

// limit adds ORDER BY, LIMIT and OFFSET.
func (g *generator) limit(r relation, count int) relation {
	var by order
	if !r.ordered || g.holdsBack || g.chance(75) { // with no order, LIMIT takes rows as they come
		by = g.order(variablesOf(r.fields), r.ordered)
		r.sql += "\n" + by.sql()
	}
	r.sql += fmt.Sprint(" LIMIT ", count)
	all, offset := r.rows, pick(g, 0, 0, 0, 1, 3)
	if offset > 0 {
		r.sql += fmt.Sprint(" OFFSET ", offset)
	}
	r.ordered, r.limited = false, true
	r.rows = func() []row {
		rows := by.sorted(all())
		return rows[min(offset, len(rows)):min(offset+count, len(rows))]
	}
	return r
}
