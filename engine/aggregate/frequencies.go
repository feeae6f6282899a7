package aggregate

import (
	"iter"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// frequencies counts each distinct value of each group in a hash table. Once a group's result has been read,
// it also keeps its values ranked, so that reading the first few again does not depend on how many there are.
type frequencies struct {
	frequencyQuery

	values  state.Table // a group's id, then the value
	counts  []int64     // by value
	byGroup state.Lists
	// ranked has nothing of a group, or an entry for each value whose count is positive: its rank, the value and the count.
	ranked sortedValues
}

// frequencyScratch is shared by all frequencies, of which an operator has one for each key group.
type frequencyScratch struct {
	// Changes that have yet to be applied.
	keys    state.Keys
	groups  []int32
	weights []int64

	ids     []int32
	emptied state.Touched
	encoder tuple.Encoder
	entries []state.Counted
	sortKey []byte
	memory  column.Arena
}

var frequencyScratches = sync.Pool{New: func() any { return new(frequencyScratch) }}

func (s *frequencyScratch) add(group int32, value []byte, weight int64) {
	s.keys.AddPrefixed(int64(group), value)
	s.groups, s.weights = append(s.groups, group), append(s.weights, weight)
}

// frequencyQuery is what a function reads of frequencies.
type frequencyQuery struct {
	// top is how many of the most frequent values are read, or zero to read all values in their own order.
	top int64
	// greatestFirst puts the greater of two equally frequent values first.
	greatestFirst bool
	// finish sets a row of out from a group that is not empty.
	finish func(counts valueCounts, out *column.Vector, row int)
}

// valueCounts yields values, as tuples, with their counts.
type valueCounts = iter.Seq2[[]byte, int64]

func (q frequencyQuery) new(Mode) Accumulator {
	a := &frequencies{frequencyQuery: q}
	a.ranked.read, a.ranked.Greatest = q.top, q.greatestFirst
	if q.top == 0 {
		a.ranked.read = allEntries
	}
	a.ranked.finish = func(_ *sortedValues, group int32, out *column.Vector, row int) error {
		q.finish(a.of(group), out, row)
		return nil
	}
	return a
}

func (a *frequencies) of(group int32) valueCounts {
	return func(yield func([]byte, int64) bool) {
		for entry := range a.ranked.leading(group) {
			rankAndValue, rest := tuple.SplitKeyed(entry)
			if count, _ := tuple.ReadInt(rest); !yield(skipInt(rankAndValue), count) {
				return
			}
		}
	}
}

func skipInt(t []byte) []byte {
	_, rest := tuple.ReadInt(t)
	return rest
}

func (a *frequencies) isRanked(group int32) bool {
	return a.ranked.Total(group) > 0 || a.ranked.HasRest(group)
}

// apply applies the changes in s, and forgets them.
func (a *frequencies) apply(s *frequencyScratch) {
	s.ids = a.values.InternKeys(s.ids[:0], &s.keys)
	a.counts = state.Grown(a.counts, a.values.IDs())
	s.emptied.Reset()
	for i, id := range s.ids {
		group, before := s.groups[i], a.counts[id]
		if a.counts[id] += s.weights[i]; a.isRanked(group) {
			a.queueEntry(s, id, before, -1)
			a.queueEntry(s, id, a.counts[id], +1)
			a.rank(s, group)
		}
		if before == 0 {
			a.byGroup.Add(group, id)
		}
		if a.counts[id] == 0 {
			a.byGroup.Remove(group, id)
			s.emptied.Add(id)
		}
	}
	for _, id := range s.emptied.IDs {
		if a.counts[id] == 0 {
			a.values.Remove(id)
		}
	}
	s.keys.Reset()
	s.groups, s.weights = s.groups[:0], s.weights[:0]
}

// queueEntry makes the entry that a value has at some count, for rank to add or remove.
func (a *frequencies) queueEntry(s *frequencyScratch, id int32, count, weight int64) {
	rank := -count
	switch {
	case count <= 0:
		return
	case a.top == 0:
		rank = 0
	case a.greatestFirst:
		rank = count
	}
	var counted [16]byte
	s.sortKey = append(tuple.AppendInt(s.sortKey[:0], rank), skipInt(a.values.Key(id))...)
	entry := s.memory.Keep(tuple.AppendKeyed(s.memory.Tail(), s.sortKey, tuple.AppendInt(counted[:0], count)))
	s.entries = append(s.entries, state.Counted{Value: column.AsBytes(entry), Count: weight})
}

func (a *frequencies) rank(s *frequencyScratch, group int32) {
	a.ranked.apply(group, s.entries)
	s.entries = s.entries[:0]
	s.memory.Reset()
}

func (a *frequencies) Grow(int) {}

func (a *frequencies) Add(in Input) {
	s := frequencyScratches.Get().(*frequencyScratch)
	defer frequencyScratches.Put(s)
	for i, value := range s.encoder.Encode(in.Args, in.Rows) {
		s.add(in.Groups[in.Rows[i]], value, in.weight(in.Rows[i]))
	}
	a.apply(s)
}

func (a *frequencies) Merge(into []int32, other Accumulator, from []int32) {
	s := frequencyScratches.Get().(*frequencyScratch)
	defer frequencyScratches.Put(s)
	theirs := other.(*frequencies)
	for i, group := range into {
		for id := range theirs.byGroup.Members(from[i]) {
			if s.add(group, skipInt(theirs.values.Key(id)), theirs.counts[id]); len(s.groups) == column.ChunkRows {
				a.apply(s)
			}
		}
		if theirs == a { // a later merge may be from this group
			a.apply(s)
		}
	}
	a.apply(s)
}

func (a *frequencies) Result(groups []int32, out *column.Vector) error {
	s := frequencyScratches.Get().(*frequencyScratch)
	defer frequencyScratches.Put(s)
	for _, group := range groups {
		if !a.isRanked(group) {
			for id := range a.byGroup.Members(group) {
				a.queueEntry(s, id, a.counts[id], +1)
			}
			a.rank(s, group)
		}
	}
	return a.ranked.Result(groups, out)
}

func (a *frequencies) Clear(groups []int32) {
	a.ranked.Clear(groups)
	for _, group := range groups {
		for id := range a.byGroup.Members(group) {
			a.counts[id] = 0
			a.byGroup.Remove(group, id)
			a.values.Remove(id)
		}
	}
}

func (a *frequencies) Reset() {
	a.values.Reset()
	a.byGroup.Reset()
	a.ranked.Reset()
	a.counts = a.counts[:0]
}

func (a *frequencies) Declare(groups *state.Set) {
	groups.Pairs("frequencies", &a.values, &a.byGroup).With("rows", state.Slice(&a.counts, state.Integer))
	a.ranked.Declare(groups)
}
