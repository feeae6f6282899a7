package aggregate

import (
	"iter"
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// sortedValues stores all entries of each group, and keeps sorted those that its function reads.
type sortedValues struct {
	entryEncoder
	state.LazyTrees
	// read is how many entries, from one end, the result depends on.
	read int64
	// finish sets a row of out from a group that is not empty.
	finish func(a *sortedValues, group int32, out *column.Vector, row int) error
}

const allEntries = math.MaxInt64

// inOrder returns a maker of accumulators that keep all values in order, for finish.
func inOrder(finish func(a *sortedValues, group int32, out *column.Vector, row int) error) func(Mode) Accumulator {
	return func(mode Mode) Accumulator { return (&sortedValues{read: allEntries, finish: finish}).in(mode) }
}

// in returns the accumulator to use in a mode: a itself, or a buffer if it is only a partial.
func (a *sortedValues) in(mode Mode) Accumulator {
	if mode.Partial {
		return &valueBuffer{entryEncoder: a.entryEncoder}
	}
	return a
}

func (a *sortedValues) Grow(int) {}

func (a *sortedValues) Declare(groups *state.Set) { groups.LazyTrees("values", &a.LazyTrees) }

func (a *sortedValues) Add(in Input) {
	for i, entry := range a.encode(in) {
		row := in.Rows[i]
		if group := in.Groups[row]; a.HasRest(group) {
			a.apply(group, []state.Counted{{Value: entry, Count: in.weight(row)}})
		} else {
			a.Trees.Add(group, entry, in.weight(row))
		}
	}
}

func (a *sortedValues) apply(group int32, changes []state.Counted) {
	front, _ := a.ApplyToRest(group, changes, a.read)
	for _, entry := range front {
		a.Trees.Add(group, entry.Value, entry.Count)
	}
}

func (a *sortedValues) Merge(into []int32, other Accumulator, from []int32) {
	mergeEntries(into, other, from, a.apply)
}

// mergeEntries is Merge from any accumulator that can list a group's entries. apply may reorder them.
func mergeEntries(into []int32, other Accumulator, from []int32, apply func(group int32, entries []state.Counted)) {
	s := bufferScratches.Get().(*bufferScratch)
	defer bufferScratches.Put(s)
	theirs := other.(interface {
		appendEntries(dst []state.Counted, group int32) []state.Counted
	})
	for i, group := range into {
		s.values = theirs.appendEntries(s.values[:0], from[i])
		apply(group, s.values)
	}
}

func (a *sortedValues) appendEntries(dst []state.Counted, group int32) []state.Counted {
	return a.AppendRest(appendTree(dst, &a.Trees, group), group)
}

func appendTree(dst []state.Counted, t *state.Trees, group int32) []state.Counted {
	for entry := range t.Ascend(group, nil) {
		dst = append(dst, state.Counted{Value: t.Value(entry), Count: t.Count(entry)})
	}
	return dst
}

// leading yields each copy of the entries that are read, from the end at which they are.
func (a *sortedValues) leading(group int32) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		entries, left := a.Ascend(group, nil), a.read
		if a.Greatest {
			entries = a.Descend(group, nil)
		}
		for entry := range entries {
			for range a.Count(entry) {
				if left--; !yield(a.Value(entry)) || left == 0 {
					return
				}
			}
		}
	}
}

func (a *sortedValues) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		a.Demote(group, a.read)
		for a.Total(group) < a.read && a.HasRest(group) {
			a.Promote(group)
		}
		if a.Total(group) == 0 {
			out.SetNull(i)
		} else if err := a.finish(a, group, out, i); err != nil {
			return err
		}
	}
	return nil
}

func (a *sortedValues) Clear(groups []int32) {
	for _, group := range groups {
		a.LazyTrees.Clear(group)
	}
}
