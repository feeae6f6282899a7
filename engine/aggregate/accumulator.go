// Package aggregate declares the aggregate functions and holds their accumulators.
//
// No result depends on the order in which rows are added or accumulators merged: sums
// are exact, and functions that care about order are given each row's place in it.
// That is what lets workers pre-aggregate whichever morsels they happen to take.
package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Accumulator holds one call's state for many groups, known by dense ids.
// Within a batch a removal may come before its addition; Result comes after both.
type Accumulator interface {
	// Grow makes room for the groups below n. New ones are empty.
	Grow(n int)
	// Add applies rows to their groups.
	Add(in Input)
	// Merge adds group from[i] of other to group into[i], for each i. other is of the same
	// call, may be the receiver itself, and is only read, by several workers at once.
	Merge(into []int32, other Accumulator, from []int32)
	// Result sets out[i] for groups[i]. out has that length and no NULLs.
	// Its strings may point into the state, until that next changes.
	Result(groups []int32, out *column.Vector) error
	// Clear makes groups empty.
	Clear(groups []int32)
	// Reset forgets every group, and keeps memory for reuse.
	Reset()
	// Declare tells the set of the groups what the accumulator keeps for each.
	Declare(groups *state.Set)
}

// Input is the rows of a chunk that one call applies. All but Rows are indexed by row.
type Input struct {
	Rows    []int32
	Groups  []int32
	Weights []int64 // empty if all are +1
	Args    []*column.Vector
	// Order holds each row's sort key, if the function is Ordered.
	Order [][]byte
}

func (in *Input) weight(row int32) int64 {
	if len(in.Weights) == 0 {
		return 1
	}
	return in.Weights[row]
}

// Mode is what an accumulator may assume about its input, so that it can store less.
type Mode struct {
	// Updating is set if rows may be removed.
	Updating bool
	// InOrder is set if, after a group's Result has been read, all further rows
	// sort after its earlier ones, and the group is never merged into another.
	InOrder bool
	// Partial is set if the accumulator is only ever merged into others.
	Partial bool
	// Lasting is set if a group is never merged into another, nor cleared while it has rows.
	Lasting bool
	// ReadOnce is set if each group's Result is read once, and the state is never saved.
	ReadOnce bool
	// Distinct asks an Ordered function to use only the first row with each value.
	Distinct bool
}

// Call is an aggregate function applied to columns of a chunk.
type Call struct {
	Function *Bound
	Args     []int
	Distinct bool
	// Filter is a BOOLEAN column that a row needs to be TRUE, or NoFilter.
	Filter int
	// Order is, for an Ordered function, the call's own ORDER BY and then the input's order.
	Order []tuple.SortKey
}

// KeepsValues reports whether the call's state for a group grows with the group's values.
func (c Call) KeepsValues(mode Mode) bool {
	switch a := c.Function.new(mode).(type) {
	case *sortedValues, *valueBuffer, *exactPercentile, *frequencies, *counter:
		return true
	case *fold:
		return !a.consumes || c.Distinct
	}
	return c.Distinct || (mode.Updating && c.Function.exact != nil)
}

// NoFilter is the Filter of a call that takes every row.
const NoFilter = -1

// accumulators manages the groups of several accumulators as one.
type accumulators []Accumulator

func (all accumulators) Grow(n int) {
	for _, a := range all {
		a.Grow(n)
	}
}

func (all accumulators) merge(into []int32, others accumulators, from []int32) {
	for i, a := range all {
		a.Merge(into, others[i], from)
	}
}

func (all accumulators) Clear(groups []int32) {
	for _, a := range all {
		a.Clear(groups)
	}
}

func (all accumulators) Reset() {
	for _, a := range all {
		a.Reset()
	}
}
