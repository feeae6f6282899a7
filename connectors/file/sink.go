package file

import (
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
)

const partPrefix = "part-"

// sink writes one file, or a folder of parts. An endless query's parts appear as they
// roll, and all else when the query ends. If it fails, an endless query's committed
// batches appear, since their input may be gone, and nothing of a finite one does.
type sink struct {
	at       location
	folder   string
	encoding format.Encoding
	replace  bool
	endless  bool
	rolling  *rolling // nil for one file
	release  func()   // lets others write that one file

	current  *draft
	finished []*draft
	stale    []*input // the parts to remove, once the new ones are there
}

// rolling says when a part ends, which is always between batches.
type rolling struct {
	size      int64
	age       time.Duration
	extension string
}

func (s *sink) due(now time.Time) bool {
	r, d := s.rolling, s.current
	return r != nil && (d.size >= r.size || s.endless && now.Sub(d.begun) >= r.age)
}

func (s *sink) IsDraft() bool { return !s.endless }

func (s *sink) NewEncoder() engine.Encoder { return s.encoding.NewEncoder() }

func (s *sink) Write(b *engine.Batch, encoded []byte) error {
	if s.current == nil {
		id, err := uuid.NewV7() // these sort by time, so parts are read in the order written
		if err != nil {
			return err
		}
		if s.current, err = newDraft(s.at.join(partPrefix+id.String()+s.rolling.extension), s.encoding.Header); err != nil {
			return err
		}
		s.current.begun = b.Time
	}
	return s.current.write(encoded)
}

func (s *sink) Commit(b *engine.Batch) error {
	if s.current == nil {
		return nil
	}
	s.current.committed = s.current.size
	if !s.due(b.Time) {
		return nil
	}
	return s.roll()
}

// roll ends the current part, between batches.
func (s *sink) roll() error {
	if err := s.finish(); err != nil || !s.endless {
		return err
	}
	return s.publish()
}

func (s *sink) Close(failure error) error {
	if s.release != nil {
		defer s.release()
	}
	defer s.discard()
	if failure == nil {
		return s.complete()
	}
	if !s.endless || s.current == nil || s.current.committed <= int64(len(s.encoding.Header)) {
		return nil
	}
	if err := s.current.rollBack(); err != nil {
		return err
	}
	return s.complete()
}

func (s *sink) complete() error {
	if err := s.finish(); err != nil {
		return err
	}
	if err := s.publish(); err != nil {
		return err
	}
	for _, old := range s.stale {
		if err := os.Remove(old.path); err != nil {
			return old.failed("remove", err)
		}
	}
	return nil
}

func (s *sink) finish() error {
	if s.current == nil {
		return nil
	}
	if err := s.current.finish(); err != nil {
		return err
	}
	s.current, s.finished = nil, append(s.finished, s.current)
	return nil
}

func (s *sink) publish() error {
	for ; len(s.finished) > 0; s.finished = s.finished[1:] {
		if err := s.finished[0].publish(s.replace); err != nil {
			return err
		}
	}
	if err := syncFolder(s.folder); err != nil {
		return s.at.failed("write", err)
	}
	return nil
}

func (s *sink) discard() {
	if s.current != nil {
		s.current.discard()
	}
	for _, d := range s.finished {
		d.discard()
	}
	s.current, s.finished = nil, nil
}
