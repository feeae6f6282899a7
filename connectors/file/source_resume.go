package file

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

// Seek implements engine.Resumable.
func (s *source) Seek(marks []engine.Mark) (err error) {
	s.tracked = true
	s.saved, s.sourceMark, err = scan.DecodeMarks(s.at, marks)
	return err
}

// makePartitions makes a partition of each file that has a mark, and then of each other that is listed.
// If rewound is set, they are to be read again.
func (s *source) makePartitions(listed []*store.Input, saved []scan.FileMark, rewound bool) (err error) {
	s.files, s.partitions, s.marks, s.done, s.total = nil, nil, nil, 0, 0
	found := &finder{}
	if len(saved) > 0 {
		found = newFinder(s.at, listed)
	}
	unmoved := make([]*store.Input, len(saved)) // first, so that no other mark takes one for a copy of its own file
	for i := range saved {
		if unmoved[i], err = found.unmoved(&saved[i]); err != nil {
			return err
		}
	}
	for i, m := range saved {
		if err := s.restore(found, m, unmoved[i], rewound); err != nil {
			return err
		}
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(in *store.Input) bool { return found.claimed[in] })
	// Each file has a fixed share of positions, since its size may not tell how many it needs. Half are kept for later runs.
	share := min(1<<scan.PositionBits, (math.MaxInt64-s.sourceMark.Next)/2/int64(len(listed)+1))
	for _, in := range listed {
		m := scan.FileMark{Base: s.sourceMark.Next}
		s.sourceMark.Next += share
		if err := s.add(in, m); err != nil {
			return err
		}
	}
	s.cursors = make([]scan.Cursor, len(s.files))
	return nil
}

// restore makes a partition of a mark's file, and searches for that if in is nil.
func (s *source) restore(found *finder, m scan.FileMark, in *store.Input, rewound bool) (err error) {
	if in == nil {
		in, err = found.find(&m)
	}
	switch {
	case err != nil:
		return err
	case in == nil:
		s.sourceMark.Gone++
		return s.Skip(found.gap(&m, rewound))
	case in.Size < m.Size && !m.Done:
		if err := s.Skip(m.GapTruncated(in)); err != nil {
			return err
		}
	case m.Done || m.SelfDelimited:
		in.Size = m.Size
	}
	if rewound {
		m = scan.FileMark{Base: m.Base, Found: m.Found, Path: m.Path}
	}
	in.SetOrigin(s.at.Resolve(m.Origin()))
	return s.add(in, m)
}

// add makes a partition of a file, which has been read as far as a mark says.
func (s *source) add(in *store.Input, m scan.FileMark) (err error) {
	if in.Keys, err = s.keys.of(in); err != nil {
		return err
	}
	in.Base = m.Base
	state := engine.Ended
	switch {
	case m.Done:
		s.done, s.total = s.done+in.Size, s.total+in.Size
	case s.scan.Projection.Excludes(&in.Provenance):
		s.scan.Forget(in)
	case in.Size == 0 && s.scan.Projection.Scanner == nil: // a container has at least a header
		if err := in.CheckEmpty(); err != nil {
			return err
		}
	default:
		state, s.total = engine.Ready, s.total+in.Size
	}
	p := engine.Partition{Name: in.Shown, State: state}
	if s.tracked {
		p.ID = strconv.FormatInt(in.Base, 16)
		current := scan.NewMark(s.at, in)
		current.Partition, current.Position, current.Base, current.Done = p.ID, m.Position, m.Base, state == engine.Ended
		current.Content, current.Head, current.LastRead, current.SelfDelimited = m.Content, m.Head, m.LastRead, m.SelfDelimited
		if s.marks = append(s.marks, nil); in.Size > 0 { // an empty file is like a new one, if it is written later
			s.marks[len(s.files)] = &current
		}
	}
	s.files, s.partitions = append(s.files, in), append(s.partitions, p)
	return nil
}

// noteEnd adds to the range's Ends how far it has taken a file.
func (s *source) noteEnd(i int, cuts []int64) {
	c, m := s.cursors[i], s.marks[i]
	if m == nil {
		return
	}
	_, isPlain := c.(*scan.PlainCursor)
	m.Position, m.SelfDelimited, m.Done = scan.Position{Offset: c.Offset()}, !isPlain, !c.More()
	if f, err := s.files[i].Open(); err == nil && m.Version == "" { // the range's parts meet any error again
		m.HashEdges(f)
		f.Close()
	}
	end := *m
	end.Cuts, end.Content = cuts, nil // the range has yet to be hashed
	s.scan.Ends = append(s.scan.Ends, end)
}

// Marks implements engine.Resumable.
func (s *source) Marks() (_ []engine.Mark, err error) {
	var all []scan.FileMark
	for i, m := range s.marks {
		if m == nil {
			continue
		}
		if c := s.cursors[i]; c != nil {
			if m.Position, err = c.Position(); err != nil {
				return nil, err
			}
		}
		all = append(all, *m)
	}
	return scan.EncodeMarks(s.at, all, *s.sourceMark)
}

// Reread implements engine.Resumable.
func (s *source) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (engine.Range, bool, error) {
	return s.reread(s, b, ends, limit)
}

func (s *source) reread(from scan.Rereader, b *engine.Batch, ends []engine.Mark, limit engine.Limit) (engine.Range, bool, error) {
	if s.begin(); s.at.Remote() && (s.rebuilding || limit == engine.Limit{}) { // a rebuild begins by listing the partitions anew
		var ready []int
		for i, p := range s.partitions {
			if p.State == engine.Ready {
				ready = append(ready, i)
			}
		}
		s.expect(ready)
	}
	return s.scan.Reread(from, s.at, b, ends, limit)
}

func (s *source) ReplayFile(b *engine.Batch, end *scan.FileMark) error {
	i, ok := slices.BinarySearchFunc(s.files, end.Base, func(in *store.Input, base int64) int { return cmp.Compare(in.Base, base) })
	if !ok {
		return end.GapGone()
	}
	return s.replay(b, i, end)
}

// replay adds what a logged range took of a file, if it still has that.
func (s *source) replay(b *engine.Batch, i int, end *scan.FileMark) error {
	in := s.files[i]
	if held, err := end.Matches(in); err != nil {
		return err
	} else if !held {
		return end.GapChanged()
	}
	if end.Done && in.Size != end.Size { // what has been appended since would have changed its last part
		s.total, in.Size, s.marks[i].Size = s.total+end.Size-in.Size, end.Size, end.Size
	}
	c, err := s.cursor(i)
	if err == nil {
		s.advance(i, func() []int64 { s.scan.Replay(b, c, i, end, end.Done); return end.Cuts })
	}
	return err
}

func (s *source) Rebuild(b *engine.Batch, marks []engine.Mark, room connectors.Room) (reached bool, err error) {
	if !s.rebuilding {
		if err := s.rewind(marks); err != nil {
			return false, err
		}
	}
	return s.targets.Advance(marks, &room, func(i int, target *scan.FileMark) (bool, error) {
		if target.Offset == 0 && !target.Done {
			s.scan.Ends = append(s.scan.Ends, *target)
			return true, nil
		}
		c, err := s.cursor(i)
		if err != nil {
			return false, err
		}
		until := target.Offset
		if target.Done {
			until = math.MaxInt64
		}
		s.advance(i, func() []int64 { return s.scan.Take(b, c, i, &room, until) })
		return !c.More() || c.Offset() >= until, nil
	})
}

// rewind numbers the files as the run that left some marks did.
func (s *source) rewind(marks []engine.Mark) error {
	saved, l, err := scan.DecodeMarks(s.at, marks)
	if s.rebuilding = true; err != nil || l == nil {
		return err
	} else if err := l.CheckComplete(s.at); err != nil {
		return err
	}
	s.sourceMark = l
	slices.SortFunc(saved, func(a, b scan.FileMark) int { return cmp.Compare(a.Base, b.Base) })
	for i := range saved {
		s.targets = append(s.targets, scan.RebuildTarget[int]{File: i, Mark: &saved[i], Chain: saved[i].Partition})
	}
	return s.makePartitions(s.files, saved, true)
}
