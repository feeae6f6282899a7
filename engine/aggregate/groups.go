package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Groups holds the accumulators of a list of calls, and counts each group's rows.
// Its methods mean what Accumulator's do.
type Groups struct {
	calls        []Call
	accumulators []Accumulator // nil for COUNT(*), which reads rows
	rows         count

	args     []*column.Vector
	selected []int32
	encoder  tuple.Encoder
	order    [][]byte
}

// NewGroups returns the state of no groups.
func NewGroups(calls []Call, mode Mode) *Groups {
	g := &Groups{calls: calls, accumulators: make([]Accumulator, len(calls))}
	for i, call := range calls {
		mode.Distinct = call.Distinct && call.Function.Ordered
		switch {
		case len(call.Args) == 0 && call.Filter == NoFilter && call.Function.Name == "count":
		case call.Distinct && !call.Function.Ordered:
			g.accumulators[i] = newDistinct(call.Function, mode)
		default:
			g.accumulators[i] = call.Function.new(mode)
		}
	}
	return g
}

func (g *Groups) each(yield func(int, Accumulator) bool) {
	for i, a := range g.accumulators {
		if a != nil && !yield(i, a) {
			return
		}
	}
}

// Rows returns the number of rows in a group.
func (g *Groups) Rows(group int32) int64 { return g.rows.of[group] }

// Add applies the given rows of a chunk. groups is indexed by row.
func (g *Groups) Add(c *column.Chunk, rows, groups []int32) {
	in := Input{Rows: rows, Groups: groups, Weights: c.Weights}
	g.rows.Add(in)
	for i, a := range g.each {
		call := g.calls[i]
		g.args = c.Pick(g.args[:0], call.Args)
		in.Args, in.Rows = g.args, g.rowsFor(call, c, rows)
		if call.Function.Ordered {
			in.Order = g.orderOf(call, c, in.Rows)
		}
		a.Add(in)
	}
}

// rowsFor leaves out the rows that a call's filter or NULL arguments rule out.
func (g *Groups) rowsFor(call Call, c *column.Chunk, rows []int32) []int32 {
	if call.Filter != NoFilter {
		g.selected = c.Columns[call.Filter].True(g.selected, rows)
		rows = g.selected
	}
	for _, arg := range g.args[min(call.Function.nullable, len(g.args)):] {
		if len(arg.Nulls) > 0 {
			g.selected = arg.NotNull(g.selected[:0], rows)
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

// Merge adds group from[i] of other, which has the same calls, to group into[i].
func (g *Groups) Merge(into []int32, other *Groups, from []int32) {
	g.rows.Merge(into, &other.rows, from)
	for i, a := range g.each {
		a.Merge(into, other.accumulators[i], from)
	}
}

// Result makes out hold a vector for each call, with a row for each of groups.
func (g *Groups) Result(groups []int32, out []*column.Vector) error {
	for i, a := range g.accumulators {
		if a == nil {
			a = &g.rows
		}
		out[i].Reset(len(groups))
		if err := a.Result(groups, out[i]); err != nil {
			return err
		}
	}
	return nil
}

// Grow makes room for the groups below n.
func (g *Groups) Grow(n int) {
	g.rows.Grow(n)
	for _, a := range g.each {
		a.Grow(n)
	}
}

// Clear makes groups empty.
func (g *Groups) Clear(groups []int32) {
	g.rows.Clear(groups)
	for _, a := range g.each {
		a.Clear(groups)
	}
}

// Reset forgets every group.
func (g *Groups) Reset() {
	g.rows.Reset()
	for _, a := range g.each {
		a.Reset()
	}
}

// Bytes returns the memory in use.
func (g *Groups) Bytes() int64 {
	size := g.rows.Bytes()
	for _, a := range g.each {
		size += a.Bytes()
	}
	return size
}
