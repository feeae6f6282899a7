package bind

import (
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// projection turns expressions into columns, for the steps that take only columns.
type projection struct {
	b        *Binder
	input    plan.Node
	has      map[int]bool
	computed []plan.Output
	ids      expr.Identities
	known    map[int]plan.Column // by the identity of what each computes
}

func (b *Binder) project(input plan.Node) *projection {
	return &projection{b: b, input: input, has: idSet(input), known: map[int]plan.Column{}}
}

func idSet(n plan.Node) map[int]bool {
	set := map[int]bool{}
	for _, c := range n.Columns() {
		set[c.ID] = true
	}
	return set
}

// column returns a column that holds e: the input's own if e is one, and the same for equal ones.
func (p *projection) column(e *expr.Expr) plan.Column {
	if e.Op == expr.Column && p.has[e.Index] {
		return plan.Column{ID: e.Index, Name: e.Name, Type: e.Type}
	}
	c, ok := p.known[p.ids.Of(e)]
	if !ok {
		c = p.b.ids.New(label(e), e.Type)
		p.define(c, e)
	}
	return c
}

// label names a column that SQL has not named.
func label(e *expr.Expr) string {
	if e.Op == expr.Column {
		return e.Name
	}
	return plan.Label(e)
}

func (p *projection) id(e *expr.Expr) int {
	if e == nil {
		return plan.None
	}
	return p.column(e).ID
}

// define makes a new column hold e.
func (p *projection) define(c plan.Column, e *expr.Expr) {
	p.known[p.ids.Of(e)] = c
	p.computed = append(p.computed, plan.Output{Column: c, Expr: e})
}

// node returns the input with the new columns after its own.
func (p *projection) node() plan.Node { return p.b.extend(p.input, p.computed...) }

// extend returns input with further columns.
func (b *Binder) extend(input plan.Node, outputs ...plan.Output) plan.Node {
	if len(outputs) == 0 {
		return input
	}
	return b.compute(input, append(plan.Keep(input.Columns()), outputs...))
}

// compute returns a Project of outputs, with the subqueries that they read joined in upstream of it.
func (b *Binder) compute(input plan.Node, outputs []plan.Output) plan.Node {
	return &plan.Project{Input: b.joinSubqueries(input, plan.ExprsOf(outputs)...), Outputs: outputs}
}

// singleRow returns one row with no columns.
func singleRow() plan.Node { return &plan.Values{Rows: [][]*expr.Expr{nil}} }

func isSingleRow(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Outputs) == 0
}

// distinct returns the different values that some expressions take over input, as new columns.
func (b *Binder) distinct(input plan.Node, exprs ...*expr.Expr) plan.Node {
	project := b.compute(input, xslices.Map(exprs, func(e *expr.Expr) plan.Output { return b.ids.NewOutput(label(e), e) }))
	return &plan.Aggregate{Input: project, Keys: plan.IDsOf(project.Columns())}
}

// withFreshIDs returns r under new column IDs, so that a shared subplan can be joined with its other uses.
func (b *Binder) withFreshIDs(r relation) relation {
	project := &plan.Project{Input: r.node}
	renamed := map[int]plan.Column{}
	for _, c := range r.node.Columns() {
		o := b.ids.NewOutput(c.Name, c.Ref())
		project.Outputs, renamed[c.ID] = append(project.Outputs, o), o.Column
	}
	rename := func(c binding) binding {
		b.scanned[renamed[c.value.Index].ID] = b.tableOf(c)
		c.value = renamed[c.value.Index].Ref()
		return c
	}
	return relation{
		node:    project,
		columns: xslices.Map(r.columns, rename),
		carried: xslices.Map(r.carried, rename),
		order:   xslices.Map(r.order, func(k plan.SortKey) plan.SortKey { k.Column = renamed[k.Column].ID; return k }),
	}
}
