package bind

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// pendingCall is a plan.Call whose arguments are still expressions.
type pendingCall struct {
	output   plan.Column
	function *aggregate.Bound
	args     []*expr.Expr
	distinct bool
	filter   *expr.Expr
	order    []sortTerm
}

// identity returns a key that is equal for calls that always have the same value.
func (a pendingCall) identity(ids *expr.Identities) string {
	name, filter := "", -1
	if a.function != nil {
		name = a.function.Name
	}
	if a.filter != nil {
		filter = ids.Of(a.filter)
	}
	order := xslices.Map(a.order, func(t sortTerm) plan.SortKey { return t.key(ids.Of(t.value)) })
	return fmt.Sprint(xslices.Map(a.args, ids.Of), a.distinct, filter, order, name)
}

// mapExprs returns a with f applied to each of its expressions.
func (a pendingCall) mapExprs(f func(*expr.Expr) *expr.Expr) pendingCall {
	a.args, a.order = xslices.Map(a.args, f), mapTerms(a.order, f)
	if a.filter != nil {
		a.filter = f(a.filter)
	}
	return a
}

func (p *projection) call(a pendingCall) plan.Call {
	return plan.Call{
		Output: a.output, Function: a.function, Args: xslices.Map(a.args, p.id),
		Distinct: a.distinct, Filter: p.id(a.filter), Order: p.order(a.order),
	}
}

func (b *Binder) isAggregate(name string) bool {
	_, ok := aggregate.Lookup(name)
	return ok || b.catalog.Aggregate(name) != nil
}

func (b *Binder) builtinAggregate(at ast.Node, name string, args ...*expr.Expr) *aggregate.Bound {
	f, ok := aggregate.Lookup(name)
	if !ok {
		fail(at, "there is no aggregate %q", name)
	}
	bound, err := f.Bind(b.env, args)
	check(at, err)
	return bound
}

// bindAggregate binds a call of an aggregate, resolving its arguments in s.
func (b *Binder) bindAggregate(e *ast.Call, s *scope) pendingCall {
	if e.Star && (e.Name != "count" || e.Distinct) {
		fail(e, "only COUNT(*) takes a star; name a column")
	}
	a := pendingCall{distinct: e.Distinct, order: b.sortTerms(e.OrderBy, s)}
	args := b.exprs(e.Args, s)
	if own := b.catalog.Aggregate(e.Name); own != nil {
		a.function = b.fold(e, own, args)
	} else if f, _ := aggregate.Lookup(e.Name); e.WithinGroup && f.IsOrderedSet() {
		a.function = b.orderedSet(e, f, a.order, args)
		a.order = nil
	} else {
		a.function = b.builtinAggregate(e, e.Name, args...)
	}
	a.args, a.output = a.function.Args, b.ids.New(e.Text(), a.function.Type)
	if !a.function.Ordered {
		if e.WithinGroup && a.order != nil {
			fail(e, "%s does not take WITHIN GROUP; give it the value as an argument", upperName(e))
		}
		a.order = nil // any order gives the same result
	}
	var terms []*expr.Expr
	if e.Filter != nil {
		terms = append(terms, b.condition(e.Filter, s))
	}
	if e.IgnoreNulls && len(args) > 0 {
		terms = append(terms, b.negated(e, "is null", args[0]))
	}
	if len(terms) > 0 {
		a.filter = expr.NewAnd(terms...)
	}
	return a
}

// orderedSet binds f(args) WITHIN GROUP (ORDER BY value) as f(value, args).
func (b *Binder) orderedSet(e *ast.Call, f *aggregate.Function, order []sortTerm, args []*expr.Expr) *aggregate.Bound {
	if len(order) > 1 {
		fail(e, "%s takes one value in WITHIN GROUP, not %d", upperName(e), len(order))
	}
	bound, err := f.BindSorted(b.env, append([]*expr.Expr{order[0].value}, args...), order[0].descending)
	check(e, err)
	return bound
}

// aggregateCall adds an aggregate to the innermost SELECT whose columns it reads, and returns its placeholder.
func (b *Binder) aggregateCall(e *ast.Call, s *scope) *expr.Expr {
	a := b.bindAggregate(e, s.in("the argument of an aggregate", s.allowed&subqueries))
	var reads []int
	a.mapExprs(func(e *expr.Expr) *expr.Expr { reads = append(reads, b.reads(e)...); return e })
	owner := s
	for level := s; level != nil; level = level.outer {
		if slices.ContainsFunc(reads, level.has) {
			if level.block != nil {
				owner = level
			}
			break
		}
	}
	owner.require(e, aggregates, "an aggregate")
	qb := owner.block
	result, isNew := qb.placeholder(a.identity(&qb.grouping.ids), a.output, aggregates)
	if isNew {
		qb.grouping.calls = append(qb.grouping.calls, a)
	}
	return result
}

// withEmptyGroups makes agg yield a group for each row of seeds, even if no input falls in it. values gives that group's
// keys, by their IDs. It works by adding to the input, for each seed, a row that every call filters out.
func (b *Binder) withEmptyGroups(agg *plan.Aggregate, seeds plan.Node, values map[int]*expr.Expr) *plan.Aggregate {
	counted := b.ids.NewOutput("counted", expr.Bool(true))
	padded := &plan.Aggregate{Input: b.extend(agg.Input, counted), Keys: agg.Keys, Calls: slices.Clone(agg.Calls), Sets: agg.Sets}
	for i, call := range padded.Calls {
		if call.Filter == plan.None {
			padded.Calls[i].Filter = counted.ID
		}
	}
	// The union's outputs take over the IDs that the aggregate reads, so its first branch needs new ones.
	reads := plan.Reads(padded)
	columns := xslices.Filter(padded.Input.Columns(), func(c plan.Column) bool { return slices.Contains(reads, c.ID) })
	rows := b.compute(padded.Input, xslices.Map(columns, func(c plan.Column) plan.Output { return b.ids.NewOutput(c.Name, c.Ref()) }))
	blanks := xslices.Map(columns, func(c plan.Column) *expr.Expr {
		if value, ok := values[c.ID]; ok {
			return value
		}
		return expr.Null(c.Type)
	})
	padded.Input = &plan.Union{Outputs: columns, Branches: []plan.Branch{
		{Input: rows, Columns: plan.IDsOf(rows.Columns())}, b.branch(seeds, blanks),
	}}
	return padded
}
