package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// domain is the distinct values of the outer columns that a correlated subquery reads. Pushing it down through the subquery computes
// the answers for all of those values at once, as in Neumann and Kemper's "Unnesting Arbitrary Queries".
type domain struct {
	b     *Binder
	at    ast.Node
	left  plan.Node
	outer []plan.Column // the columns of left that the subquery reads
	free  freeColumns
	exact bool // the subquery might fail for values outside the domain, so it must not be computed for them
}

// isRead reports whether a plan depends on the domain.
func (d *domain) isRead(n plan.Node) bool {
	free := d.free.of(n)
	return slices.ContainsFunc(d.outer, func(c plan.Column) bool { return free[c.ID] })
}

// mayFail reports whether a step that depends on the domain has an expression that can fail.
func (d *domain) mayFail(root plan.Node) (fails bool) {
	for n := range plan.Nodes(root) {
		if d.isRead(n) {
			plan.MapExprs(n, func(e *expr.Expr) *expr.Expr {
				fails = fails || e.CanFail()
				return e
			})
		}
	}
	return fails
}

// values returns the domain under new IDs.
func (d *domain) values() plan.Node {
	return d.b.distinct(d.left, xslices.Map(d.outer, plan.Column.Ref)...)
}

// notDistinct returns the condition that two copies of the domain's columns are equal, taking NULL as equal to NULL.
func (d *domain) notDistinct(these, those []plan.Column) *expr.Expr {
	terms := make([]*expr.Expr, len(these))
	for i := range these {
		terms[i] = d.b.negated(d.at, "is distinct from", these[i].Ref(), those[i].Ref())
	}
	return expr.NewAnd(terms...)
}

// rebind returns n over other inputs, reading the given columns in place of the outer ones.
func (d *domain) rebind(n plan.Node, columns []plan.Column, inputs ...plan.Node) plan.Node {
	by := map[int]*expr.Expr{}
	for i, c := range d.outer {
		by[c.ID] = columns[i].Ref()
	}
	return plan.MapExprs(plan.WithInputs(n, inputs...), func(e *expr.Expr) *expr.Expr { return plan.Substitute(e, by) })
}

// push returns what n yields for each value of the domain, with the columns that hold that value.
func (d *domain) push(n plan.Node) (plan.Node, []plan.Column) {
	d.b.countStep(d.at)
	if !d.isRead(n) {
		values := d.values()
		if isSingleRow(n) {
			return values, values.Columns()
		}
		return &plan.Join{Kind: algebra.InnerJoin, Left: values, Right: n, Condition: expr.Bool(true)}, values.Columns()
	}
	switch n := n.(type) {
	case *plan.Filter:
		if node, columns := d.substitute(n); node != nil {
			return node, columns
		}
	case *plan.Join:
		return d.pushJoin(n)
	case *plan.Union:
		return d.pushUnion(n)
	case *plan.TemporalJoin:
		if d.isRead(n.Right) {
			fail(d.at, "a table FOR SYSTEM_TIME AS OF cannot read an outer query; move the condition to ON")
		}
		left, columns := d.push(n.Left)
		return d.rebind(n, columns, left, n.Right), columns
	}
	input, columns := d.push(n.Inputs()[0])
	return d.partition(d.rebind(n, columns, input), columns), columns
}

// substitute avoids joining the domain in, and storing every row for that join, if a filter equates each
// outer column with an inner one: the inner columns then serve as the domain. They may have further values,
// which the final join drops. It returns nil for any other filter.
func (d *domain) substitute(n *plan.Filter) (plan.Node, []plan.Column) {
	if d.exact || d.isRead(n.Input) {
		return nil, nil
	}
	terms := slices.Clone(n.Condition.Terms(expr.And))
	var outputs []plan.Output
	for _, c := range d.outer {
		i := slices.IndexFunc(terms, func(term *expr.Expr) bool { return d.equalTo(c, term) != nil })
		if i < 0 {
			return nil, nil
		}
		inner, err := d.b.env.TryCast(d.equalTo(c, terms[i]), c.Type)
		check(d.at, err)
		o := d.b.ids.NewOutput(c.Name, inner)
		outputs, terms[i] = append(outputs, o), d.b.negated(d.at, "is null", o.Ref())
	}
	input := &plan.Project{Input: n.Input, Outputs: append(plan.Keep(n.Input.Columns()), outputs...)}
	columns := input.Columns()[len(input.Outputs)-len(outputs):]
	return d.rebind(&plan.Filter{Input: input, Condition: expr.NewAnd(terms...)}, columns, input), columns
}

// equalTo returns the inner column that a term equates with outer column c, if the two are interchangeable, or else nil. It accepts
// only columns, because an expression might fail if it were computed ahead of the filter's other terms.
func (d *domain) equalTo(c plan.Column, term *expr.Expr) *expr.Expr {
	if !term.IsCall("=") || term.Args[0].Op != expr.Column || term.Args[1].Op != expr.Column {
		return nil
	}
	outer, inner := term.Args[0], term.Args[1]
	if inner.Index == c.ID {
		outer, inner = inner, outer
	}
	integers := inner.Type.Kind.IsInteger() && c.Type.Kind.IsInteger()
	alike := integers || (inner.Type.Equal(c.Type) && c.Type.Kind.Layout() != column.Floats)
	if outer.Index != c.ID || plan.IndexOf(d.outer, inner.Index) >= 0 || !alike {
		return nil
	}
	return inner
}

// partition adapts a step with one input to work separately for each value of the domain, and to pass the domain's columns on.
func (d *domain) partition(n plan.Node, columns []plan.Column) plan.Node {
	ids := plan.IDsOf(columns)
	switch n := n.(type) {
	case *plan.Project:
		return &plan.Project{Input: n.Input, Outputs: slices.Concat(n.Outputs, plan.Keep(columns))}
	case *plan.Aggregate:
		return d.partitionAggregate(n, ids)
	case *plan.Limit:
		return d.partitionLimit(n, ids)
	case *plan.Over:
		c := *n
		c.Partition = slices.Concat(ids, n.Partition)
		return &c
	case *plan.Session:
		c := *n
		c.Partition = slices.Concat(ids, n.Partition)
		return &c
	case *plan.Match:
		c := *n
		c.Partition = slices.Concat(ids, n.Partition)
		return &c
	}
	return n
}

// partitionAggregate groups by the domain too. An aggregate with no keys keeps its row for no input.
func (d *domain) partitionAggregate(n *plan.Aggregate, ids []int) plan.Node {
	grouped := &plan.Aggregate{Input: n.Input, Keys: slices.Concat(ids, n.Keys), Calls: n.Calls}
	if len(n.Keys) > 0 {
		return grouped
	}
	seeds, keys := d.values(), map[int]*expr.Expr{}
	for i, c := range seeds.Columns() {
		keys[ids[i]] = c.Ref()
	}
	return d.b.withEmptyGroups(grouped, seeds, keys)
}

// partitionLimit numbers the rows for each value of the domain, and keeps those within the limit.
func (d *domain) partitionLimit(n *plan.Limit, ids []int) plan.Node {
	over, number := d.b.numberRows(n.Input, ids, n.Order)
	var terms []*expr.Expr
	if n.Offset > 0 {
		terms = append(terms, d.b.call(d.at, ">", number.Ref(), bigint(n.Offset)))
	}
	if last := n.Offset + n.Count; n.Count != plan.Unlimited && last >= 0 { // or else it overflowed
		terms = append(terms, d.b.call(d.at, "<=", number.Ref(), bigint(last)))
	}
	return plan.NewFilter(over, terms...)
}

func (d *domain) pushUnion(n *plan.Union) (plan.Node, []plan.Column) {
	columns := xslices.Map(d.outer, func(c plan.Column) plan.Column { return d.b.ids.New(c.Name, c.Type) })
	branches := xslices.Map(n.Branches, func(branch plan.Branch) plan.Branch {
		input, own := d.push(branch.Input)
		return plan.Branch{Input: input, Columns: slices.Concat(branch.Columns, plan.IDsOf(own))}
	})
	return &plan.Union{Branches: branches, Outputs: slices.Concat(n.Outputs, columns)}, columns
}

// pushJoin pushes into each side that reads the domain or whose rows may come out unmatched.
func (d *domain) pushJoin(n *plan.Join) (plan.Node, []plan.Column) {
	intoRight := d.isRead(n.Right) || n.Kind.KeepsUnmatchedRight()
	intoLeft := d.isRead(n.Left) || !intoRight || n.Kind.KeepsUnmatchedLeft() || n.Kind == algebra.SemiJoin
	join := *n
	var lefts, rights []plan.Column
	if intoLeft {
		join.Left, lefts = d.push(n.Left)
	}
	if intoRight {
		join.Right, rights = d.push(n.Right)
	}
	if intoLeft && intoRight {
		join.Condition = expr.NewAnd(d.notDistinct(lefts, rights), n.Condition)
	}
	columns := lefts
	if !intoLeft || n.Kind == algebra.RightJoin {
		columns = rights
	}
	node := d.rebind(&join, columns, join.Left, join.Right)
	if n.Kind != algebra.FullJoin {
		return node, columns
	}
	either := make([]plan.Output, len(lefts))
	for i, c := range lefts {
		either[i] = d.b.ids.NewOutput(c.Name, expr.NewCoalesce(c.Ref(), rights[i].Ref()))
	}
	return &plan.Project{Input: node, Outputs: append(plan.Keep(node.Columns()), either...)},
		plan.ColumnsOf(either)
}
