package aggregate

import (
	"bytes"
	"encoding/binary"
	"iter"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// valueBuffer stores each group's entries as they come, and sorts them only when they are read.
// It serves the functions that read all of them for each result, and is the partial form of sortedValues.
type valueBuffer struct {
	entryEncoder
	mode Mode
	// finish sets a row of out from a group that is sorted and not empty.
	finish func(group int32, out *column.Vector, row int) error

	runs            // of entries, as appendEntry writes them
	groups          int
	taken           int         // entries, by Add
	seen            state.Table // by rows
	firsts          firstEntries
	bytesAtLastSort int64 // the bytes of runs when all groups were last sorted
}

// bufferScratch is shared by all valueBuffers, of which an operator has one for each key group.
type bufferScratch struct {
	run        []byte
	ids, moved []int32
	values     []state.Counted
	sorter     state.Sorter
	touched    state.Touched
	rows       state.Lists // by group, as indexes into Input.Rows
}

var bufferScratches = sync.Pool{New: func() any { return new(bufferScratch) }}

// appendEntry writes the length, doubled and plus one if a count follows, and then the entry.
func appendEntry(run, entry []byte, count int64) []byte {
	if count == 1 {
		return append(binary.AppendUvarint(run, uint64(2*len(entry))), entry...)
	}
	return append(binary.AppendVarint(binary.AppendUvarint(run, uint64(2*len(entry)+1)), count), entry...)
}

func readEntry(run []byte) (entry state.Counted, rest []byte) {
	if head := run[0]; head&0x81 == 0 {
		return state.Counted{Value: run[1 : 1+head/2], Count: 1}, run[1+head/2:]
	}
	head, n := binary.Uvarint(run)
	entry.Count, run = 1, run[n:]
	if head%2 == 1 {
		entry.Count, n = binary.Varint(run)
		run = run[n:]
	}
	entry.Value = run[:head/2]
	return entry, run[head/2:]
}

func (a *valueBuffer) Grow(n int) { a.groups = max(a.groups, n) }

func (a *valueBuffer) Add(in Input) {
	s := bufferScratches.Get().(*bufferScratch)
	defer bufferScratches.Put(s)
	encoded := a.encode(in)
	if a.mode.Distinct && a.mode.Partial && !a.mode.Updating {
		in.Rows, encoded = a.firsts.filter(&a.entryEncoder, in, encoded)
	}
	a.taken += len(encoded)
	s.touched.Reset()
	for i, row := range in.Rows {
		s.touched.Add(in.Groups[row])
		s.rows.Add(in.Groups[row], int32(i))
	}
	for _, group := range s.touched.IDs {
		run := s.run[:0]
		for i := range s.rows.Members(group) {
			run = appendEntry(run, encoded[i], in.weight(in.Rows[i]))
		}
		s.rows.Forget(group)
		s.run = run
		a.add(group, run)
	}
}

func (a *valueBuffer) Merge(into []int32, other Accumulator, from []int32) {
	s := bufferScratches.Get().(*bufferScratch)
	defer bufferScratches.Put(s)
	theirs := other.(*valueBuffer)
	for i, group := range into {
		s.run = s.run[:0]
		for _, run := range theirs.of(from[i]) {
			s.run = append(s.run, run...)
		}
		a.add(group, s.run)
	}
	// If no result is read for a long time, only this nets removals against their additions.
	if a.mode.Updating && a.slab.Bytes() > 4*a.bytesAtLastSort {
		for group := range int32(a.groups) {
			a.sortGroup(s, group)
		}
		a.bytesAtLastSort = a.slab.Bytes()
	}
}

// all yields a group's entries, which are in order if it is sorted.
func (a *valueBuffer) all(group int32) iter.Seq[state.Counted] {
	return func(yield func(state.Counted) bool) {
		for _, run := range a.of(group) {
			for len(run) > 0 {
				var entry state.Counted
				if entry, run = readEntry(run); !yield(entry) {
					return
				}
			}
		}
	}
}

func (a *valueBuffer) appendEntries(dst []state.Counted, group int32) []state.Counted {
	for entry := range a.all(group) {
		dst = state.Extended(dst, 1)
		dst[len(dst)-1] = entry
	}
	return dst
}

// sortGroup sorts a group's entries, and nets those that are equal. New entries usually
// sort after all the old ones, so it skips the leading runs that are already in order.
func (a *valueBuffer) sortGroup(s *bufferScratch, group int32) {
	s.ids = s.ids[:0]
	for id := range a.byGroup.Members(group) {
		s.ids = append(s.ids, id)
	}
	sorted := a.sortedRuns(s.ids)
	if sorted == len(s.ids) {
		return
	}
	s.values = s.values[:0]
	var least []byte
	for sorted++; sorted > 0 && (least == nil || !a.precedes(s.ids[sorted-1], least)); sorted-- {
		for _, id := range s.ids[sorted-1:] {
			for run := a.slab.Get(id); len(run) > 0; {
				s.values = state.Extended(s.values, 1)
				entry := &s.values[len(s.values)-1]
				if *entry, run = readEntry(run); least == nil || bytes.Compare(entry.Value, least) < 0 {
					least = entry.Value
				}
			}
		}
		s.moved, s.ids = append(s.moved, s.ids[sorted-1:]...), s.ids[:sorted-1]
	}
	s.run = s.run[:0]
	for _, entry := range s.sorter.Net(s.values) {
		if entry.Count != 0 {
			s.run = appendEntry(s.run, entry.Value, entry.Count)
		}
	}
	for _, id := range s.moved {
		a.remove(group, id)
	}
	s.moved = s.moved[:0]
	a.add(group, s.run)
}

// sortedRuns counts the leading runs within which each entry follows the one before.
func (a *valueBuffer) sortedRuns(runs []int32) int {
	var previous, entry state.Counted
	for i, id := range runs {
		for run := a.slab.Get(id); len(run) > 0; previous = entry {
			if entry, run = readEntry(run); bytes.Compare(previous.Value, entry.Value) >= 0 {
				return i
			}
		}
	}
	return len(runs)
}

// precedes reports whether the last entry of a run comes before another.
func (a *valueBuffer) precedes(id int32, other []byte) bool {
	var last state.Counted
	for run := a.slab.Get(id); len(run) > 0; {
		last, run = readEntry(run)
	}
	return bytes.Compare(last.Value, other) < 0
}

// rows calls yield with the arguments of each row of a sorted group, until it returns false.
func (a *valueBuffer) rows(group int32, yield func(args []byte) bool) {
	a.seen.Reset()
	for entry := range a.all(group) {
		args := a.args(entry.Value)
		if a.mode.Distinct {
			if _, added := a.seen.Intern(args); !added {
				continue
			}
			entry.Count = 1
		}
		for range entry.Count {
			if !yield(args) {
				return
			}
		}
	}
}

func (a *valueBuffer) hasRows(group int32) bool {
	for entry := range a.all(group) {
		if entry.Count > 0 {
			return true
		}
	}
	return false
}

func (a *valueBuffer) sortGroups(groups []int32) {
	s := bufferScratches.Get().(*bufferScratch)
	defer bufferScratches.Put(s)
	for _, group := range groups {
		a.sortGroup(s, group)
	}
}

func (a *valueBuffer) Result(groups []int32, out *column.Vector) error {
	a.sortGroups(groups)
	for i, group := range groups {
		if !a.hasRows(group) {
			out.SetNull(i)
		} else if err := a.finish(group, out, i); err != nil {
			return err
		}
	}
	return nil
}

func (a *valueBuffer) Clear(groups []int32) {
	a.runs.Clear(groups)
	a.firsts.reset()
}

func (a *valueBuffer) Reset() {
	a.runs.Reset()
	a.firsts.reset()
	a.groups, a.taken, a.bytesAtLastSort = 0, 0, 0
}

func (a *valueBuffer) Declare(groups *state.Set) { groups.Slab("entry runs", &a.slab, &a.byGroup) }
