package rewrite

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/estimate"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// distinctValueBytes is about the memory that a group takes for each of its distinct values.
const distinctValueBytes = 64

// separateDistinct finds the values of COUNT(DISTINCT id) … GROUP BY country in a step of their own, DISTINCT country, id, if they
// may outgrow memory. That has many keys and so can spill, where the state of one country cannot. While both fit, it is the slower.
func (o Options) separateDistinct(f forest) forest {
	if o.StateMemory == 0 || o.Expires {
		return f
	}
	time := timing{}
	return f.rewrite(func(n plan.Node, _ uses) plan.Node {
		agg, ok := n.(*plan.Aggregate)
		if !ok || len(agg.Sets) > 0 || !slices.ContainsFunc(agg.Calls, func(c plan.Call) bool { return c.Distinct }) ||
			slices.ContainsFunc(agg.Calls, func(c plan.Call) bool { return c.Function.Ordered }) || time.matters(n) {
			return n
		}
		question := func() []string { return []string{"distinct values", tablesOf(n)} }
		if len(o.choose(question, func() []int64 { return o.rowsBeyondMemory(agg.Input) })) == 0 {
			return n
		}
		sets := xslices.Map(byValues(agg.Calls), func(calls []plan.Call) callSet { return newCallSet(agg, calls) })
		if len(sets) == 1 {
			return &plan.Aggregate{Input: sets[0].input, Keys: agg.Keys, Calls: sets[0].calls}
		}
		return overUnion(agg, sets, f.ids())
	})
}

// rowsBeyondMemory returns how many rows n is made from, if a distinct value for each would not fit in memory.
func (o Options) rowsBeyondMemory(n plan.Node) []int64 {
	nodes, _ := plan.Survey(n)
	most := o.StateMemory / distinctValueBytes
	if !slices.ContainsFunc(nodes, func(n plan.Node) bool { return mayHaveMoreRows(n, most) }) { // which saves sampling
		return nil
	}
	var estimator estimate.Estimator
	estimator.Expect(nodes)
	r := estimator.Of(n)
	if rows := int64(min(max(r.Rows, r.Read), 1<<53)); rows > most {
		return []int64{rows}
	}
	return nil
}

func mayHaveMoreRows(n plan.Node, rows int64) bool {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return false
	}
	sized, ok := stateid.Unplaced(scan.Table.Source).(engine.Sized)
	return !ok || !scan.Table.Info.Finite || sized.Bytes() > rows
}

// byValues groups the DISTINCT calls that take the same values. All other calls make one group.
func byValues(calls []plan.Call) (sets [][]plan.Call) {
	index := map[string]int{}
	for _, c := range calls {
		var values string
		if c.Distinct {
			values = fmt.Sprint(c.Args, c.Filter)
		}
		if _, ok := index[values]; !ok {
			index[values], sets = len(sets), append(sets, nil)
		}
		sets[index[values]] = append(sets[index[values]], c)
	}
	return sets
}

// callSet is calls without DISTINCT, the columns that they read, and the rows that give them their results.
type callSet struct {
	calls []plan.Call
	reads []int
	input plan.Node
}

func newCallSet(agg *plan.Aggregate, calls []plan.Call) callSet {
	s := callSet{calls, plan.Reads(&plan.Aggregate{Input: agg.Input, Calls: calls}), agg.Input}
	s.reads = slices.DeleteFunc(s.reads, func(id int) bool { return id == plan.None })
	if calls[0].Distinct {
		s.input = &plan.Aggregate{Input: agg.Input, Keys: slices.Compact(slices.Sorted(slices.Values(slices.Concat(agg.Keys, s.reads))))}
	}
	for i := range calls {
		calls[i].Distinct = false
	}
	return s
}

// overUnion aggregates the rows of all sets at once. Each set has columns of its own, which are NULL in the rows of the others.
func overUnion(agg *plan.Aggregate, sets []callSet, ids *plan.IDs) plan.Node {
	columns := agg.Input.Columns()
	union := &plan.Union{Outputs: xslices.Map(agg.Keys, func(id int) plan.Column { return plan.Find(columns, id) })}
	branches := make([][]plan.Output, len(sets))
	for i := range branches {
		branches[i] = xslices.Map(union.Outputs, func(c plan.Column) plan.Output { return plan.Output{Column: c, Expr: c.Ref()} })
	}
	result := &plan.Aggregate{Input: union, Keys: agg.Keys, Calls: slices.Clone(agg.Calls)}
	for own, s := range sets {
		add := func(name string, value *expr.Expr) int {
			for i := range branches {
				e := expr.Null(value.Type)
				if i == own {
					e = value
				}
				branches[i] = append(branches[i], ids.NewOutput(name, e))
			}
			union.Outputs = append(union.Outputs, ids.New(name, value.Type))
			return union.Outputs[len(union.Outputs)-1].ID
		}
		renamed := map[int]int{plan.None: add(fmt.Sprint("set ", own+1), expr.Bool(true))}
		for _, id := range s.reads {
			c := plan.Find(columns, id)
			renamed[id] = add(c.Name, c.Ref())
		}
		for _, c := range s.calls {
			c.Args, c.Filter = xslices.Map(c.Args, func(id int) int { return renamed[id] }), renamed[c.Filter]
			result.Calls[slices.IndexFunc(agg.Calls, func(was plan.Call) bool { return was.Output.ID == c.Output.ID })] = c
		}
	}
	for i, outputs := range branches {
		rows := &plan.Project{Input: sets[i].input, Outputs: outputs}
		union.Branches = append(union.Branches, plan.Branch{Input: rows, Columns: plan.IDsOf(rows.Columns())})
	}
	return result
}
