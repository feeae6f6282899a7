package runtime

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// visibleOrder returns a query's ORDER BY, as far as it names the result's own columns.
func visibleOrder(q *plan.Query) (order []tuple.SortKey) {
	for _, key := range q.Order {
		i := slices.Index(plan.IDsOf(q.Root.Columns()[:len(q.Names)]), key.Column)
		if i < 0 {
			break
		}
		order = append(order, tuple.SortKey{Column: i, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return order
}

// shapedLikeView gives a result that reads one materialized view the view's key, so that a chart takes it for
// labels. It also gets the view's order, unless it has its own. Columns are matched by their names.
func (sc *Scope) shapedLikeView(o physical.Output, q *ast.Query) physical.Output {
	if len(sc.inMemory) != 1 || sc.ReadsExternal() || len(o.Keys) > 0 {
		return o
	}
	view := sc.inMemory[0]
	find := func(i int) int {
		return slices.IndexFunc(o.Columns, func(c column.Field) bool { return c.Name == view.Fields[i].Name })
	}
	for _, key := range view.viewKeys {
		if found := xslices.Map(key, find); !slices.Contains(found, -1) {
			o.Keys = append(o.Keys, found)
		}
	}
	// The rows that a LIMIT has left would look like the view's first, and are not.
	if isLive := o.Updating && sc.Display.IsTerminal(); !isLive && !o.Finite || len(o.Sort) > 0 || q.Limit != nil {
		return o
	}
	for _, key := range view.viewOrder {
		if key.Column = find(key.Column); key.Column < 0 {
			break
		}
		o.Sort, o.Order = append(o.Sort, key), physical.SortedWhole
	}
	return o
}
