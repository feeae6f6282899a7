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

// queryBlock is one SELECT while it is being bound.
type queryBlock struct {
	*ast.Select
	scope    *scope // sees the columns of FROM and all aliases
	items    []*selectItem
	grouping grouping
	overs    []*overStep
	unnested []plan.List // by UNNEST in the select list
	// features says whether each placeholder's ID stands for an aggregate, a window function or an element of a list.
	features     map[int]feature
	placeholders map[string]plan.Column // by the identity of each call

	// The expressions that are computed after any grouping.
	values          []*expr.Expr
	having, qualify []*expr.Expr
	order           []sortTerm
	distinctOn      []*expr.Expr
	hidden          []binding // see relation.carried
}

func newQueryBlock(sel *ast.Select, input relation, outer *scope) *queryBlock {
	qb := &queryBlock{Select: sel, features: map[int]feature{}, placeholders: map[string]plan.Column{}}
	qb.scope = &scope{outer: outer, columns: input.columns, block: qb}
	return qb
}

// selectFrom binds a SELECT over its input, with the ORDER BY that follows it.
func (b *Binder) selectFrom(sel *ast.Select, input relation, orderBy []ast.OrderItem, outer *scope) relation {
	qb := newQueryBlock(sel, input, outer)
	b.listItems(qb)
	checkWindows(sel.Windows)

	node := b.filter(input.node, b.conjuncts(sel.Where, qb.scope.in("WHERE", subqueries)))
	b.groupBy(qb, node)
	qb.values = xslices.Map(qb.items, b.itemValue)
	b.groupByAll(qb)
	qb.having = b.conjuncts(sel.Having, qb.afterGrouping("HAVING", subqueries|aggregates))
	qb.qualify = b.conjuncts(sel.Qualify, qb.afterGrouping("QUALIFY", subqueries|aggregates|windowFunctions))
	qb.order = b.orderBy(qb, orderBy)
	qb.distinctOn = xslices.Map(sel.DistinctOn, func(key ast.Expr) *expr.Expr { return b.resultKey(qb, key, "DISTINCT ON") })

	if qb.isGrouped() {
		node = b.filter(b.aggregate(qb, b.unnestGroupKeys(qb, node)), qb.having)
	} else if len(orderBy) == 0 && !sel.Distinct {
		qb.order = inheritedOrder(input)
	}
	for _, over := range qb.overs {
		node = over.build(b.project(node))
	}
	return b.result(qb, b.unnestLists(b.filter(node, qb.qualify), qb.unnested), orderBy)
}

// placeholder returns the placeholder for a call: that of an earlier equal call, or else output.
func (qb *queryBlock) placeholder(identity string, output plan.Column, f feature) (result *expr.Expr, isNew bool) {
	if earlier, ok := qb.placeholders[identity]; ok {
		return earlier.Ref(), false
	}
	qb.placeholders[identity], qb.features[output.ID] = output, f
	return output.Ref(), true
}

func (qb *queryBlock) isGrouped() bool {
	return qb.GroupBy != nil || qb.Having != nil || len(qb.grouping.calls) > 0 || qb.grouping.gapFill != nil
}

// afterGrouping returns the scope of a clause in which an alias hides a column that is not grouped.
func (qb *queryBlock) afterGrouping(clause string, allowed feature) *scope {
	s := qb.scope.in(clause, allowed)
	s.prefersAlias = func(e *expr.Expr) bool { return qb.isGrouped() && qb.grouping.find(e) == nil }
	return s
}

// inheritedOrder returns the order of a sorted input, which a SELECT with no grouping, DISTINCT or ORDER BY keeps.
func inheritedOrder(input relation) []sortTerm {
	columns := input.node.Columns()
	return xslices.Map(input.order, func(key plan.SortKey) sortTerm {
		return sortTerm{plan.Find(columns, key.Column).Ref(), key.Descending, key.NullsFirst}
	})
}

// orderBy binds a query's ORDER BY.
func (b *Binder) orderBy(qb *queryBlock, items []ast.OrderItem) []sortTerm {
	if len(items) == 1 && items[0].Expr == nil {
		return xslices.Map(qb.values, func(e *expr.Expr) sortTerm { return termOf(items[0], e) })
	}
	return xslices.Map(items, func(key ast.OrderItem) sortTerm { return termOf(key, b.resultKey(qb, key.Expr, "ORDER BY")) })
}

// resultKey binds a key of ORDER BY or DISTINCT ON, in which the result's names hide those of FROM.
func (b *Binder) resultKey(qb *queryBlock, key ast.Expr, clause string) *expr.Expr {
	if name, ok := key.(*ast.Name); ok && len(name.Parts) == 1 {
		if found := matching(qb.items, name.Parts[0].Name, func(it *selectItem) string { return it.name }); len(found) > 0 {
			return b.itemValue(b.onlyItem(name.Parts[0], found))
		}
	}
	s := qb.scope.in(clause, subqueries|aggregates|windowFunctions|unnests)
	s.prefersAlias = func(*expr.Expr) bool { return true }
	return b.key(key, s)
}

// result computes the items and the keys of the order, and applies DISTINCT or DISTINCT ON.
func (b *Binder) result(qb *queryBlock, node plan.Node, orderBy []ast.OrderItem) relation {
	var r relation
	var outputs []plan.Output
	unused := idSet(node)
	add := func(name string, e *expr.Expr) {
		if e.Op == expr.Column && unused[e.Index] {
			outputs = append(outputs, plan.Output{Column: plan.Column{ID: e.Index, Name: name, Type: e.Type}, Expr: e})
			delete(unused, e.Index)
		} else {
			outputs = append(outputs, b.ids.NewOutput(name, e))
		}
	}
	for i, it := range qb.items {
		add(it.name, qb.values[i])
		r.columns = append(r.columns, bindingOf(outputs[i].Column))
	}
	for _, c := range qb.hidden {
		if !qb.isGrouped() && !qb.Distinct && unused[c.value.Index] {
			add(c.name, c.value)
			r.carried = append(r.carried, binding{name: c.name, value: c.value, hidden: true, carried: true})
		}
	}
	for i, term := range qb.order {
		at := slices.IndexFunc(outputs, func(o plan.Output) bool { return o.Expr.Equal(term.value) })
		if at < 0 {
			if qb.Distinct && !isDeterminedBy(term.value, qb.values) {
				fail(orderBy[i], "with SELECT DISTINCT, ORDER BY can use only what is selected")
			}
			at = len(outputs)
			add(label(term.value), term.value)
		}
		r.order = append(r.order, term.key(outputs[at].ID))
	}
	var keys []int
	for _, key := range qb.distinctOn {
		at := slices.IndexFunc(outputs, func(o plan.Output) bool { return o.Expr.Equal(key) })
		if at < 0 {
			at = len(outputs)
			add(label(key), key)
		}
		keys = append(keys, outputs[at].ID)
	}
	r.node = b.compute(node, outputs)
	if len(keys) > 0 {
		r.node = b.firstOfEach(qb, r.node, keys, r.order)
	}
	if qb.Distinct {
		r.node = &plan.Aggregate{Input: r.node, Keys: plan.IDsOf(r.node.Columns())}
	}
	return r
}

// firstOfEach keeps the first row of each key in an order.
func (b *Binder) firstOfEach(at ast.Node, input plan.Node, keys []int, order []plan.SortKey) plan.Node {
	order = xslices.Filter(order, func(key plan.SortKey) bool { return !slices.Contains(keys, key.Column) })
	over, number := b.numberRows(input, slices.Compact(slices.Sorted(slices.Values(keys))), order)
	return plan.NewFilter(over, b.call(at, "=", number.Ref(), bigint(1)))
}

// numberRows adds the column ROW_NUMBER() OVER (PARTITION BY partition ORDER BY order).
func (b *Binder) numberRows(input plan.Node, partition []int, order []plan.SortKey) (plan.Node, plan.Column) {
	number := b.ids.New(algebra.RowNumber.String(), column.BigInt.Type())
	calls := []plan.OverCall{{Call: plan.Call{Output: number}, Kind: algebra.RowNumber}}
	return &plan.Over{Input: input, Partition: partition, Order: order, Calls: calls}, number
}

// isDeterminedBy reports whether e can be computed from the given expressions alone.
func isDeterminedBy(e *expr.Expr, parts []*expr.Expr) bool {
	rest := e.Replace(func(e *expr.Expr) *expr.Expr {
		if slices.ContainsFunc(parts, e.Equal) {
			return expr.Null(e.Type)
		}
		return nil
	})
	return len(rest.Columns()) == 0 && rest.Volatility() == expr.Immutable
}
