package planner

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func (b *builder) scan(n *plan.Scan) relation {
	in := b.inputs[n.Table]
	columnOf := func(field int) plan.Column {
		if i := slices.Index(n.Fields, field); i >= 0 {
			return n.Outputs[i]
		}
		return b.ids.New(n.Table.Info.Columns[field].Name, n.Table.Info.Columns[field].Type)
	}
	r := b.read(in, xslices.Map(in.Fields, columnOf))
	byField := map[int]*expr.Expr{}
	for i, field := range in.Fields {
		byField[field] = r.columns[i].Ref()
	}
	time, timed := n.Table.TimeField()
	if timed = timed && slices.Contains(n.Fields, time); timed {
		in.declaredWatermark = positional(plan.Substitute(n.Table.Watermark, byField), r.columns)
	}
	keys := xslices.Map(n.Table.PrimaryKey, func(field int) int { return byField[field].Index })
	logged := n.Table.Info.Log != nil
	switch {
	case logged && n.History:
		r = b.checkNotes(r)
	case logged:
		r = b.replicate(r, keys)
	case in.checksRemovals():
		r = b.checkRemovals(r, in)
	case n.History && n.Table.Info.Partial != nil:
		r = b.checkWholeRows(r, in)
	}
	if slices.Contains(n.Fields, plan.Position) {
		r = b.numbered(r, columnOf(plan.Position))
	}
	if len(n.Table.PrimaryKey) > 0 && !n.History && !logged {
		r = b.upsert(r, keys, n.Table.Info.Partial)
	}
	if timed && time == plan.ComputedTime {
		computed := plan.Output{Column: columnOf(time), Expr: plan.Substitute(n.Table.Time, byField)}
		r = b.calc(r, nil, append(plan.Keep(r.columns), computed))
	}
	// A table that updates may change a row of any age, so its watermark bounds only its history.
	if timed && (n.History || !r.updating) {
		r = b.withEventTime(r, columnOf(time).ID, in)
	}
	return r
}

func (b *builder) read(in *input, columns []plan.Column) relation {
	info := in.Table.Info
	f := facts{updating: info.Updating, finite: info.Finite, drivers: []*input{in}, inputs: []*input{in}}
	for _, key := range in.Table.Unique {
		if subset(key, in.Fields) {
			f.addKey(xslices.Map(key, func(field int) int { return slices.Index(in.Fields, field) }))
		}
	}
	names := xslices.Join(in.Fields, ", ", func(field int) string { return info.Columns[field].Name })
	label := "Scan " + in.Name + when(in.Name != info.Label, " ("+info.Label+")") + ": " + cmp.Or(names, "no columns")
	node := nodeSpec{facts: f, label: label, op: physical.Scan{Input: in.Input}, columns: columns}
	if b.fetches(in) {
		return b.fetch(in, node)
	} else if in.Table.IsLookup() && !b.finite() {
		return b.reload(in, node)
	}
	r := b.add(node)
	in.node = r.Node
	if removed, ok := in.Table.Source.(removedTable); ok {
		r.Signature.Filters = removed.Filters
	}
	return r
}

// withEventTime returns r with the knowledge that a column follows an input's watermark.
func (b *builder) withEventTime(r relation, id int, in *input) relation {
	return r.withTime(id, timeColumn{frontier: physical.Watermark{Input: in.Input}, inputs: []*input{in}, anchor: b.newAnchor(), fixedOffset: true})
}

func (b *builder) numbered(r relation, position plan.Column) relation {
	f := r.facts
	f.positionColumns = []int{len(r.columns)}
	columns := append(slices.Clip(r.columns), position)
	return b.add(nodeSpec{facts: f, op: physical.Position{}, columns: columns, label: "Position: number the rows"}, r)
}

func (b *builder) upsert(r relation, key []int, partial *engine.PartialRows) relation {
	f, spec := r.facts, physical.Upsert{Input: r.types(), Key: r.positions(key)}
	if partial != nil {
		spec.Unchanged = partial.Unchanged
	}
	f.markUpdating()
	f.addKey(spec.Key)
	return b.add(nodeSpec{facts: f, op: spec, columns: r.columns, label: "Upsert by " + r.names(key...), state: keptForever("a row for each key", f)}, r)
}
