package file

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/engine"
)

// Seek implements engine.Resumable.
func (s *prefixTail) Seek(marks []engine.Mark) error {
	s.checkpointed = true
	return s.objects.Seek(marks)
}

// Marks implements engine.Resumable.
func (s *prefixTail) Marks() ([]engine.Mark, error) { return s.objects.Marks() }

// restore makes partitions of an earlier run's objects, and then of the others that are listed.
func (s *prefixTail) restore(saved []scan.FileMark, skipNew bool) error {
	for _, m := range saved {
		s.add(m)
	}
	return s.reconcile(skipNew)
}

// Reread implements engine.Resumable.
func (s *prefixTail) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (engine.Range, bool, error) {
	s.cutting = true
	return s.objects.reread(s, b, ends, limit)
}

// ReplayFile implements scan.Rereader. It goes by path, since the object may have come after the checkpoint.
func (s *prefixTail) ReplayFile(b *engine.Batch, end *scan.FileMark) error {
	i, known := s.byPath[end.Path]
	if !known || s.objects.files[i] == nil {
		return end.GapGone()
	}
	s.number(i, end.Base)
	return s.objects.replay(b, i, end)
}

// Rebuild implements scan.Rereader.
func (s *prefixTail) Rebuild(b *engine.Batch, marks []engine.Mark, room connectors.Room) (bool, error) {
	if !s.objects.rebuilding {
		if err := s.rewind(marks); err != nil {
			return false, err
		}
	}
	return s.objects.Rebuild(b, marks, room)
}

// rewind follows the objects in some marks, from their starts.
func (s *prefixTail) rewind(marks []engine.Mark) error {
	o := s.objects
	saved, l, err := scan.DecodeMarks(o.at, marks)
	if o.rebuilding = true; err != nil || l == nil {
		return err
	}
	for _, i := range s.byPath {
		s.forget(i)
	}
	s.polling.Wait()
	o.sourceMark, s.polled = l, nil
	slices.SortStableFunc(saved, func(a, b scan.FileMark) int { return cmp.Compare(a.Base, b.Base) })
	first := len(o.marks)
	if err := cmp.Or(s.listing.Fill(o.at), s.restore(saved, false), l.CheckComplete(o.at)); err != nil {
		return err
	}
	for n, target := range saved {
		i := first + n
		if m := o.marks[i]; target.Offset > 0 {
			target.Done = target.Done && target.SelfDelimited // text may have been continued
			m.Position, m.Content, m.Done = scan.Position{}, nil, false
			o.partitions[i].State, o.partitions[i].Finished = engine.Ready, false
		} else {
			target.Done = false // it is unread, or was skipped at the start
		}
		o.targets = append(o.targets, scan.RebuildTarget[int]{File: i, Mark: &target, Chain: target.Partition})
	}
	return nil
}
