package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// grouping is the keys and aggregates of a SELECT.
type grouping struct {
	keys    []*groupKey
	calls   []pendingCall
	window  *groupWindow
	gapFill *gapFill
	input   map[int]bool // the columns that can be keys as they are
	ids     expr.Identities

	// With several grouping sets, each row is repeated once for each set. numbers yields the set's number.
	sets    [][]int
	numbers plan.List
}

// groupKey is one key, and the column that holds it once rows are grouped.
type groupKey struct {
	value  *expr.Expr
	column plan.Column
	absent []int // the grouping sets that leave it out
}

// find returns the key that equals e, or nil. A constant matches only if it is the very key, reached by alias or position.
func (g *grouping) find(e *expr.Expr) *groupKey {
	for _, key := range g.keys {
		if key.value == e || (e.Op != expr.Literal && g.ids.Of(key.value) == g.ids.Of(e)) {
			return key
		}
	}
	return nil
}

// addKey makes value a key, unless it is one.
func (b *Binder) addKey(g *grouping, value *expr.Expr, absent []int) *groupKey {
	if key := g.find(value); key != nil {
		return key
	}
	key := &groupKey{value, plan.Column{ID: value.Index, Name: value.Name, Type: value.Type}, absent}
	if value.Op != expr.Column || !g.input[value.Index] || len(absent) > 0 {
		key.column = b.ids.New(label(value), value.Type)
	}
	g.keys = append(g.keys, key)
	return key
}

// groupBy binds the keys that are written out.
func (b *Binder) groupBy(qb *queryBlock, input plan.Node) {
	if qb.GroupBy == nil {
		return
	}
	g, s := &qb.grouping, qb.scope.in("GROUP BY", subqueries|unnests)
	g.input = idSet(input)
	if len(qb.GroupBy.Sets) > 1 {
		g.sets = qb.GroupBy.Sets
		g.numbers = b.rangeList(qb.GroupBy, "grouping_set", bigint(int64(len(g.sets))))
	}
	values := make([]*expr.Expr, len(qb.GroupBy.Keys))
	for i, key := range qb.GroupBy.Keys { // windows first, since other keys may be aliases of their bounds
		values[i] = b.groupByWindow(g, key, s)
	}
	for i, key := range qb.GroupBy.Keys {
		if values[i] == nil {
			values[i] = b.key(key, s)
		}
	}
	for i, value := range values {
		var absent []int
		for number, set := range g.sets {
			if !slices.ContainsFunc(set, func(j int) bool { return g.ids.Of(values[j]) == g.ids.Of(value) }) {
				absent = append(absent, number)
			}
		}
		isBound := g.window != nil && g.window.isKey(value)
		if isBound && (len(absent) > 0 || (g.sets != nil && g.window.Name == "session")) {
			fail(qb.GroupBy.Keys[i], "%s cannot be used with these grouping sets; use it in FROM, and group by its bounds",
				upperName(g.window.Call))
		}
		b.addKey(g, value, absent)
	}
}

// groupByAll makes a key of each item that varies by row and holds no aggregate or window function.
func (b *Binder) groupByAll(qb *queryBlock) {
	if qb.GroupBy == nil || !qb.GroupBy.All {
		return
	}
	for _, value := range qb.values {
		reads := b.reads(qb.withListsForElements(value))
		varies := slices.ContainsFunc(reads, qb.scope.has) || value.Volatility() != expr.Immutable
		if varies && xslices.Every(reads, func(id int) bool { return qb.features[id] == 0 }) {
			b.addKey(&qb.grouping, value, nil)
		}
	}
}

// groupingCall binds GROUPING(keys): a bit for each key, set if the row's grouping set leaves it out.
func (b *Binder) groupingCall(e *ast.Call, s *scope) *expr.Expr {
	s.require(e, aggregates, upperName(e))
	checkNoModifiers(e)
	checkArity(e, 1, 63)
	g, result := &s.block.grouping, bigint(0)
	for i, arg := range e.Args {
		key := g.find(b.expr(arg, s.in(upperName(e), 0)))
		if key == nil {
			fail(arg, "%s takes only keys of GROUP BY", upperName(e))
		}
		if len(key.absent) > 0 {
			s.block.features[g.numbers.Outputs[0].ID] = aggregates
			bit := expr.NewCase(b.inSets(e, g, key.absent), bigint(1<<(len(e.Args)-1-i)), bigint(0))
			if result.Op != expr.Literal {
				bit = b.call(e, "+", result, bit)
			}
			result = bit
		}
	}
	return result
}

// inSets returns the condition that a row belongs to one of the given grouping sets.
func (b *Binder) inSets(at ast.Node, g *grouping, sets []int) *expr.Expr {
	number := g.numbers.Outputs[0]
	return b.call(at, "in", append([]*expr.Expr{number.Ref()}, xslices.Map(sets, g.number)...)...)
}

func (g *grouping) number(set int) *expr.Expr {
	return expr.Const(g.numbers.Outputs[0].Type, int64(set))
}

// aggregate groups the input, and rewrites the later clauses of the query block to read the groups.
func (b *Binder) aggregate(qb *queryBlock, input plan.Node) plan.Node {
	lift := b.overGroups(qb)
	qb.values, qb.having, qb.qualify = xslices.Map(qb.values, lift), xslices.Map(qb.having, lift), xslices.Map(qb.qualify, lift)
	qb.order, qb.distinctOn = mapTerms(qb.order, lift), xslices.Map(qb.distinctOn, lift)
	for _, over := range qb.overs {
		over.mapExprs(lift)
	}
	for i, list := range qb.unnested {
		qb.unnested[i].Expr = lift(list.Expr)
	}

	g, agg := &qb.grouping, &plan.Aggregate{}
	if g.window != nil {
		input = g.window.build(b.project(input), g)
	}
	if g.sets != nil {
		input = &plan.Unnest{Input: input, Lists: []plan.List{g.numbers}}
		agg.Keys, agg.Sets = plan.IDsOf(g.numbers.Outputs), make([][]int, len(g.sets))
	}
	p := b.project(input)
	for _, key := range g.keys {
		if len(key.absent) > 0 {
			p.define(key.column, expr.NewCase(b.inSets(qb, g, key.absent), expr.Null(key.value.Type), key.value))
		} else if !p.has[key.column.ID] {
			p.define(key.column, key.value)
		}
		for _, set := range key.absent {
			agg.Sets[set] = append(agg.Sets[set], len(agg.Keys))
		}
		agg.Keys = append(agg.Keys, key.column.ID)
	}
	agg.Calls = xslices.Map(g.calls, p.call)
	agg.Input = p.node()
	if g.gapFill != nil {
		return b.fillGaps(g, agg)
	}
	return b.withTotals(g, agg)
}

// withTotals gives each empty grouping set its row even when there is no input.
func (b *Binder) withTotals(g *grouping, agg *plan.Aggregate) plan.Node {
	var totals [][]*expr.Expr
	for number, set := range g.sets {
		if len(set) == 0 {
			totals = append(totals, []*expr.Expr{g.number(number)})
		}
	}
	if len(totals) == 0 {
		return agg
	}
	number := g.numbers.Outputs[0]
	seeds := b.rows([]column.Field{{Name: number.Name, Type: number.Type}}, totals)
	return b.withEmptyGroups(agg, seeds.node, map[int]*expr.Expr{number.ID: seeds.columns[0].value})
}

// overGroups returns a function that rewrites an expression over input rows to read the groups' keys. It fails at an ungrouped column.
func (b *Binder) overGroups(qb *queryBlock) func(*expr.Expr) *expr.Expr {
	g := &qb.grouping
	lifted := map[int]*expr.Expr{}
	var part func(*expr.Expr) *expr.Expr
	part = func(e *expr.Expr) *expr.Expr {
		if key := g.find(e); key != nil {
			return key.column.Ref()
		}
		if e.Op != expr.Column {
			return nil
		}
		if sub, ok := b.subqueries[e.Index]; ok {
			if lifted[e.Index] == nil {
				sub.node = replaceFree(sub.node, part)
				lifted[e.Index] = b.placeholder(sub, e.Type)
			}
			return lifted[e.Index]
		}
		if g.input[e.Index] && slices.ContainsFunc(g.keys, func(key *groupKey) bool { return b.determines(key, e.Index) }) {
			return b.addKey(g, e, nil).column.Ref()
		}
		if qb.scope.has(e.Index) {
			b.failUngrouped(qb, e)
		}
		return nil
	}
	return func(e *expr.Expr) *expr.Expr { return e.Replace(part) }
}

// determines reports whether a key is a window's bound that determines its other bound id, as window_end does window_start.
func (b *Binder) determines(key *groupKey, id int) bool {
	return len(key.absent) == 0 && slices.Contains(b.implied[id], key.column.ID)
}

func (b *Binder) failUngrouped(qb *queryBlock, e *expr.Expr) {
	at, ok := b.spans[e]
	if !ok {
		at = qb.Span
	}
	fail(at, "%s has no single value in a group; add it to GROUP BY, or put it in an aggregate such as MAX", column.QuoteName(e.Name))
}
