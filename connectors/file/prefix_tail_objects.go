package file

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/engine"
)

// reconcile brings the partitions up to date with the listing. With skipNew, unknown objects count as read.
func (s *prefixTail) reconcile(skipNew bool) error {
	o := s.objects
	listed := make([]bool, len(o.marks))
	for _, in := range s.listing.Files {
		if in.Size == 0 {
			continue
		}
		if i, known := s.byPath[o.at.Rel(in.Abs)]; known {
			listed[i] = true
			if kept, err := s.update(i, in); err != nil {
				return err
			} else if kept {
				continue
			}
		}
		m := scan.NewMark(o.at, in)
		m.Partition, m.Done = fmt.Sprintf("%x", xxh3.HashString(fmt.Sprint(m.Path, m.Version, m.Modified))), skipNew
		if err := s.setFile(s.add(m), in); err != nil {
			return err
		}
	}
	for i, there := range listed {
		if m := o.marks[i]; m != nil && !there && !s.reading(i) {
			if err := s.lose(i, m.GapUnread()); err != nil {
				return err
			}
		}
	}
	return nil
}

// add makes a partition, which has no file yet.
func (s *prefixTail) add(m scan.FileMark) int {
	o, i := s.objects, len(s.objects.marks)
	o.files, o.marks, o.cursors = append(o.files, nil), append(o.marks, &m), append(o.cursors, nil)
	o.partitions, s.byPath[m.Path] = append(o.partitions, engine.Partition{Name: m.Name, ID: m.Partition, State: engine.CaughtUp}), i
	return i
}

// setFile gives a partition the object that its mark describes.
func (s *prefixTail) setFile(i int, in *store.Input) (err error) {
	o, m := s.objects, s.objects.marks[i]
	o.files[i], in.Base, m.Version, m.Size = in, m.Base, in.Object.Version, in.Size
	if o.partitions[i].State, o.partitions[i].Finished = engine.Ready, m.Done; m.Done {
		o.partitions[i].State = engine.CaughtUp
	}
	in.Keys, err = o.keys.of(in)
	return err
}

// reading reports whether an object's reading has begun in this run. If it changes, a read will fail.
func (s *prefixTail) reading(i int) bool { return s.objects.cursors[i] != nil }

// update reports whether a partition goes on with the object that now has its path. If not, the partition has ended.
func (s *prefixTail) update(i int, in *store.Input) (kept bool, _ error) {
	o, m := s.objects, s.objects.marks[i]
	switch same := m.Version == in.Object.Version; {
	case same && o.files[i] == nil:
		return true, s.setFile(i, in)
	case same, s.reading(i):
		return true, nil
	case !m.Done && m.Offset == 0: // only the new version is read
		s.forget(i)
		return false, nil
	}
	read, continues, err := continuation(m, in)
	switch {
	case errors.Is(err, remote.ErrChanged): // the next poll finds a later version
		return true, nil
	case err != nil:
		return false, err
	case continues:
		o.scan.Forget(o.files[i])
		m.Position, m.Content, m.Done = scan.Position{Offset: read.To}, &read, read.To == in.Size
		return true, s.setFile(i, in)
	case m.Done:
		s.env.Notify(in.Shown + " has been replaced, and is read as a new file.")
	}
	return false, s.lose(i, m.GapChanged())
}

// continuation reports whether an object begins with all the lines that were read of an
// earlier version, as a log does that is uploaded again. If so, it returns their hash.
func continuation(m *scan.FileMark, in *store.Input) (read scan.ContentHash, continues bool, _ error) {
	if m.Content == nil || m.Content.Empty() || in.Size < m.Content.To {
		return read, false, nil
	}
	if _, err := io.Copy(&read, io.NewSectionReader(in.Object, 0, m.Content.To)); err != nil {
		return read, false, in.Failed("read", err)
	}
	around, err := io.ReadAll(io.NewSectionReader(in.Object, read.To-1, 3))
	if err != nil {
		return read, false, in.Failed("read", err)
	} else if read != *m.Content || around[0] == '\n' || read.To == in.Size {
		return read, read == *m.Content, nil
	}
	for _, lineBreak := range []string{"\n", "\r\n"} { // which the last line lacked
		if strings.HasPrefix(string(around[1:]), lineBreak) {
			read.Add([]byte(lineBreak))
			return read, true, nil
		}
	}
	return read, false, nil
}

// lose forgets an object that is gone or changed. That is a gap if some of it was still to be read,
// though a job without a checkpoint only says so, since it could not go on after a failure.
func (s *prefixTail) lose(i int, gap error) error {
	m := s.objects.marks[i]
	if s.forget(i); m.Offset > 0 {
		s.objects.sourceMark.Gone++
	}
	if m.Done {
		return nil
	} else if !s.checkpointed {
		s.env.Notify(m.Name + " was removed or replaced before it was all read.")
		return nil
	}
	return s.Skip(gap)
}

func (s *prefixTail) forget(i int) {
	o := s.objects
	o.scan.Forget(o.files[i])
	delete(s.byPath, o.marks[i].Path)
	o.files[i], o.marks[i], o.partitions[i].State = nil, nil, engine.Ended
}
