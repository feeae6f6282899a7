package spill

import (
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
	var newer, entries, bytes int64
	for i, r := range slices.Backward(s.runs) {
		if float64(newer) >= 3*stagger*float64(r.IndexAt) {
			first = i
		}
		newer, entries, bytes = newer+r.IndexAt, entries+r.Entries, bytes+r.Bytes
	}
	if float64(bytes) > 2*stagger*float64(s.live) {
		return 0
	}
	return first
}

// merge writes one run in place of several. If they are all that there are, it leaves out the entries that are empty.
func merge(runs []*run, all bool, w *runWriter) (*run, error) {
	var cursors []*cursor // the oldest first
	for _, r := range runs {
		c := &cursor{run: r}
		if _, err := c.advance(w.File); err != nil {
			return nil, err
		}
		cursors = append(cursors, c)
	}
	var sum entry
	for len(cursors) > 0 {
		least, count := cursors[0], 1
		for _, c := range cursors[1:] {
			if c.code < least.code {
				least, count = c, 1
			} else if c.code == least.code {
				count++
			}
		}
		e, code := &least.entry, least.code
		if count > 1 {
			e = sum.setSum(cursors, code)
		}
		if e.partial = e.partial && !all; len(e.records) > 0 || !all {
			if err := w.add(e); err != nil {
				return nil, err
			}
		}
		for i := len(cursors) - 1; count > 0; i-- {
			if cursors[i].code != code {
				continue
			}
			more, err := cursors[i].advance(w.File)
			if err != nil {
				return nil, err
			}
			if count--; !more {
				cursors = slices.Delete(cursors, i, i+1)
			}
		}
	}
	return w.finish()
}

// setSum makes e what the cursors' entries with a code add up to, and returns it.
func (e *entry) setSum(cursors []*cursor, code uint32) *entry {
	*e = entry{code: code, partial: true, due: state.NoTimes, records: e.records[:0]}
	for _, c := range cursors {
		if c.code != code {
			continue
		}
		if !c.partial {
			e.partial, e.due, e.records = false, state.NoTimes, e.records[:0]
		}
		e.due, e.records = e.due.Earliest(c.due), append(e.records, c.records...)
	}
	return e
}
