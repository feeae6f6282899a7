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
// roll. All else appears when the query ends, and nothing does if it fails.
type sink struct {
	at       location
	folder   string
	encoding format.Encoding
	replace  bool
	rolling  *rolling // nil for one file

	current  *draft
	finished []*draft
	stale    []*input // the parts to remove, once the new ones are there
}

// rolling says when a part ends, which is always between batches.
type rolling struct {
	size      int64
	age       time.Duration
	endless   bool
	extension string
}

func (r *rolling) due(d *draft, now time.Time) bool {
	return d.size >= r.size || r.endless && now.Sub(d.begun) >= r.age
}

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
	if s.rolling == nil || s.current == nil || !s.rolling.due(s.current, b.Time) {
		return nil
	}
	if err := s.finish(); err != nil || !s.rolling.endless {
		return err
	}
	return s.publish()
}

func (s *sink) Close(failure error) error {
	defer s.discard()
	if failure == nil {
		return s.complete()
	}
	return nil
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
