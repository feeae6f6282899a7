package randomquery

import (
	"fmt"
	"slices"
	"strings"
)

// pattern is a MATCH_RECOGNIZE clause. While it is evaluated, taken has each variable's rows so far.
type pattern struct {
	input     []field
	time      int
	variables []patternVariable
	within    instant
	taken     [][]row
}

type patternVariable struct {
	name string
	quantifier
	condition scalar
}

type quantifier struct {
	suffix      string
	least, most int
	// greedy is set if no later variable gets a row that this one could take.
	greedy bool
}

const many = 1 << 30

var quantifiers = []quantifier{
	{"", 1, 1, false}, {"{2}", 2, 2, false}, // only these may end a pattern
	{"?", 0, 1, false}, {"+", 1, many, true}, {"*", 0, many, true}, {"{2,}", 2, many, true}, {"+?", 1, many, false}, {"*?", 0, many, false},
}

// match returns the matches of a pattern in a relation. A row with no time is in none.
func (g *generator) match(input relation, time field) source {
	p := g.pattern(input.fields, time)
	columns := variablesOf(input.fields)
	by := order{{sql: time.name, column: p.time, nullsFirst: true}}
	if !input.ordered {
		by = append(by, g.order(columns, false)...)
	}
	keys := some(g, g.between(0, 1), withRole(columns, noRole))
	fields := append(mapped(keys, func(v *variable) field { return v.field }), field{g.name("m"), timestamp, eventTime})
	measures := []scalar{p.reference(g, g.IntN(len(p.variables)), p.time)}
	for range g.between(1, 2) {
		measures = append(measures, p.reference(g, g.IntN(len(p.variables)), g.IntN(len(columns))))
		fields = append(fields, field{name: g.name("m"), kind: measures[len(measures)-1].kind})
	}
	for i := range measures {
		measures[i].sql += " AS " + fields[len(keys)+i].name
	}
	var partitionBy string
	if len(keys) > 0 {
		partitionBy = "PARTITION BY " + list(keys, nameOf) + " "
	}
	skip := pick(g, "TO NEXT ROW", "PAST LAST ROW")
	return g.alias(relation{
		sql: fmt.Sprintf("%s MATCH_RECOGNIZE (%s%s MEASURES %s AFTER MATCH SKIP %s %s)",
			input.nested(), partitionBy, by.sql(), list(measures, sqlOf), skip, p.sql()),
		named: true, fields: fields,
		rows: func() (rows []row) {
			keyOf := func(r row) row { g.visit(columns, r); return valuesOf(keys) }
			timed := filtered(input.rows(), func(r row) bool { return r[p.time] != nil })
			for _, part := range partition(by.sorted(timed), keyOf) {
				p.matches(g, part, skip == "TO NEXT ROW", func() { rows = append(rows, slices.Concat(keyOf(part[0]), evalAll(measures))) })
			}
			return rows
		},
	})
}

func (g *generator) pattern(input []field, time field) *pattern {
	p := &pattern{input: input, time: slices.Index(input, time), within: pick(g, 0, g.seconds(1, 4), g.seconds(3, 9))}
	n := g.between(1, 3)
	for i := range n {
		q := pick(g, quantifiers...)
		if i == n-1 {
			q = pick(g, quantifiers[0], quantifiers[0], quantifiers[1])
		}
		p.variables = append(p.variables, patternVariable{name: fmt.Sprint("P", i), quantifier: q})
		column := g.IntN(len(input))
		own := p.pickRow("%s", i, column, func(rows []row) []row { return rows[max(0, len(rows)-1):] })
		other := p.reference(g, g.IntN(i+1), column)
		if other.kind != own.kind {
			own, other = other, g.constant(other.kind)
		}
		p.variables[i].condition = comparison(own, g.comparator(), pick(g, other, g.constant(own.kind)))
		if !q.greedy && g.chance(50) {
			p.variables[i].condition = always
		}
	}
	return p
}

// pickRow reads a column of the first of the rows that choose leaves of a variable's.
func (p *pattern) pickRow(format string, variable, column int, choose func([]row) []row) scalar {
	name := p.variables[variable].name + "." + p.input[column].name
	return scalar{fmt.Sprintf(format, name), p.input[column].kind, func() value {
		if rows := choose(p.taken[variable]); len(rows) > 0 {
			return rows[0][column]
		}
		return nil
	}}
}

// reference returns a value of a variable's rows. That of the time column is a time.
func (p *pattern) reference(g *generator, variable, column int) scalar {
	present := func(rows []row) []row { return filtered(rows, func(r row) bool { return r[column] != nil }) }
	switch n := g.IntN(6); {
	case n == 0 && column != p.time:
		count := p.pickRow("COUNT(%s)", variable, column, nil)
		return scalar{count.sql, integer, func() value { return int64(len(present(p.taken[variable]))) }}
	case n == 1:
		return p.pickRow("MAX(%s)", variable, column, func(rows []row) []row { return order{{column: column, descending: true}}.sorted(rows) })
	case n <= 3:
		return p.pickRow("FIRST(%s)", variable, column, func(rows []row) []row { return rows })
	}
	back := g.IntN(2)
	return p.pickRow(fmt.Sprintf("LAST(%%s, %d)", back), variable, column, func(rows []row) []row {
		if len(rows) <= back {
			return nil
		}
		return rows[len(rows)-1-back:]
	})
}

func (p *pattern) sql() string {
	sql := "PATTERN (" + strings.Join(mapped(p.variables, func(v patternVariable) string { return v.name + v.suffix }), " ") + ")"
	if p.within > 0 {
		sql += " WITHIN " + p.within.interval()
	}
	return sql + " DEFINE " + list(p.variables, func(v patternVariable) string { return v.name + " AS " + v.condition.sql })
}

// matches calls found for each match in a partition. Of those with one start, the shortest wins.
// Without WITHIN, an attempt that is still open at the last row keeps later ones waiting.
func (p *pattern) matches(g *generator, rows []row, overlap bool, found func()) {
	for len(rows) > 0 {
		near := filtered(rows, func(r row) bool { return p.within == 0 || r[p.time].(instant)-rows[0][p.time].(instant) < p.within })
		g.steps += len(rows)
		length, open := 1, false
		for p.taken = make([][]row, len(p.variables)); length <= len(near) && !p.fits(g, 0, near[:length], &open); length++ {
			if !open {
				length = len(near)
			} else if open = false; length == len(near) && p.within == 0 {
				return
			}
		}
		if length <= len(near) {
			found()
		}
		if overlap || length > len(near) {
			length = 1
		}
		rows = rows[length:]
	}
}

// fits reports whether the variables from i on can take exactly the given rows,
// and if so leaves them taken. It sets open if they might with more rows.
func (p *pattern) fits(g *generator, i int, rows []row, open *bool) bool {
	if g.step(); i == len(p.variables) {
		return len(rows) == 0
	}
	v, had := p.variables[i], p.taken[i]
	takes := false
	if len(had) < v.most && len(rows) == 0 {
		*open = true
	} else if len(had) < v.most {
		p.taken[i] = append(slices.Clip(had), rows[0])
		if takes = v.condition.eval() == true; takes && p.fits(g, i, rows[1:], open) {
			return true
		}
		p.taken[i] = had
	}
	return len(had) >= v.least && (!takes || !v.greedy) && p.fits(g, i+1, rows, open)
}
