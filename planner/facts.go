package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
)

// facts are the properties of a node's output, from which its consumers choose their operators. Columns are known by position.
// Nodes share the slices and maps in it, so those are replaced and never changed.
type facts struct {
	updating bool // rows may be removed
	finite   bool // all input ends
	// deferred is set if it would update, but for a step upstream that waits for the end of its input.
	deferred bool
	// drivers are the inputs that drive the output, as a join's probe side does: no row comes while all of them wait. There may be none.
	drivers []*input
	// followsClock is set if rows may come or go because time passes.
	followsClock bool
	readsLookup  bool // a lookup table is upstream
	rowOrder     rowOrder
	// positionColumns hold a row's position in its input.
	positionColumns []int
	// keys are the unique keys, the smallest first.
	keys  [][]int
	times map[int]timeColumn
	// inputs are all those upstream.
	inputs []*input
}

// rowOrder says in what order rows come.
type rowOrder uint8

const (
	inputOrder  rowOrder = iota // that of one input
	interleaved                 // several inputs take turns, each in its order
	hashOrder                   // by hash
)

// maxKeys keeps the keys of a join of joins from multiplying.
const maxKeys = 8

// combinedFacts returns the facts that any node with these parents has.
func combinedFacts(parents ...relation) facts {
	f := facts{finite: true, rowOrder: hashOrder}
	for _, p := range parents {
		f.updating, f.finite, f.followsClock = f.updating || p.updating, f.finite && p.finite, f.followsClock || p.followsClock
		f.readsLookup, f.deferred, f.inputs = f.readsLookup || p.readsLookup, f.deferred || p.deferred, unionOf(f.inputs, p.inputs)
	}
	if xslices.Every(parents, func(p relation) bool { return len(p.drivers) > 0 }) {
		for _, p := range parents {
			f.drivers = unionOf(f.drivers, p.drivers)
		}
	}
	return f
}

// unionOf returns a, followed by the items of b that it lacks.
func unionOf[T comparable](a, b []T) []T {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) }))
}

// project returns the facts of the same rows with other columns. from gives the position
// that each had, or -1 if it is computed, and computed has the times among the latter.
func (f facts) project(from []int, computed map[int]timeColumn) facts {
	after := f
	after.positionColumns, after.keys, after.times = nil, nil, map[int]timeColumn{}
	maps.Copy(after.times, computed)
	for i, was := range from {
		if t, ok := f.times[was]; ok {
			after.times[i] = t
		}
		if slices.Contains(f.positionColumns, was) {
			after.positionColumns = append(after.positionColumns, i)
		}
	}
	for _, key := range f.keys {
		key = xslices.Map(key, func(was int) int {
			// One bound of a window stands for the others.
			for i := range from {
				if after.times[i].determines(f.times[was]) && !f.times[was].ambiguous {
					return i
				}
			}
			return slices.Index(from, was)
		})
		if !slices.Contains(key, -1) {
			after.addKey(key)
		}
	}
	return after
}

// addKey records that no two rows agree in some columns.
func (f *facts) addKey(key []int) {
	key = slices.Compact(slices.Sorted(slices.Values(key)))
	if f.unique(key) {
		return
	}
	keys := append(slices.DeleteFunc(slices.Clone(f.keys), func(other []int) bool { return subset(key, other) }), key)
	slices.SortStableFunc(keys, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	f.keys = keys[:min(len(keys), maxKeys)]
}

// extendKeys records that rows have been repeated, and that a column tells the copies of a row apart.
func (f *facts) extendKeys(position int) {
	keys := f.keys
	f.keys = nil
	for _, key := range keys {
		f.addKey(append(slices.Clip(key), position))
	}
}

// unique reports whether no two rows agree in some columns.
func (f facts) unique(columns []int) bool {
	return slices.ContainsFunc(f.keys, func(key []int) bool { return subset(key, columns) })
}

func subset(some, all []int) bool {
	return xslices.Every(some, func(i int) bool { return slices.Contains(all, i) })
}

// endsWithInput reports whether the rows stay as they are once their inputs have ended.
func (f facts) endsWithInput() bool { return f.finite && !f.followsClock && !f.readsLookup }

func (f facts) anyTime(test func(timeColumn) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.times)), test)
}

func (f facts) hasFrontier() bool {
	return f.anyTime(func(t timeColumn) bool { return t.frontier != nil })
}

func (f facts) hasWatermark() bool {
	return f.anyTime(func(t timeColumn) bool { return t.frontier != nil && len(t.inputs) > 0 })
}

// mapTimes replaces what is known of each time column.
func (f *facts) mapTimes(change func(position int, t timeColumn) timeColumn) {
	times := make(map[int]timeColumn, len(f.times))
	for i, t := range f.times {
		times[i] = change(i, t)
	}
	f.times = times
}

// markUpdating records that a row may be replaced or removed at any time.
func (f *facts) markUpdating() {
	f.updating, f.rowOrder = true, hashOrder
	f.mapTimes(func(_ int, t timeColumn) timeColumn { return t.unbounded() })
}
