package aggregate

import (
	"math"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// exactPercentile keeps each group's numbers in a few sorted runs, as an LSM tree does. A new run is merged with
// older ones that are not much longer, so each number is copied a logarithmic number of times, sequentially.
// A removal is a negative count until a merge cancels it against its addition.
type exactPercentile struct {
	quantiles
	interpolates bool
	runs

	// A partial leaves its numbers unsorted until it is sealed. Each is its sortBits with its count as its Ref.
	partial  bool
	unsorted []tuple.SortEntry
	groupOf  []int32

	// If selects is set, numbers go to loose while it has room. Finding one place among them is cheaper than sorting them.
	selects bool
	loose   runs // of sortBits, in no order
}

// A run this short is always merged, so that a small group has just one.
const shortRun = 32

// percentileScratch is shared by all exactPercentiles, of which an operator has one for each key group.
type percentileScratch struct {
	sorted  []tuple.SortEntry
	byGroup state.CountingSort
	fresh   cumulativeRun
	merged  [2]cumulativeRun
	ranges  []searchRange
	words   []uint64
}

var percentileScratches = sync.Pool{New: func() any { return new(percentileScratch) }}

func (a *exactPercentile) Grow(int) {}

func (a *exactPercentile) Add(in Input) {
	had, values := len(a.unsorted), in.Args[0]
	isFloat := values.Type.Kind.Layout() == column.Floats
	a.unsorted, a.groupOf = state.Extended(a.unsorted, len(in.Rows)), state.Extended(a.groupOf, len(in.Rows))
	for i, row := range in.Rows {
		a.unsorted[had+i] = tuple.SortEntry{Head: sortBits(values, row, isFloat), Ref: uint64(in.weight(row))}
		a.groupOf[had+i] = in.Groups[row]
	}
	const maxUnsorted = 1 << 17 // which are sorted within the cache
	if !a.partial || len(a.unsorted) >= maxUnsorted {
		a.seal()
	}
}

// intBias makes the bits of integers sort as they do.
const intBias = 1 << 63

// sortBits returns a word that sorts as a float or an integer does.
func sortBits(v *column.Vector, row int32, isFloat bool) uint64 {
	if isFloat {
		return tuple.FloatBits(v.Floats[row])
	}
	return uint64(v.Ints[row]) ^ intBias
}

// seal makes a run of each group's unsorted numbers.
func (a *exactPercentile) seal() {
	s := percentileScratches.Get().(*percentileScratch)
	defer percentileScratches.Put(s)
	s.byGroup.Sort(a.groupOf)
	s.sorted = state.Extended(s.sorted[:0], len(a.unsorted))
	for i, target := range s.byGroup.Targets {
		s.sorted[target] = a.unsorted[i]
	}
	for _, group := range s.byGroup.IDs {
		numbers := state.Group(&s.byGroup, s.sorted, group)
		if !a.selects || !a.addLoose(s, group, numbers) {
			a.pushNumbers(s, group, numbers)
		}
	}
	a.unsorted, a.groupOf = a.unsorted[:0], a.groupOf[:0]
}

func (a *exactPercentile) pushNumbers(s *percentileScratch, group int32, numbers []tuple.SortEntry) {
	tuple.Sorter{}.SortFirst(numbers, len(numbers))
	run, total := cumulativeRun(state.Extended(s.fresh[:0], pairBytes*len(numbers))[:0]), int64(0)
	for i, number := range numbers {
		if total += int64(number.Ref); i+1 == len(numbers) || numbers[i+1].Head != number.Head {
			run = run.with(number.Head, total)
		}
	}
	s.fresh = run
	a.push(s, group, run)
}

func (a *exactPercentile) push(s *percentileScratch, group int32, run cumulativeRun) {
	for last := a.byGroup.Last(group); last != state.None; last = a.byGroup.Last(group) {
		older := cumulativeRun(a.slab.Get(last))
		if older.len() > run.len()+run.len()/2+shortRun {
			break
		}
		run = mergeRuns(s.merged[0], older, run)
		s.merged = [2]cumulativeRun{s.merged[1], run}
		a.remove(group, last)
	}
	a.add(group, run)
}

func (a *exactPercentile) Merge(into []int32, other Accumulator, from []int32) {
	s := percentileScratches.Get().(*percentileScratch)
	defer percentileScratches.Put(s)
	theirs := other.(*exactPercentile)
	for i, group := range into {
		for _, run := range theirs.of(from[i]) {
			a.push(s, group, run)
		}
		for _, words := range theirs.loose.of(from[i]) {
			a.loose.add(group, words)
		}
		if a.loose.slab.Bytes() > maxLooseBytes {
			a.sortLoose(s, group)
		}
	}
}

func (a *exactPercentile) Result(groups []int32, out *column.Vector) error {
	s := percentileScratches.Get().(*percentileScratch)
	defer percentileScratches.Put(s)
	for i, group := range groups {
		if a.byGroup.Empty(group) && !a.loose.byGroup.Empty(group) {
			words := selection{words: a.looseOf(s, group)}
			a.set(out, i, int64(len(words.words)), words.at)
			continue
		}
		a.sortLoose(s, group)
		s.ranges = s.ranges[:0]
		var total int64
		for _, pairs := range a.of(group) {
			run := cumulativeRun(pairs)
			s.ranges, total = append(s.ranges, searchRange{run: run}), total+run.before(run.len())
		}
		if total <= 0 {
			out.SetNull(i)
			continue
		}
		a.set(out, i, total, func(place int64) uint64 { return bitsAt(s.ranges, place) })
	}
	return nil
}

// set sets a row of out to the result for so many numbers, given the sortBits at each place among them.
func (a *exactPercentile) set(out *column.Vector, row int, total int64, at func(place int64) uint64) {
	a.each(out, row, func(fraction float64, out *column.Vector, row int) { a.setOne(out, row, total, at, fraction) })
}

func (a *exactPercentile) setOne(out *column.Vector, row int, total int64, at func(place int64) uint64, fraction float64) {
	place, part := reachedAt(fraction, total), 0.0
	if a.interpolates {
		exact := fraction * float64(total-1)
		place, part = int64(exact), exact-math.Floor(exact)
	}
	from := at(a.ascending(place, total))
	to := from
	if part > 0 {
		to = at(a.ascending(place+1, total))
	}
	if out.Type.Kind.Layout() == column.Ints {
		out.Ints[row] = int64(from^intBias) + int64(math.Round(part*float64(int64(to-from))))
	} else if out.Floats[row] = tuple.FloatOfBits(from); to != from {
		out.Floats[row] += part * (tuple.FloatOfBits(to) - out.Floats[row])
	}
}

func (a *exactPercentile) Clear(groups []int32) {
	a.runs.Clear(groups)
	a.loose.Clear(groups)
}

func (a *exactPercentile) Reset() {
	a.runs.Reset()
	a.loose.Reset()
	a.unsorted, a.groupOf = a.unsorted[:0], a.groupOf[:0]
}

func (a *exactPercentile) Declare(groups *state.Set) {
	if groups.Slab("number runs", &a.slab, &a.byGroup); a.selects {
		groups.Slab("loose numbers", &a.loose.slab, &a.loose.byGroup)
	}
}
