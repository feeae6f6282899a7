package aggregate

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Groups holds the accumulators of a list of calls, and counts each group's rows.
// Its methods mean what Accumulator's do.
type Groups struct {
	rows   count
	byCall []Accumulator // COUNT(*) is rows
	all    accumulators  // each of those once, rows first
	// direct lists the calls whose accumulators take rows. The others' take distinct values.
	direct   []directCall
	distinct []*distinctValues

	args     []*column.Vector
	selected []int32
	encoder  tuple.Encoder
	order    [][]byte
}

type directCall struct {
	Call
	Accumulator
}

// NewGroups returns the state of no groups.
func NewGroups(calls []Call, mode Mode) *Groups {
	g := &Groups{byCall: make([]Accumulator, len(calls))}
	g.all = accumulators{&g.rows}
	for i, call := range calls {
		if len(call.Args) == 0 && call.Filter == NoFilter && call.Function.Name == "count" {
			g.byCall[i] = &g.rows
			continue
		}
		if exact := call.Function.exact; exact != nil && mode.Updating {
			call.Function, call.Distinct = exact, true
		}
		mode.Distinct = call.Distinct && call.Function.Ordered
		g.byCall[i] = call.Function.new(mode)
		g.all = append(g.all, g.byCall[i])
		if call.Distinct && !call.Function.Ordered {
			d := g.distinctFor(call, mode)
			d.calls = append(d.calls, distinctCall{call.Filter, g.byCall[i]})
		} else {
			g.direct = append(g.direct, directCall{call, g.byCall[i]})
		}
	}
	return g
}

func (g *Groups) distinctFor(call Call, mode Mode) *distinctValues {
	for _, d := range g.distinct {
		if slices.Equal(d.args, call.Args) && d.nullable == call.Function.nullable {
			return d
		}
	}
	d := &distinctValues{
		args: call.Args, nullable: call.Function.nullable, values: column.NewChunk(typesOf(call.Function.Args)),
		partial: mode.Partial, listed: !mode.Lasting,
	}
	g.distinct = append(g.distinct, d)
	return d
}

// Rows returns the number of rows in a group.
func (g *Groups) Rows(group int32) int64 { return g.rows.of[group] }

// DistinctValues returns how many values the DISTINCT calls keep, in all groups.
func (g *Groups) DistinctValues() (n int) {
	for _, d := range g.distinct {
		n += d.entries.Len()
	}
	return n
}

// BufferedValues returns how many values Add has only buffered. Pre-aggregating for longer would not make them fewer.
func (g *Groups) BufferedValues() (n int) {
	for _, a := range g.all {
		if p, ok := a.(*valueBuffer); ok {
			n += p.taken
		}
	}
	return n
}

// AreSmall reports whether each group is a few numbers, however many rows it has.
func (g *Groups) AreSmall() bool {
	return len(g.distinct) == 0 && !slices.ContainsFunc(g.all, func(a Accumulator) bool {
		switch a.(type) {
		case *count, *integerSum, *floatSum, *extreme[int64], *extreme[float64], *narrowExtreme:
			return false
		}
		return true
	})
}

// Add applies the given rows of a chunk. groups is indexed by row.
func (g *Groups) Add(c *column.Chunk, rows, groups []int32) {
	in := Input{Rows: rows, Groups: groups, Weights: c.Weights}
	g.rows.Add(in)
	for _, call := range g.direct {
		in.Rows = rows
		if call.Filter != NoFilter {
			g.selected = c.Columns[call.Filter].True(g.selected, rows)
			in.Rows = g.selected
		}
		g.args = c.Pick(g.args[:0], call.Args)
		in.Args, in.Rows = g.args, g.withoutNulls(c, call.Args[call.Function.nullable:], in.Rows)
		if call.Function.Ordered {
			in.Order = g.orderOf(call.Call, c, in.Rows)
		}
		call.Add(in)
	}
	for _, d := range g.distinct {
		d.add(c, g.withoutNulls(c, d.args[d.nullable:], rows), groups)
	}
}

func (g *Groups) withoutNulls(c *column.Chunk, columns []int, rows []int32) []int32 {
	for _, i := range columns {
		if v := c.Columns[i]; len(v.Nulls) > 0 {
			g.selected = v.NotNull(g.selected[:0], rows)
			rows = g.selected
		}
	}
	return rows
}

// orderOf returns sort keys indexed by row.
func (g *Groups) orderOf(call Call, c *column.Chunk, rows []int32) [][]byte {
	g.order = column.Resized(g.order, c.Len)
	for i, key := range g.encoder.EncodeOrder(c.Columns, call.Order, rows) {
		g.order[rows[i]] = key
	}
	return g.order
}

// Seal must come between the last Add of a Partial and any Merge from it.
func (g *Groups) Seal() {
	for _, a := range g.all {
		if r, ok := a.(*exactPercentile); ok {
			r.seal()
		}
	}
	for _, d := range g.distinct {
		d.index.build()
	}
}

// Merge adds group from[i] of other, which has the same calls, to group into[i].
func (g *Groups) Merge(into []int32, other *Groups, from []int32) {
	g.rows.Merge(into, &other.rows, from)
	for i, call := range g.direct {
		call.Merge(into, other.direct[i].Accumulator, from)
	}
	for i, d := range g.distinct {
		d.merge(into, other.distinct[i], from)
	}
}

// ResultError says why a group has no result. No one row is at fault, so none can be skipped.
type ResultError struct{ error }

// Result makes out hold a vector for each call, with a row for each of groups.
func (g *Groups) Result(groups []int32, out []*column.Vector) error {
	for i, a := range g.byCall {
		out[i].Reset(len(groups))
		if err := a.Result(groups, out[i]); err != nil {
			return ResultError{err}
		}
	}
	return nil
}

// Grow makes room for the groups below n.
func (g *Groups) Grow(n int) { g.all.Grow(n) }

// ReserveDistinct makes room at once for some more of what DistinctValues counts.
func (g *Groups) ReserveDistinct(values int) {
	for _, d := range g.distinct {
		share := values * d.entries.Len() / max(g.DistinctValues(), 1)
		d.entries.Reserve(share)
		d.counts = state.Reserved(d.counts, share*len(d.calls))
	}
}

// Clear makes groups empty.
func (g *Groups) Clear(groups []int32) {
	g.all.Clear(groups)
	for _, d := range g.distinct {
		d.clear(groups)
	}
}

// Reset forgets every group.
func (g *Groups) Reset() {
	g.all.Reset()
	for _, d := range g.distinct {
		d.reset()
	}
}

// Declare tells the set of the groups what is kept for each.
func (g *Groups) Declare(groups *state.Set) {
	for _, a := range g.all {
		a.Declare(groups)
	}
	for _, d := range g.distinct {
		d.declare(groups)
	}
}
