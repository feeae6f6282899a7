package planner

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// input is the one reading of a table that all its scans share.
type input struct {
	table  *plan.Table
	number int
	scans  int
	step   *step // that reads the stream, once there is one
	fields []int // of the source, in rising order
	stream *engine.InputStream
	// watermark is given to the stream once an operator needs it.
	watermark *expr.Expr
	bytes     func() int64
}

// open opens each table once, with the fields that any of its scans needs.
func (b *builder) open(scans []*plan.Scan) (err error) {
	b.inputs = map[*plan.Table]*input{}
	var inputs []*input
	for _, scan := range scans {
		t := scan.Table
		if b.inputs[t] == nil {
			stream := &engine.InputStream{Name: cmp.Or(t.Name, t.Info.Label), Finite: t.Info.Finite}
			b.inputs[t] = &input{table: t, number: len(inputs), fields: t.PrimaryKey, stream: stream}
			b.inputs[t].bytes = sync.OnceValue(func() int64 { return sizeOf(t.Source) })
			inputs = append(inputs, b.inputs[t])
		}
		b.inputs[t].scans++
		b.inputs[t].need(scan.Fields)
	}
	for _, in := range inputs {
		if in.table.Refresh != 0 && !in.table.Info.Finite {
			return fmt.Errorf("%s never ends, so it cannot be reloaded; remove refresh, or read a table that ends", in.stream.Name)
		}
		if in.stream.Source, err = in.table.Source.Open(in.fields); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(t engine.Table) int64 {
	if sized, ok := t.(engine.Sized); ok {
		return sized.Bytes()
	}
	return 0
}

func (in *input) need(fields []int) {
	time, timed := in.table.TimeField()
	needed := slices.Clone(in.fields)
	for _, field := range fields {
		if field != plan.Position {
			needed = append(needed, in.table.Field(field).Columns()...)
		}
		if timed && field == time {
			needed = append(needed, in.table.Watermark.Columns()...)
		}
	}
	slices.Sort(needed)
	in.fields = slices.Compact(needed)
}

func (b *builder) scan(n *plan.Scan) relation {
	in := b.inputs[n.Table]
	columnOf := func(field int) plan.Column {
		if i := slices.Index(n.Fields, field); i >= 0 {
			return n.Outputs[i]
		}
		return b.ids.New(n.Table.Info.Columns[field].Name, n.Table.Info.Columns[field].Type)
	}
	r := b.read(in, xslices.Map(in.fields, columnOf))
	byField := map[int]*expr.Expr{}
	for i, field := range in.fields {
		byField[field] = r.columns[i].Ref()
	}
	time, timed := n.Table.TimeField()
	if timed = timed && slices.Contains(n.Fields, time); timed {
		in.watermark = positional(plan.Substitute(n.Table.Watermark, byField), r.columns)
	}
	if slices.Contains(n.Fields, plan.Position) {
		r = b.numbered(r, columnOf(plan.Position))
	}
	if len(n.Table.PrimaryKey) > 0 && !n.History {
		r = b.upsert(r, xslices.Map(n.Table.PrimaryKey, func(field int) int { return byField[field].Index }))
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
	info := in.table.Info
	f := facts{updating: info.Updating, finite: info.Finite, drivers: []*input{in}, inputs: []*input{in}}
	names := xslices.Join(in.fields, ", ", func(field int) string { return info.Columns[field].Name })
	label := "Scan " + in.stream.Name + when(in.stream.Name != info.Label, " ("+info.Label+")") + ": " + cmp.Or(names, "no columns")
	bp := blueprint{facts: f, label: label, operator: in.stream, columns: columns, identity: []any{in.number}}
	if every := in.table.Refresh; every != 0 && !b.finite() {
		bp.facts = facts{updating: true, finite: true, reloads: true}
		bp.operator = &operator.Reload{
			Table: in.table.Source, Columns: in.fields, Every: every, Ordered: len(in.table.PrimaryKey) > 0,
			Failed: func(err error) {
				b.Notify(fmt.Sprintf("%s keeps its old rows, since it could not be reloaded: %v", in.stream.Name, err))
			},
		}
		bp.state = fmt.Sprint("keeps a copy, reloaded every ", every)
		return b.add(bp)
	}
	r := b.add(bp)
	in.step = r.step
	return r
}

// withEventTime returns r with the knowledge that a column follows an input's watermark.
func (b *builder) withEventTime(r relation, id int, in *input) relation {
	return r.withTime(id, timeColumn{frontier: in.stream.Frontier, inputs: []*input{in}, anchor: b.newAnchor(), rigid: true})
}

func (b *builder) numbered(r relation, position plan.Column) relation {
	f := r.facts
	f.places = []int{len(r.columns)}
	columns := append(slices.Clip(r.columns), position)
	return b.add(blueprint{facts: f, label: "Position: number the rows", operator: operator.NewPosition(), columns: columns, identity: []any{"position"}}, r)
}

func (b *builder) upsert(r relation, key []int) relation {
	f, spec := r.facts, operator.Upsert{Input: r.types(), Key: r.positions(key)}
	f.revise()
	f.addKey(spec.Key)
	return b.add(blueprint{
		facts: f, columns: r.columns, operator: operator.NewUpsert(spec), identity: []any{"upsert", spec.Key},
		label: "Upsert by " + r.names(key...), state: forever("a row for each key", f),
	}, r)
}

func (b *builder) values(n *plan.Values) relation {
	f := facts{finite: true, done: func() bool { return true }}
	if len(n.Rows) <= 1 {
		f.addKey(nil)
	}
	types := typesOf(n.Outputs)
	return b.add(blueprint{
		facts: f, columns: n.Outputs, operator: operator.Values{Types: types, Rows: n.Rows},
		identity: []any{xslices.Map(types, column.Type.String), xslices.Map(n.Rows, func(row []*expr.Expr) []int { return b.identify(row...) })},
		label:    "Values: " + count(int64(len(n.Rows)), "row"),
	})
}
