package randomquery

import (
	"math"
	"slices"
	"strings"
)

// aggregation is an aggregate function with its arguments.
type aggregation struct {
	kind kind
	// format spells it, with @ where an OVER clause would go.
	format string
	of     func(rows []row) value
}

func (a aggregation) sql(over string) string { return strings.ReplaceAll(a.format, "@", over) }

// reducer is an aggregate function. It sees only rows whose last argument is not NULL, and at least one.
type reducer struct {
	name string
	args []kind
	// order is set if the order of the rows matters.
	order  bool
	reduce func(args []row) value
}

func reducersTo(k, other kind) []reducer {
	byLast := func(a, b row) int { return compare(a[len(a)-1], b[len(b)-1]) }
	least := func(args []row) value { return slices.MinFunc(args, byLast)[0] }
	greatest := func(args []row) value { return slices.MaxFunc(args, byLast)[0] }
	all := []reducer{
		{"MIN", []kind{k}, false, least},
		{"MAX", []kind{k}, false, greatest},
		{"ARG_MIN", []kind{k, other}, true, least},
		{"ARG_MAX", []kind{k, other}, true, greatest},
		{"FIRST_VALUE", []kind{k}, true, func(args []row) value { return args[0][0] }},
		{"LAST_VALUE", []kind{k}, true, func(args []row) value { return args[len(args)-1][0] }},
	}
	var own []reducer
	switch k {
	case integer:
		own = []reducer{
			{"COUNT", []kind{other}, false, func(args []row) value { return int64(len(args)) }},
			{"SUM", []kind{k}, false, func(args []row) value { return int64(sum(args)) }},
		}
	case fraction:
		own = []reducer{
			{"SUM", []kind{k}, false, func(args []row) value { return sum(args) }},
			{"AVG", []kind{min(other, k)}, false, func(args []row) value { return mean(args) }},
			{"VAR_POP", []kind{min(other, k)}, false, func(args []row) value {
				return mean(mapped(args, func(r row) row { return row{math.Pow(number(r[0])-mean(args), 2)} }))
			}},
			{"MEDIAN", []kind{min(other, k)}, false, median},
		}
	case text:
		own = []reducer{{"LISTAGG", []kind{k}, true, func(args []row) value {
			return strings.Join(mapped(args, func(r row) string { return r[0].(string) }), ",")
		}}}
	case boolean:
		own = []reducer{{"BOOL_AND", []kind{k}, false, least}, {"BOOL_OR", []kind{k}, false, greatest}}
	}
	return slices.Concat(all, own, own, own)
}

func sum(args []row) (total float64) {
	for _, r := range args {
		total += number(r[0])
	}
	return total
}

func mean(args []row) float64 { return sum(args) / float64(len(args)) }

// rounded makes a value short in binary, and drops the last digits, in which two right answers may differ.
func (a aggregation) rounded() aggregation {
	return aggregation{a.kind, "(FLOOR(" + a.format + " * 16 + 0.00137) / 16)", func(rows []row) value {
		if v := a.of(rows); v != nil {
			return math.Floor(v.(float64)*16+0.00137) / 16
		}
		return nil
	}}
}

func median(args []row) value {
	numbers := mapped(args, func(r row) float64 { return number(r[0]) })
	slices.Sort(numbers)
	return (numbers[len(numbers)/2] + numbers[(len(numbers)-1)/2]) / 2
}

// aggregation returns a call over the scope's columns. If their rows come in no known
// order, a function that needs one is given its own or, under OVER, is not chosen.
func (g *generator) aggregation(s scope, k kind, ordered, over bool) aggregation {
	s.outer = nil // a call that read only outer columns would belong to the outer query
	if k == integer && g.chance(25) {
		return aggregation{k, "COUNT(*)@", func(rows []row) value { return int64(len(rows)) }}
	}
	f := pick(g, filtered(reducersTo(k, g.kind()), func(f reducer) bool { return !f.order || ordered || !over })...)
	args := mapped(f.args, func(k kind) scalar { return g.scalar(s, k, pick(g, 0, 0, 1)) })
	inexact := f.name == "AVG" || f.name == "VAR_POP" || f.name == "SUM" && k == fraction && g.chance(50)
	if inexact && g.chance(50) {
		args[0] = strict(k, "(%s * 0.1e0)", func(r row) value { return number(r[0]) * 0.1 }, args[0])
	}
	inside, unique, keep := list(args, sqlOf), !f.order && g.chance(20), always
	if unique {
		inside = "DISTINCT " + inside
	}
	var by order
	if f.order && !over && (!ordered || g.chance(30)) {
		by = g.order(s.columns, ordered)
		inside += " " + by.sql()
	}
	format := f.name + "(" + inside + ")"
	if g.chance(15) && (!over || !strings.HasSuffix(f.name, "_VALUE")) {
		keep = g.condition(s.flat(), 1)
		format += " FILTER (WHERE " + keep.sql + ")"
	}
	a := aggregation{k, format + "@", func(rows []row) value {
		var seen []row
		for _, r := range by.sorted(rows) {
			g.visit(s.columns, r)
			if values := evalAll(args); keep.eval() == true && values[len(values)-1] != nil {
				seen = append(seen, values)
			}
		}
		if unique {
			seen = distinct(seen)
		}
		if len(seen) == 0 && f.name != "COUNT" {
			return nil
		}
		return f.reduce(seen)
	}}
	if inexact {
		return a.rounded()
	}
	return a
}

// grouping is a GROUP BY clause. The zero value is none.
type grouping struct {
	sql    string
	keys   []scalar
	fields []*variable // one for each key
	sets   [][]int     // the keys that each grouping set leaves out
}

func (g *generator) grouping(from source) grouping {
	keys := some(g, pick(g, 0, 1, 1, 1, 2, 2), filtered(from.columns, func(c *variable) bool { return c.role == noRole || g.chance(30) }))
	if len(withRole(from.columns, windowEnd)) > 0 && g.chance(90) {
		return g.groupingBy(slices.Concat(g.bounds(from), withRole(keys, noRole)))
	}
	by := g.groupingBy(keys)
	switch n := g.IntN(12); {
	case n == 0 && len(keys) > 0:
		by.sql, by.sets = "ROLLUP ("+by.sql+")", [][]int{{}, {0, 1}, {1}}[:1+len(keys)]
	case n == 1 && len(keys) == 2:
		by.sql, by.sets = "CUBE ("+by.sql+")", [][]int{{}, {0}, {1}, {0, 1}}
	}
	return by
}

func (g *generator) groupingBy(columns []*variable) (by grouping) {
	for _, c := range columns {
		key, computed := c.scalar(), c.kind == integer && g.chance(15)
		if computed {
			key = strict(integer, "MOD(%s, 2)", func(r row) value { return r[0].(int64) % 2 }, key)
		}
		by.keys = append(by.keys, key)
		by.fields = append(by.fields, &variable{field: field{key.sql, key.kind, c.role}, computed: computed})
	}
	by.sql = list(by.keys, sqlOf)
	return by
}

// aggregate adds GROUP BY and perhaps HAVING. The first call is of the given kind.
func (g *generator) aggregate(s scope, from source, by grouping, first kind) source {
	var calls []aggregation
	grouped := source{sql: from.sql, columns: slices.Clone(by.fields)}
	for _, k := range append([]kind{first}, repeat(g.between(0, 2), g.kind)...) {
		calls = append(calls, g.aggregation(s.with(from.columns), k, from.ordered, false))
		grouped.columns = append(grouped.columns, &variable{field: field{name: calls[len(calls)-1].sql(""), kind: k}, computed: true})
	}
	if len(by.keys) > 0 {
		grouped.sql += "\nGROUP BY " + by.sql
	}
	if len(by.keys) == 0 || g.chance(60) {
		grouped.lead = grouped.columns[len(by.keys)]
	}
	if by.sets == nil {
		by.sets = [][]int{nil}
	}
	grouped.rows = func() (rows []row) {
		input := from.rows()
		for _, omitted := range by.sets {
			keyOf := func(r row) row {
				g.visit(from.columns, r)
				key := evalAll(by.keys)
				for i := range key {
					if slices.Contains(omitted, i) {
						key[i] = nil
					}
				}
				return key
			}
			results := func(group []row) row { return mapped(calls, func(a aggregation) value { return a.of(group) }) }
			for _, group := range partition(input, keyOf) {
				rows = append(rows, slices.Concat(keyOf(group[0]), results(group)))
			}
			if len(input) == 0 && len(omitted) >= len(by.keys) {
				rows = append(rows, slices.Concat(make(row, len(by.keys)), results(nil)))
			}
		}
		return rows
	}
	if g.chance(20) {
		return g.filter(grouped, "HAVING", g.condition(s.with(grouped.columns), 1))
	}
	return grouped
}
