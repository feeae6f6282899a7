package spill

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// store is a log-structured merge tree that holds one key group's entries. One worker uses it at a time.
type store struct {
	runs []*run // the oldest first
	// live counts the bytes of the records that no newer entry replaces, and keys the codes that have some.
	live, keys int64
	// saved is how many of the first runs the last checkpoint has. changed is set if that has anything else wrong.
	saved   int
	changed bool
}

func (s *store) readIndexes(f *File) error {
	for _, r := range s.runs {
		if err := r.readIndex(f); err != nil {
			return err
		}
	}
	return nil
}

// trimIndexes keeps as many of the newest runs' indexes as fit in so many bytes. The others are read again when they are needed.
func (s *store) trimIndexes(room int64) {
	for _, r := range slices.Backward(s.runs) {
		if room -= r.memory(); room < 0 {
			r.firsts, r.blocks, r.filters, r.due = nil, nil, nil, nil
		}
	}
}

func (s *store) mayBeDue(horizons state.Times) bool {
	return slices.ContainsFunc(s.runs, func(r *run) bool { return r.Due.AnyBefore(horizons) })
}

// add takes the newest run, which may be nil, and merges what is due for that.
func (s *store) add(r *run, w *runWriter, group int) (err error) {
	if r == nil {
		return nil
	}
	s.runs, s.changed = append(s.runs, r), true
	from := s.firstToMerge(group)
	if from == len(s.runs) {
		return nil
	}
	merged, err := merge(s.runs[from:], from == 0, w)
	if err != nil {
		return err
	}
	for _, r := range s.runs[from:] {
		w.File.Free(r.Extent)
	}
	if s.runs, s.saved = slices.Delete(s.runs, from, len(s.runs)), min(s.saved, from); merged != nil {
		s.runs = append(s.runs, merged)
	}
	if from == 0 && merged != nil {
		s.keys = merged.Entries
	}
	return nil
}

// firstToMerge returns the oldest run that is to be merged with all newer ones, or the number of runs. A run is once those
// are about three times as large, or half of all is outdated. Key groups differ in that, so that they do not all merge in one batch.
func (s *store) firstToMerge(group int) int {
	stagger := 0.8 + 0.4*float64(group)/state.KeyGroups
	first := len(s.runs)
	var newer, bytes int64
	for i, r := range slices.Backward(s.runs) {
		if float64(newer) >= 3*stagger*float64(r.IndexAt) {
			first = i
		}
		newer, bytes = newer+r.IndexAt, bytes+r.Bytes
	}
	if float64(bytes) > 2*stagger*float64(s.live) {
		return 0
	}
	return first
}

// merge writes one run in place of several. If they are all that there are, it leaves out the entries that are empty.
func merge(runs []*run, all bool, w *runWriter) (*run, error) {
	const ended = math.MaxUint64
	// A head is a cursor's code above its index, so the least is the oldest entry of the next code.
	cursors, heads := make([]cursor, len(runs)), make([]uint64, len(runs))
	advance := func(i uint32) error {
		more, err := cursors[i].advance(w.File)
		if heads[i] = uint64(cursors[i].code)<<32 | uint64(i); !more {
			heads[i] = ended
		}
		return err
	}
	for i, r := range runs {
		cursors[i].run = r
		if err := advance(uint32(i)); err != nil {
			return nil, err
		}
	}
	for sum := emptySum(nil); ; {
		least, next := uint64(ended), uint64(ended)
		for _, head := range heads {
			least, next = min(least, head), min(next, max(least, head))
		}
		if least == ended {
			return w.finish()
		}
		e := &cursors[uint32(least)].entry
		if next != ended && next>>32 == least>>32 {
			sum.add(e)
		} else {
			if len(sum.records) > 0 || !sum.partial {
				sum.add(e)
				e = &sum
			}
			if e.partial = e.partial && !all; len(e.records) > 0 || !all {
				if err := w.add(e); err != nil {
					return nil, err
				}
			}
			if e == &sum {
				sum = emptySum(sum.records)
			}
		}
		if err := advance(uint32(least)); err != nil {
			return nil, err
		}
	}
}

// emptySum returns the entry that adds nothing, with the memory of some records.
func emptySum(records []byte) entry {
	return entry{partial: true, due: state.NoTimes, records: records[:0]}
}

// add applies a newer entry of the same code.
func (e *entry) add(newer *entry) {
	if !newer.partial {
		e.partial, e.due, e.records = false, state.NoTimes, e.records[:0]
	}
	e.code, e.due, e.records = newer.code, e.due.Earliest(newer.due), append(e.records, newer.records...)
}
