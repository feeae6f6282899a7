package estimate

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// leastOfEndless is the number of rows that an endless table must have so far, for those to tell anything of the rest.
const leastOfEndless = 1000

// table is the statistics of a plan.Table. Its Sample is nil if it has none.
type table struct {
	engine.Statistics
	rows   float64
	fields []int // those in the sample
	// The rest are by column of the sample. One is skewed if its first rows are unlike the others, as when it is sorted.
	columns []Column
	skewed  []bool
	spans   []span
}

func original(t *plan.Table) *plan.Table { return cmp.Or(t.Original, t) }

// sampleTables samples all tables side by side, each in the columns that decide how many rows a step yields.
func sampleTables(nodes []plan.Node) map[*plan.Table]*table {
	deciding, tables := decidingColumns(nodes), map[*plan.Table]*table{}
	var sources []*plan.Table
	for _, n := range nodes {
		scan, ok := n.(*plan.Scan)
		if !ok {
			continue
		}
		key := original(scan.Table)
		if tables[key] == nil {
			tables[key], sources = &table{rows: assumedRows}, append(sources, key)
		}
		for i, field := range scan.Fields {
			if t := tables[key]; field >= 0 && deciding[scan.Outputs[i].ID] && !slices.Contains(t.fields, field) {
				t.fields = append(t.fields, field)
			}
		}
	}
	_ = engine.RunTasks(engine.Cores, len(sources), func(task engine.Task) error { // no task fails
		tables[sources[task.Part]].sample(sources[task.Part])
		return nil
	})
	return tables
}

// decidingColumns returns the IDs of the columns from which conditions, and groups that are joined, are computed.
func decidingColumns(nodes []plan.Node) map[int]bool {
	deciding, joined := map[int]bool{}, map[plan.Node]bool{}
	add := func(ids ...int) {
		for _, id := range ids {
			deciding[id] = true
		}
	}
	for _, n := range slices.Backward(nodes) {
		_, isJoin := n.(*plan.Join)
		for _, input := range n.Inputs() {
			joined[input] = joined[input] || joined[n] || isJoin
		}
		if !isJoin && !joined[n] {
			continue
		}
		switch n := n.(type) {
		case *plan.Filter, *plan.Join:
			add(plan.Reads(n)...)
		case *plan.Aggregate:
			add(n.Keys...)
		case *plan.Top:
			add(n.Partition...)
		case *plan.Project:
			for _, o := range n.Outputs {
				if deciding[o.ID] {
					add(o.Expr.Columns()...)
				}
			}
		case *plan.Union:
			for i, c := range n.Outputs {
				if deciding[c.ID] {
					add(xslices.Map(n.Branches, func(b plan.Branch) int { return b.Columns[i] })...)
				}
			}
		}
	}
	return deciding
}

func (t *table) sample(of *plan.Table) {
	sampler, ok := stateid.Unplaced(of.Source).(engine.Sampler)
	if !ok {
		return
	}
	slices.Sort(t.fields)
	found, ok := sampler.Sample(t.fields)
	if !ok || !of.Info.Finite && found.Rows < leastOfEndless {
		return
	}
	t.Statistics, t.rows = found, float64(max(found.Rows, 1))
	for i, v := range t.Sample.Columns {
		t.skewed, t.spans = append(t.skewed, t.Rows > int64(t.Sample.Len) && isSorted(v)), append(t.spans, spanOf(v))
		if t.skewed[i] {
			t.spans[i] = t.wholeSpan(i)
		}
		value := expr.NewColumn(i, "", v.Type)
		c := Column{t.distinct(value), value, origin{table: t}}
		if s := t.spans[i]; v.Type.Kind.IsInteger() && s.low < s.high {
			c.domain = min(c.domain, s.high-s.low+1)
		}
		t.columns = append(t.columns, c)
	}
}

func (t *table) column(field int) Column {
	if i := slices.Index(t.fields, field); i >= 0 && t.Sample != nil {
		return t.columns[i]
	}
	return Column{domain: t.rows, origin: origin{table: t}}
}

// represents reports whether an expression is likely to be in the whole table as it is in the sample.
func (t *table) represents(e *expr.Expr) bool {
	return !slices.ContainsFunc(e.Columns(), func(i int) bool { return t.skewed[i] })
}

// selected returns those of some rows of the sample that meet a condition.
func (t *table) selected(condition *expr.Expr, rows []int32) []int32 {
	program := expr.Compile(condition)
	program.Load(t.Sample)
	return program.Select(0, rows)
}

// valueCounter is the memory that distinct needs. It is pooled, since fresh pages would take most of the time of planning.
type valueCounter struct {
	keys state.Keys
	seen state.Table
	ids  []int32
}

var counters = sync.Pool{New: func() any { return new(valueCounter) }}

// distinct estimates how many values some expressions have together in the whole table, as Haas and Stokes's Duj1 does.
// A run of equal values counts as one draw, since the sample is not random: a table is often clustered by a key.
func (t *table) distinct(exprs ...*expr.Expr) float64 {
	rows := column.AllRows(t.Sample.Len)
	if len(rows) == 0 {
		return 1
	}
	program := expr.Compile(exprs...)
	program.Load(t.Sample)
	values := xslices.Map(xslices.Range(0, len(exprs)), func(i int) *column.Vector { return program.Eval(i, rows) })
	s := counters.Get().(*valueCounter)
	defer counters.Put(s)
	s.seen.Reset()
	s.seen.Reserve(len(rows))
	s.keys.Encode(values, rows)
	s.ids = s.seen.InternKeys(s.ids[:0], &s.keys)
	runs, counts := slices.Compact(s.ids), make([]uint8, s.seen.Len())
	for _, id := range runs {
		counts[id] = min(counts[id]+1, 2)
	}
	draws, once, sampled := float64(len(runs)), float64(bytes.Count(counts, []byte{1})), min(float64(len(rows))/t.rows, 1)
	return draws * float64(len(counts)) / (draws - once + once*sampled)
}

// isSorted reports whether no value at one end of a vector is greater than any at the other. That holds too of times that are a little out of order.
func isSorted(v *column.Vector) bool {
	ends := min(v.Len/4, 64)
	if ends == 0 {
		return false
	}
	bounds := func(rows []int32) (low, high []byte) {
		tuples := new(tuple.Encoder).Encode([]*column.Vector{v}, rows)
		return slices.MinFunc(tuples, bytes.Compare), slices.MaxFunc(tuples, bytes.Compare)
	}
	firstLow, firstHigh := bounds(column.AllRows(ends))
	lastLow, lastHigh := bounds(column.AllRows(v.Len)[v.Len-ends:])
	if bytes.Equal(firstLow, lastHigh) && bytes.Equal(firstHigh, lastLow) { // as it is if one value is far the commonest
		firstLow, lastHigh = bounds(column.AllRows(v.Len))
		return bytes.Equal(firstLow, lastHigh)
	}
	return bytes.Compare(firstHigh, lastLow) <= 0 || bytes.Compare(lastHigh, firstLow) <= 0
}

// wholeSpan returns the span of a sorted column. Unless the table has its bounds, it is taken to go on as it has begun.
func (t *table) wholeSpan(i int) span {
	if t.Bounds != nil {
		if bounds := t.Bounds(i); bounds != nil {
			return spanOf(bounds)
		}
	}
	s, v := t.spans[i], t.Sample.Columns[i]
	width := (s.high - s.low) * t.rows / float64(v.Len)
	first, _ := number(v, 0)
	if last, _ := number(v, v.Len-1); last < first {
		return span{s.high - width, s.high}
	}
	return span{s.low, s.low + width}
}

// spanOf returns an empty span if the vector has no numbers.
func spanOf(v *column.Vector) span {
	if v.Type.Kind.Layout() == column.Ints && len(v.Nulls) == 0 && v.Len > 0 {
		return span{float64(slices.Min(v.Ints)), float64(slices.Max(v.Ints))}
	}
	s := span{math.Inf(1), math.Inf(-1)}
	for row := range v.Len {
		if x, ok := number(v, row); ok {
			s = span{min(s.low, x), max(s.high, x)}
		}
	}
	return s
}

// number returns a number or a time as it is stored, which keeps its order.
func number(v *column.Vector, row int) (x float64, ok bool) {
	switch layout := v.Type.Kind.Layout(); {
	case v.IsNull(row):
	case layout == column.Ints:
		return float64(v.Ints[row]), true
	case layout == column.Floats:
		return v.Floats[row], !math.IsNaN(v.Floats[row]) && !math.IsInf(v.Floats[row], 0)
	}
	return 0, false
}
