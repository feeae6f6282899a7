// Package estimate guesses how many rows each step of a logical plan yields, from the sizes of its tables and samples of them.
//
// Where a sample says nothing, it assumes what is usual: columns are independent, values are spread evenly,
// and of two columns that are joined, the one with fewer values has none that the other lacks.
package estimate

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

const (
	// assumedRows stands for the size of a table that does not tell it.
	assumedRows = 1e7
	// fanOut stands for the length of a list, and the number of windows that hold a row.
	fanOut = 4
	// mostRows keeps the size of a product of many tables finite.
	mostRows = 1e30
)

// Relation is what is expected of a step's output.
type Relation struct {
	Rows float64
	// Read counts those of the tables upstream.
	Read float64
	// Endless is set if a table upstream has no end. Rows then goes by what that has so far.
	Endless bool
	// Blind is set if a finite table upstream does not tell its size.
	Blind   bool
	columns map[int]Column
}

// Column is what is expected of the values of a column or an expression.
type Column struct {
	// domain counts the values that it draws on. A filter on other columns leaves that as it is.
	domain float64
	// value, if set, computes it for the rows of a table's sample.
	value *expr.Expr
	origin
}

// origin is one use of a table. Columns are of the same rows only if they have the same origin.
type origin struct {
	*table
	use uint64
}

// Estimator estimates the nodes of some queries, and those that are derived from them. Its zero value is ready for Expect.
type Estimator struct {
	nodes  []plan.Node
	tables map[*plan.Table]*table
	known  map[plan.Node]Relation
}

// Expect gives it the queries' nodes, each after its inputs. It samples their tables once it is first asked about one.
func (e *Estimator) Expect(nodes []plan.Node) { e.nodes = nodes }

// Of returns what is expected of a node.
func (e *Estimator) Of(n plan.Node) Relation {
	if e.tables == nil {
		e.tables, e.known = sampleTables(e.nodes), map[plan.Node]Relation{}
	}
	r, ok := e.known[n]
	if !ok {
		r = e.derive(n, xslices.Map(n.Inputs(), e.Of))
		r.Rows = min(max(r.Rows, 1), mostRows)
		e.known[n] = r
	}
	return r
}

func (e *Estimator) derive(n plan.Node, inputs []Relation) Relation {
	r := Beside(inputs...)
	switch n := n.(type) {
	case *plan.Scan:
		return e.scan(n)
	case *plan.Values:
		r.Rows = float64(len(n.Rows))
	case *plan.Filter:
		return r.filtered(n.Condition.Terms(expr.And))
	case *plan.Project:
		r.columns = make(map[int]Column, len(n.Outputs))
		for _, o := range n.Outputs {
			r.columns[o.ID] = inputs[0].Column(o.Expr)
		}
	case *plan.Join:
		r.Rows = JoinRows(n.Kind, inputs[0].Rows, inputs[1].Rows, r.Match(n.Condition.Terms(expr.And), n.Right))
	case *plan.Aggregate:
		r.Rows = r.groups(n.Input, n.Keys)
	case *plan.Top:
		if n.Count != plan.Unlimited {
			r.Rows = min(r.Rows, r.groups(n.Input, n.Partition)*float64(n.Count))
		}
	case *plan.Union:
		return union(r, n, inputs)
	case *plan.Unnest:
		r.Rows *= fanOut
	case *plan.AssignWindows:
		if n.Spec.Step != 0 {
			r.Rows *= fanOut
		}
	}
	return r
}

// Beside returns a relation with the columns of some others, and as many rows as the first.
func Beside(relations ...Relation) (all Relation) {
	if len(relations) == 1 {
		return relations[0]
	}
	all.columns = map[int]Column{}
	for i, r := range slices.Backward(relations) {
		all.Rows, all.Read, all.Endless, all.Blind = r.Rows, all.Read+r.Read, all.Endless || r.Endless, all.Blind || r.Blind
		for id, c := range r.columns {
			c.use = c.use*131 + uint64(i) + 1
			all.columns[id] = c
		}
	}
	return all
}

func (e *Estimator) scan(n *plan.Scan) Relation {
	t := e.tables[original(n.Table)]
	r := Relation{Rows: t.rows, Read: t.rows, Endless: !n.Table.Info.Finite, Blind: n.Table.Info.Finite && t.Sample == nil, columns: map[int]Column{}}
	for i, c := range n.Outputs {
		r.columns[c.ID] = t.column(n.Fields[i])
	}
	return r
}

func union(r Relation, n *plan.Union, branches []Relation) Relation {
	r.Rows, r.columns = 0, map[int]Column{}
	for i, branch := range branches {
		r.Rows += branch.Rows
		for j, id := range n.Branches[i].Columns {
			r.columns[n.Outputs[j].ID] = Column{domain: max(r.columns[n.Outputs[j].ID].domain, branch.column(id).domain)}
		}
	}
	return r
}

func (r Relation) column(id int) Column {
	if c, ok := r.columns[id]; ok {
		return c
	}
	return Column{domain: r.Rows}
}

// Column returns what is expected of an expression over r.
func (r Relation) Column(e *expr.Expr) Column {
	if e.Op == expr.Column {
		return r.column(e.Index)
	}
	c := Column{domain: 1}
	for _, id := range e.Columns() {
		c.domain = min(c.domain*r.column(id).domain, mostRows)
	}
	if t, value := r.overSample(e); value != nil && !e.CanFail() {
		c = Column{min(c.domain, t.distinct(value)), value, t}
	}
	return c
}

// Distinct returns how many different values an expression has in r.
func (r Relation) Distinct(e *expr.Expr) float64 { return drawn(r.Rows, r.Column(e).domain) }

// drawn returns how many different values some rows have, if they draw them from a domain.
func drawn(rows, domain float64) float64 { return math.Max(min(rows, domain), 1) }

// groups returns how many groups some columns make of r, which is n's.
func (r Relation) groups(n plan.Node, ids []int) float64 {
	columns, product := n.Columns(), 1.0
	keys := xslices.Map(ids, func(id int) *expr.Expr { return plan.Find(columns, id).Ref() })
	for _, key := range keys {
		product = min(product*r.Column(key).domain, mostRows)
	}
	if t, all := r.overSample(&expr.Expr{Op: expr.Coalesce, Args: keys}); all != nil && len(keys) > 1 {
		product = min(product, t.distinct(all.Args...))
	}
	return drawn(r.Rows, product)
}

// overSample returns e over the sample of the one table that all its columns come from, if there is such a table.
func (r Relation) overSample(e *expr.Expr) (from origin, _ *expr.Expr) {
	by := map[int]*expr.Expr{}
	for _, id := range e.Columns() {
		c := r.column(id)
		if c.value == nil || from.table != nil && c.origin != from {
			return from, nil
		}
		from, by[id] = c.origin, c.value
	}
	if from.table == nil || e.Volatility() != expr.Immutable {
		return from, nil
	}
	return from, plan.Substitute(e, by)
}
