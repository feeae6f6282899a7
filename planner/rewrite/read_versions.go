package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// readVersions makes a temporal join read the history of its table. The table's own changes would
// not do: a batch nets them, and so loses each version but the last.
func readVersions(f forest) forest {
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		join, ok := n.(*plan.TemporalJoin)
		if !ok || join.IsAsOf() || isProcessingTime(join.Left, join.Time) {
			return n
		}
		h, ok := historyOf(f.ids(), join.Right)
		if !ok {
			return n
		}
		left, key := extend(f.ids(), keepAll(join.Left)), setOf(h.Key...)
		terms := slices.Clone(join.Condition.Terms(expr.And))
		for i, term := range terms {
			terms[i] = computeVersionKey(term, key, left)
		}
		return &plan.TemporalJoin{
			Kind: join.Kind, Left: left.node(), Right: h.rows, Time: join.Time, Versions: &h.Versions,
			Condition: expr.NewAnd(h.visible, expr.NewAnd(terms...)),
		}
	})
}

// computeVersionKey computes on the left whatever a term equates with a column of the
// table's key, even a constant, since the join cannot do without any of them.
func computeVersionKey(term *expr.Expr, key idSet, left *projectBuilder) *expr.Expr {
	c, ok := plan.ComparisonOf(term)
	if ok && key.touches(c.Left) {
		c = c.Flipped()
	}
	if !ok || c.Op != "=" || c.Right.Op != expr.Column || !key[c.Right.Index] || !outputIDs(left.Input).covers(c.Left) {
		return term
	}
	return withOperands(term, left.compute("_key", c.Left).Ref(), c.Right)
}

// isProcessingTime reports whether a column is PROCTIME(), as of which a table is simply itself.
func isProcessingTime(n plan.Node, id int) bool {
	switch n := n.(type) {
	case *plan.Project:
		e := plan.Definitions(n.Outputs)[id]
		return e.IsCall("proctime") || (e.Op == expr.Column && isProcessingTime(n.Input, e.Index))
	case *plan.Union:
		at := plan.IndexOf(n.Outputs, id)
		return xslices.Every(n.Branches, func(b plan.Branch) bool { return isProcessingTime(b.Input, b.Columns[at]) })
	}
	return slices.ContainsFunc(n.Inputs(), func(input plan.Node) bool { return outputIDs(input)[id] && isProcessingTime(input, id) })
}

// history is every version of a table's rows.
type history struct {
	rows plan.Node
	plan.Versions
	// visible is what the table's filters ask of a version. One that fails them still replaces the last.
	visible *expr.Expr
}

func historyOf(ids *plan.IDs, table plan.Node) (history, bool) {
	switch n := table.(type) {
	case *plan.Scan:
		return scanHistory(ids, *n)
	case *plan.Top:
		keepsLast := n.Kind == algebra.RowNumber && n.Count == 1 && n.Offset == 0 && len(n.Order) > 0 && n.Order[0].Descending
		if !keepsLast || len(n.Partition) == 0 || !columnOf(n, n.Order[0].Column).Type.Kind.IsTimestamp() {
			return history{}, false
		}
		versions := plan.Versions{Key: n.Partition, Time: n.Order[0].Column, Ties: plan.Reversed(n.Order[1:])}
		return history{n.Input, versions, expr.Bool(true)}, true
	case *plan.Filter:
		h, ok := historyOf(ids, n.Input)
		h.visible = expr.NewAnd(h.visible, n.Condition)
		return h, ok
	case *plan.Project:
		h, ok := historyOf(ids, n.Input)
		if ok {
			h = h.project(ids, n.Outputs)
		}
		return h, ok
	}
	return history{}, false
}

func scanHistory(ids *plan.IDs, n plan.Scan) (history, bool) {
	field, timed := n.Table.TimeField()
	if !timed || len(n.Table.PrimaryKey) == 0 || n.Table.IsLookup() {
		return history{}, false
	}
	n.History = true
	h := history{rows: &n, visible: expr.Bool(true)}
	for _, key := range n.Table.PrimaryKey {
		h.Key = append(h.Key, withField(ids, &n, key))
	}
	h.Time, h.Ties = withField(ids, &n, field), ascending(withField(ids, &n, plan.Position))
	return h, true
}

func (h history) project(ids *plan.IDs, outputs []plan.Output) history {
	x := extend(ids, &plan.Project{Input: h.rows, Outputs: slices.Clone(outputs)})
	if !h.visible.IsBool(true) {
		for i, o := range outputs {
			if o.Expr.CanFail() {
				x.Outputs[i].Expr = expr.NewCase(h.visible, o.Expr, expr.Null(o.Type))
			}
		}
		h.visible = x.compute("_visible", h.visible).Ref()
	}
	h.rows, h.Key, h.Time, h.Ties = &x.Project, x.carryAll(h.Key), x.carry(h.Time), x.carryKeys(h.Ties)
	return h
}
