package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

var joinKinds = [...]algebra.JoinKind{
	ast.InnerJoin: algebra.InnerJoin, ast.CrossJoin: algebra.InnerJoin, ast.LeftJoin: algebra.LeftJoin, ast.RightJoin: algebra.RightJoin,
	ast.FullJoin: algebra.FullJoin, ast.SemiJoin: algebra.SemiJoin, ast.AntiJoin: algebra.AntiJoin,
}

func (b *Binder) join(j *ast.Join, outer, lateral *scope) relation {
	kind := joinKinds[j.Kind]
	left := b.from(j.Left, outer, lateral)
	item, asOf := withoutAsOf(j.Right)
	right := b.from(item, outer, &scope{outer: lateral, columns: left.columns})

	r := relation{columns: slices.Concat(left.columns, right.columns)}
	var terms []*expr.Expr
	var merged []plan.Output
	if j.On != nil {
		terms = b.conjuncts(j.On, &scope{outer: outer, columns: r.columns, clause: "ON", allowed: subqueries})
	} else {
		r.columns, terms, merged = b.using(j, left.columns, right.columns)
	}
	switch {
	case j.Nearest && asOf != nil:
		fail(asOf, "ASOF JOIN finds the version itself; remove FOR SYSTEM_TIME AS OF")
	case j.Nearest:
		r.node = b.asOfJoin(j, kind, left.node, right.node, terms)
	case asOf != nil:
		time := b.expr(asOf.Time, &scope{outer: outer, columns: left.columns, clause: "FOR SYSTEM_TIME AS OF"})
		r.node = b.temporalJoin(asOf, kind, left.node, right.node, time, terms)
	default:
		r.node = b.joinOn(j, kind, left.node, right.node, terms)
	}
	if !kind.EmitsPairs() {
		r.columns = left.columns
	}
	r.node = b.extend(r.node, merged...)
	return r
}

// withoutAsOf takes FOR SYSTEM_TIME AS OF, if it is there, off an item.
func withoutAsOf(item ast.From) (ast.From, *ast.AsOf) {
	switch item := item.(type) {
	case *ast.AsOf:
		return item.Input, item
	case *ast.Aliased:
		if asOf, ok := item.Input.(*ast.AsOf); ok {
			plain := *item
			plain.Input = asOf.Input
			return &plain, asOf
		}
	}
	return item, nil
}

// using equates the columns that USING or NATURAL names. One merged column replaces each pair, and
// comes first. In a full join it is computed, as the COALESCE of the pair. In an ASOF JOIN the last pair is the time.
func (b *Binder) using(j *ast.Join, left, right []binding) (columns []binding, terms []*expr.Expr, computed []plan.Output) {
	names := j.Using
	if j.Natural {
		names = commonNames(j, left, right)
	}
	checkDistinct(names)
	lefts, rights, replaced := indexed(unqualified(left)), indexed(unqualified(right)), map[binding]bool{}
	for i, name := range names {
		op := "="
		if j.Nearest && i == len(names)-1 {
			op = ">="
		}
		l, r := lefts.mustFind(name, "the left side"), rights.mustFind(name, "the right side")
		terms = append(terms, b.call(name, op, l.value, r.value))
		shared := binding{name: l.name, value: l.value}
		switch j.Kind {
		case ast.RightJoin:
			shared.value = r.value
		case ast.FullJoin:
			computed = append(computed, b.ids.NewOutput(l.name, b.call(name, "coalesce", l.value, r.value)))
			shared.value = computed[len(computed)-1].Ref()
		}
		columns = append(columns, shared)
		replaced[l], replaced[r] = true, true
	}
	for _, c := range slices.Concat(left, right) {
		c.merged = c.merged || replaced[c]
		columns = append(columns, c)
	}
	return columns, terms, computed
}

func commonNames(j *ast.Join, left, right []binding) []ast.Ident {
	var names []ast.Ident
	rights := indexed(visible(right))
	for _, c := range visible(left) {
		name := ast.Ident{Span: j.Span, Name: c.name}
		if _, ok := rights.find(name); ok {
			names = append(names, name)
		}
	}
	return names
}

func (b *Binder) temporalJoin(asOf *ast.AsOf, kind algebra.JoinKind, left, right plan.Node, time *expr.Expr, terms []*expr.Expr) plan.Node {
	if kind != algebra.InnerJoin && kind != algebra.LeftJoin {
		fail(asOf, "FOR SYSTEM_TIME AS OF works with JOIN and LEFT JOIN, not with a %s join", kind)
	}
	if slices.ContainsFunc(terms, b.hasSubquery) {
		fail(asOf, "a join FOR SYSTEM_TIME AS OF cannot have a subquery in ON; move it to WHERE")
	}
	if len(correlation(left, right)) > 0 {
		fail(asOf, "a table FOR SYSTEM_TIME AS OF cannot read the other side; move the condition to ON")
	}
	p := b.project(left)
	id := p.id(checkTime(asOf.Time, time, "the time of FOR SYSTEM_TIME AS OF"))
	return &plan.TemporalJoin{Kind: kind, Left: p.node(), Right: right, Condition: expr.NewAnd(terms...), Time: id}
}

// joinOn joins on terms that may hold subqueries. Each subquery is joined to the side whose columns it reads.
func (b *Binder) joinOn(j *ast.Join, kind algebra.JoinKind, left, right plan.Node, terms []*expr.Expr) plan.Node {
	if kind.KeepsUnmatchedRight() && len(correlation(left, right)) > 0 {
		fail(j.Right, "the right side of a %s join cannot read the left; use JOIN or LEFT JOIN", kind)
	}
	plain, nested := b.splitSubqueries(terms)
	if kind == algebra.InnerJoin {
		return b.filter(b.dependentJoin(j, kind, left, right, expr.NewAnd(plain...)), nested)
	}
	lefts, rights := idSet(left), idSet(right)
	for _, standIn := range b.placeholders(expr.NewAnd(nested...)) {
		reads := b.reads(standIn)
		switch {
		case !slices.ContainsFunc(reads, func(id int) bool { return rights[id] }):
			left = b.joinSubqueries(left, standIn)
		case !slices.ContainsFunc(reads, func(id int) bool { return lefts[id] }):
			right = b.joinSubqueries(right, standIn)
		case kind == algebra.FullJoin:
			fail(j.On, "a subquery in the ON of a full join can read only one side")
		case kind == algebra.RightJoin:
			return b.dependentJoin(j, algebra.LeftJoin, right, b.filter(left, terms), expr.Bool(true))
		default:
			return b.dependentJoin(j, kind, left, b.filter(right, terms), expr.Bool(true))
		}
	}
	return b.dependentJoin(j, kind, left, right, expr.NewAnd(terms...))
}
