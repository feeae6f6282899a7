package planner

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// unnest yields, of the input's columns, only those to keep.
func (b *builder) unnest(n *plan.Unnest, keep []plan.Column) relation {
	if series, ok := function.SeriesOf(n.Lists[0].Expr); ok && len(n.Lists) == 1 {
		return b.unnestSeries(n, series, keep)
	}
	return b.unnestLists(b.relation(n.Input), n, keep)
}

// unnestSeries counts through a series and computes each element, so that no list is built.
func (b *builder) unnestSeries(n *plan.Unnest, series function.Series, keep []plan.Column) relation {
	r, ids := b.extend(b.relation(n.Input), series.Length, series.Start, series.Step)
	start, step, index := r.column(ids[1]), r.column(ids[2]), b.ids.New("_index", column.BigInt.Type())
	counted := *n
	counted.Lists = []plan.List{{Expr: r.column(ids[0]).Ref(), Outputs: []plan.Column{index}}}
	kept := xslices.Filter(r.columns, func(c plan.Column) bool { return plan.IndexOf(keep, c.ID) >= 0 || c.ID == start.ID || c.ID == step.ID })
	r = b.unnestLists(r, &counted, kept)
	series.Start, series.Step = start.Ref(), step.Ref()
	return b.calc(r, nil, append(plan.Keep(r.columns), plan.Output{Column: n.Lists[0].Outputs[0], Expr: series.Element(index.Ref())}))
}

// unnestLists computes n over r, in place of its Input.
func (b *builder) unnestLists(r relation, n *plan.Unnest, keep []plan.Column) relation {
	r, lists := b.extend(r, xslices.Map(n.Lists, func(l plan.List) *expr.Expr { return l.Expr })...)
	columns := slices.Clone(keep)
	spec := physical.Unnest{
		Input: r.types(), Keep: r.positions(plan.IDsOf(columns)), Lists: r.positions(lists),
		Ordinality: n.Ordinality.ID != plan.None, Outer: n.Outer,
	}
	var fields []plan.Output // of the elements that are ROWs
	for _, list := range n.Lists {
		t := list.Expr.Type
		if t.Kind != column.Array || t.Fields[0].Type.Equal(list.Outputs[0].Type) {
			columns = append(columns, list.Outputs...)
			continue
		}
		row := b.ids.New("_element", t.Fields[0].Type)
		columns = append(columns, row)
		for i, c := range list.Outputs {
			fields = append(fields, plan.Output{Column: c, Expr: function.Field(row.Ref(), i)})
		}
	}
	f := r.project(spec.Keep, nil)
	if spec.Ordinality {
		f.extendKeys(len(columns))
		columns = append(columns, n.Ordinality)
	} else {
		f.keys = nil
	}
	r = b.add(nodeSpec{
		facts: f, columns: columns, op: spec,
		label: "Unnest: " + r.names(lists...) + when(spec.Ordinality, " WITH ORDINALITY") + when(n.Outer, ", or NULL if empty"),
	}, r)
	return b.calc(r, nil, append(plan.Keep(columns), fields...))
}
