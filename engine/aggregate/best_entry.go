package aggregate

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// end is one end of an order.
type end bool

const first, last end = false, true

// newBestEntry returns an accumulator whose result is the first argument of a group's first or last entry.
func newBestEntry(mode Mode, which end, e entryEncoder) Accumulator {
	if !mode.Updating {
		return &bestEntry{entryEncoder: e, which: which, prefilters: mode.Partial}
	}
	a := &sortedValues{entryEncoder: e, LazyTrees: state.LazyTrees{Greatest: which == last}, read: 1}
	a.finish = func(a *sortedValues, group int32, out *column.Vector, row int) error {
		entry := a.First
		if which == last {
			entry = a.Last
		}
		tuple.ReadValue(a.args(a.Value(entry(group))), out, row)
		return nil
	}
	return a.in(mode)
}

// bestEntry keeps only the first or last entry of a group whose rows are never removed.
type bestEntry struct {
	entryEncoder
	state.Blobs
	which end

	// prefilters is set to encode only the rows that may win.
	prefilters bool
	// best has each group's greatest score. A score is the first bytes of an entry, inverted if the least entry wins.
	best   []uint64
	scores []uint64 // by row
	rows   []int32
}

func (a *bestEntry) Grow(n int) {
	a.Blobs.Grow(n)
	if a.prefilters {
		a.best = state.Grown(a.best, n)
	}
}

func (a *bestEntry) Reset() {
	a.Blobs.Reset()
	a.best = a.best[:0]
}

// prefilter returns the rows that have their group's best score, so that only those are encoded.
func (a *bestEntry) prefilter(in Input) []int32 {
	switch {
	case !a.ordered:
		a.scores = tuple.Heads(a.scores, in.Args, tuple.SortKey{NullsFirst: true}, int(in.Rows[len(in.Rows)-1])+1)
	case len(a.by) > 0:
		a.scores = tuple.Heads(a.scores, in.Args, a.by[0], len(in.Order))
	default:
		a.scores = column.Resized(a.scores, len(in.Order))
		for _, row := range in.Rows {
			a.scores[row] = tuple.Head(in.Order[row])
		}
	}
	var flip uint64
	if a.which == first {
		flip = ^flip
	}
	a.rows = a.rows[:0]
	for _, row := range in.Rows {
		if score, best := a.scores[row]^flip, &a.best[in.Groups[row]]; score >= *best {
			*best, a.rows = score, append(a.rows, row)
		}
	}
	return slices.DeleteFunc(a.rows, func(row int32) bool { return a.scores[row]^flip < a.best[in.Groups[row]] })
}

func (a *bestEntry) Declare(groups *state.Set) { groups.With("best", &a.Blobs) }

func (a *bestEntry) offer(group int32, entry []byte) {
	best := a.Get(group)
	if order := bytes.Compare(entry, best); len(best) == 0 || (order != 0 && (order > 0) == (a.which == last)) {
		a.Set(group, entry)
	}
}

func (a *bestEntry) Add(in Input) {
	if a.prefilters && len(in.Rows) > 0 {
		in.Rows = a.prefilter(in)
	}
	for i, entry := range a.encode(in) {
		a.offer(in.Groups[in.Rows[i]], entry)
	}
}

func (a *bestEntry) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*bestEntry)
	a.Prefetch(into)
	theirs.Prefetch(from)
	for i, group := range into {
		if entry := theirs.Get(from[i]); len(entry) > 0 {
			a.offer(group, entry)
		}
	}
}

func (a *bestEntry) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		if entry := a.Get(group); len(entry) > 0 {
			tuple.ReadValue(a.args(entry), out, i)
		} else {
			out.SetNull(i)
		}
	}
	return nil
}

func (a *bestEntry) Clear(groups []int32) {
	for _, group := range groups {
		a.Set(group, nil)
	}
}
