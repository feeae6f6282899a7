package randomquery

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// generator makes one case, and holds what its naive evaluation reads.
type generator struct {
	*rand.Rand
	// watermarked is set if the tables have watermarks, and timely if the query favours steps in time.
	watermarked, timely bool
	// pipeline is set if it favours those that hand the watermark on.
	pipeline     bool
	earlyResults bool
	tables       []*table
	versioned    *table     // only temporal joins read it
	definitions  []string   // of the WITH clause
	shared       []relation // those of them that any query may read
	favourite    windowing  // used often, so that windows meet in joins
	names        int
	// holdsBack is set once the query has a step whose rows may wait for a watermark or the clock.
	holdsBack bool

	now   instant // the batch's time
	epoch int     // changes with the tables' contents
	steps int     // rows visited in this epoch
}

// maxSteps bounds one naive evaluation. A case that needs more is given up.
const maxSteps = 200_000

type tooLarge struct{}

func (g *generator) step() {
	if g.steps++; g.steps > maxSteps {
		panic(tooLarge{})
	}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// disrupts is chance for a step whose result has no watermark, and so is rare in a pipeline.
func (g *generator) disrupts(percent int) bool {
	return g.chance(percent) && (!g.pipeline || g.chance(15))
}

func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g *generator) seconds(low, high int) instant { return instant(g.between(low, high)) * second }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

// some returns up to n of the items, in any order.
func some[T any](g *generator, n int, items []T) []T {
	return mapped(g.Perm(len(items))[:min(n, len(items))], func(i int) T { return items[i] })
}

func repeat[T any](n int, next func() T) []T {
	return mapped(make([]T, n), func(T) T { return next() })
}

// role says what a timestamp means, so that the generator can aim at the steps that use watermarks.
type role int

const (
	noRole role = iota
	eventTime
	windowStart
	windowEnd
)

type field struct {
	name string
	kind kind
	role role
}

// relation is a query or a table.
type relation struct {
	sql     string
	named   bool // sql is a name
	limited bool // sql ends with LIMIT
	fields  []field
	rows    func() []row
	// ordered is set if the rows are in an order that the product promises to break ties by.
	ordered bool
}

// nested spells the relation as an operand.
func (r relation) nested() string {
	if r.named {
		return r.sql
	}
	return "(" + r.sql + ")"
}

// variable is a column as expressions see it. It holds its value in the row being visited.
type variable struct {
	field
	value value
	// computed is set if its name is really an expression, which a subquery cannot refer to.
	computed bool
}

func (v *variable) scalar() scalar { return scalar{v.name, v.kind, func() value { return v.value }} }

func variablesOf(fields []field) []*variable {
	return mapped(fields, func(f field) *variable { return &variable{field: f} })
}

func nameOf(v *variable) string { return v.name }

func valuesOf(variables []*variable) row {
	return mapped(variables, func(v *variable) value { return v.value })
}

func withRole(variables []*variable, r role) []*variable {
	return filtered(variables, func(v *variable) bool { return v.role == r })
}

// source is a FROM clause, with those of the later clauses that have been added so far.
type source struct {
	sql     string
	columns []*variable
	rows    func() []row
	ordered bool
	// lead, if set, must be selected first.
	lead *variable
}

// visit gives the columns the values of a row.
func (g *generator) visit(columns []*variable, r row) {
	g.step()
	for i, c := range columns {
		c.value = r[i]
	}
}

// scope is what a piece of a query may use.
type scope struct {
	columns, outer []*variable
	depth          int // of the queries that it may nest
}

func (s scope) with(columns []*variable) scope { return scope{columns, s.outer, s.depth} }

// flat forbids subqueries.
func (s scope) flat() scope { return scope{s.columns, s.outer, 0} }

// inner is the scope of a subquery.
func (s scope) inner() scope {
	visible := filtered(s.columns, func(v *variable) bool { return !v.computed })
	return scope{outer: slices.Concat(s.outer, visible), depth: s.depth - 1}
}

// alias makes a relation an item of FROM.
func (g *generator) alias(r relation) source {
	name := g.name("t")
	columns := mapped(r.fields, func(f field) *variable {
		return &variable{field: field{name + "." + f.name, f.kind, f.role}}
	})
	return source{sql: r.nested() + " AS " + name, columns: columns, rows: r.rows, ordered: r.ordered}
}

// remembered evaluates a relation that reads no outer column once in each epoch.
func (g *generator) remembered(r relation) relation {
	var rows []row
	evaluate, epoch := r.rows, -1
	r.rows = func() []row {
		if epoch != g.epoch {
			rows, epoch = evaluate(), g.epoch
		}
		return rows
	}
	return r
}
