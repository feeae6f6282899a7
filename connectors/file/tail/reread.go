package tail

import (
	"cmp"
	"io"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

// Reread implements engine.Resumable.
func (s *follower) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (engine.Range, bool, error) {
	s.beginRange()
	s.allQuiet = false
	// The log identifies the files that appeared after the checkpoint. The next poll discovers any others again.
	s.forget(func(f *tailedFile) bool { return f.discovered })
	return s.scan.Reread(s, s.At, b, ends, limit)
}

// ReplayFile implements scan.Rereader.
func (s *follower) ReplayFile(b *engine.Batch, end *scan.FileMark) error {
	i := slices.IndexFunc(s.files, func(f *tailedFile) bool { return f.hasBase && f.Base == end.Base })
	if i < 0 { // the range was its first
		i = slices.IndexFunc(s.files, func(f *tailedFile) bool {
			return !f.hasBase && !f.Ignored && s.partitions[f.partition].ID == end.Partition
		})
	}
	var f *tailedFile
	if i >= 0 {
		if f = s.files[i]; s.tryReplay(b, f, end) {
			return nil
		}
	}
	f, err := s.findLogged(f, end)
	if err == nil && !s.tryReplay(b, f, end) {
		err = end.GapChanged()
	}
	return err
}

// findLogged searches for a file by what a logged range had read of it, which is more than the checkpoint knew.
// f is the file that was tried first, or nil if the checkpoint did not know it.
func (s *follower) findLogged(f *tailedFile, end *scan.FileMark) (*tailedFile, error) {
	sought := s.fileFrom(end)
	if sought.atEnd = false; f != nil {
		s.markLost(f)
	} else if err := s.add(sought, end.Partition); err != nil {
		return nil, err
	}
	sought.obsolete = true // until it is found
	defer s.forgetObsolete()
	in, taken, err := s.search(sought)
	if in == nil && err == nil { // its file may have been claimed by one of which less had been read
		for _, other := range s.chains[sought.chain] {
			if other != sought && !other.Detached && other.Offset <= sought.Offset {
				s.release(other)
				s.markLost(other)
			}
		}
		in, taken, err = s.search(sought)
		for _, other := range s.chains[sought.chain] {
			other.obsolete = other.obsolete || in != nil && other != f && other.ID == in.ID && !other.hasBase
		}
	}
	switch {
	case err != nil:
		return nil, err
	case in == nil && taken:
		return nil, end.GapChanged()
	case in == nil:
		return nil, end.GapGone()
	case f != nil:
		f.Size = 0 // whatever it had was another file's
		return f, s.moveTo(f, in)
	}
	if err := s.moveTo(sought, in); err != nil {
		return nil, err
	} else if err := s.open(sought); err != nil {
		return nil, sought.Failed("read", err)
	}
	sought.obsolete = false
	return sought, s.rewind(sought)
}

// search returns the file that holds a text, if any, and whether some unknown file has its path.
func (s *follower) search(f *tailedFile) (in *store.Input, pathTaken bool, err error) {
	r, err := s.newReconciler(true)
	if err != nil {
		return nil, false, err
	}
	in, err = r.findByContent(f)
	return in, r.atPath[f.Abs] != nil, err
}

// tryReplay adds the parts that a logged range took of a file. It adds none, and reports false, if the file has other bytes there.
func (s *follower) tryReplay(b *engine.Batch, f *tailedFile, end *scan.FileMark) bool {
	if f.lost || s.open(f) != nil {
		return false
	}
	hashed := end.Content != nil && !s.readsContainers() // as it is read
	if !hashed {
		if held, _ := s.fileFrom(end).heldBy(f.text, true); !held {
			return false
		}
	}
	numbered, base := f.hasBase, f.Base
	if f.hasBase, f.Base = true, end.Base; s.openReplay(f) != nil {
		return false
	}
	rollBack, at, hash, openLine := s.scan.Savepoint(), f.Position, f.hash, f.OpenLine
	s.scan.Replay(b, f.cursor, f.partition, end, false)
	if s.notePosition(f); f.Offset != end.Offset || hashed && f.hash != *end.Content {
		rollBack()
		f.Position, f.hash, f.OpenLine, f.hasBase, f.Base = at, hash, openLine, numbered, base
		f.dropCursor()
		return false
	}
	s.sourceMark.Next = max(s.sourceMark.Next, end.Base>>scan.PositionBits+1)
	s.endReplay(f)
	return true
}

// openReplay gives a file a cursor that takes its last line as it is, since the earlier run has decided where to stop.
func (s *follower) openReplay(f *tailedFile) error {
	if f.replaying {
		return nil
	}
	f.dropCursor()
	f.replaying = true
	return s.openCursor(f, io.EOF)
}

// endReplay notes whether the earlier run left any of a file.
func (s *follower) endReplay(f *tailedFile) {
	if f.atEnd = !f.cursor.More() && f.text.plain; f.atEnd {
		f.dropCursor()
		f.grown = false
	}
	s.update(f)
}

// Rebuild implements scan.Rereader.
func (s *follower) Rebuild(b *engine.Batch, marks []engine.Mark, room connectors.Room) (reached bool, err error) {
	if !s.rebuilding {
		if err := s.rewindAll(marks); err != nil {
			return false, err
		}
	}
	reached, err = s.targets.Advance(marks, &room, func(f *tailedFile, target *scan.FileMark) (bool, error) {
		if err := cmp.Or(s.open(f), s.openReplay(f)); err != nil {
			return false, f.Failed("read", err)
		}
		s.scan.Take(b, f.cursor, f.partition, &room, target.Offset)
		if s.notePosition(f); f.Offset >= target.Offset {
			s.endReplay(f)
			return true, nil
		} else if !f.cursor.More() {
			return false, target.GapChanged()
		}
		return false, nil
	})
	short := map[string]bool{}
	for _, t := range s.targets {
		short[t.Mark.Partition] = true
	}
	for _, m := range marks {
		if !short[m.Partition] {
			s.scan.Ends = append(s.scan.Ends, scan.FileMark{Partition: m.Partition, Name: m.Name, Position: scan.Position{Offset: m.Offset}})
		}
	}
	return reached, err
}

// rewindAll follows the files in some marks, from where their reading began.
func (s *follower) rewindAll(marks []engine.Mark) error {
	saved, l, err := scan.DecodeMarks(s.At, marks)
	if s.rebuilding = true; err != nil || l == nil {
		return err
	}
	s.forget(func(*tailedFile) bool { return true })
	s.sourceMark, s.started, s.resumed, s.rescan = *l, false, true, true
	if err := cmp.Or(l.CheckComplete(s.At), s.restore(saved)); err != nil {
		return err
	}
	r, err := s.newReconciler(true)
	if err == nil {
		err = r.relocate()
	}
	s.forgetObsolete()
	if s.started = true; err != nil {
		return err
	}
	for _, f := range s.files {
		if !f.hasBase {
			continue
		}
		s.targets = append(s.targets, scan.RebuildTarget[*tailedFile]{File: f, Mark: new(s.mark(f)), Chain: f.chain})
		if err := s.open(f); err != nil {
			return f.Failed("read", err)
		} else if err := s.rewind(f); err != nil {
			return f.Failed("read", err)
		}
		s.closeIfUnneeded(f)
	}
	return s.sourceMark.CheckComplete(s.At)
}
