package memory

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// spool makes a list, which it moves to disk if that grows too large. It must be finished, even after an error.
type spool struct {
	store   *store
	account *spill.Account // nil while the list is small
	list    list
	open    block
	// err is the first failure to write. All changes are dropped from then on.
	err error
}

func (s *spool) add(c change) {
	s.open.changes = append(s.open.changes, c)
	if s.open.count(c); s.open.len == column.ChunkRows || s.open.bytes >= segmentBytes {
		room := s.open.len
		s.addBlocks()
		s.open.changes = make([]change, 0, room)
	}
}

// share adds blocks that would stay in memory even if it spilled.
func (s *spool) share(blocks ...block) {
	s.list.add(s.open)
	s.list.add(blocks...)
	s.open = block{}
}

func (s *spool) addBlocks(blocks ...block) {
	if s.share(blocks...); s.err == nil && s.mustSpill() {
		s.account.Release()
		s.list, s.err = s.store.spill(s.list)
	}
	if s.err != nil {
		s.list = list{}
	}
}

func (s *spool) mustSpill() bool {
	if s.list.memory <= s.store.share() {
		return false
	} else if s.account == nil {
		s.account = s.store.newAccount()
	}
	return s.store.diskBytes() > 0 || s.account.MustSpill(s.list.memory)
}

func (s *spool) len() int { return s.list.len + s.open.len }

func (s *spool) size() engine.StateSize {
	return engine.StateSize{Rows: int64(s.len()), Bytes: s.list.memory}
}

// finish returns the list, and leaves the spool empty.
func (s *spool) finish() (list, error) {
	s.account.Release()
	s.share()
	made, err := s.list, s.err
	*s = spool{store: s.store}
	return made, err
}
