package memory

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/spill"
)

// store is where a table puts what does not fit in memory: its rows, their indexes, and lists of changes. It is one nameless
// file, all of whose parts are written once and freed by the collector, so a reader needs no lock. It is safe for concurrent use.
type store struct {
	config atomic.Pointer[spill.Config] // nil if nothing may spill

	making sync.Mutex
	file   atomic.Pointer[spill.File] // nil until it is needed
}

// leastShare keeps a tiny budget from making a segment of every few rows. Tests lower it.
var leastShare int64 = 64 << 10

// share returns the memory that one step may take without asking the pool.
func (s *store) share() int64 {
	if config := s.config.Load(); config != nil {
		return max(config.Budget/8, leastShare)
	}
	return math.MaxInt64 / 8
}

func (s *store) newAccount() *spill.Account {
	if config := s.config.Load(); config != nil {
		return &spill.Account{Config: *config}
	}
	return nil
}

func (s *store) newWriter() (*spill.PieceWriter, error) {
	s.making.Lock()
	defer s.making.Unlock()
	if s.file.Load() == nil {
		file, err := spill.NewTempFile(s.config.Load().Dir)
		if err != nil {
			return nil, err
		}
		s.file.Store(file)
	}
	return &spill.PieceWriter{Writer: spill.Writer{File: s.file.Load()}}, nil
}

func (s *store) diskBytes() int64 {
	if file := s.file.Load(); file != nil {
		return file.Bytes()
	}
	return 0
}

// reclaim frees what a failed write has left, which may have filled the disk.
func (s *store) reclaim() {
	if s.diskBytes() > 0 {
		runtime.GC()
	}
}

// spill returns the same changes, all of them on disk.
func (s *store) spill(l list) (spilled list, _ error) {
	var buffer []change
	w := segmentWriter{store: s, into: &spilled}
	for _, b := range l.blocks {
		if b.onDisk {
			w.endSegment()
			spilled.add(b)
			continue
		}
		changes, err := b.read(&buffer, false)
		if err != nil {
			return l, err
		}
		for _, c := range changes {
			w.add(c)
		}
	}
	if w.endSegment(); w.err != nil {
		return l, w.err
	}
	return spilled, nil
}
