package spill

import (
	"cmp"
	"math"
	"sync"

	"github.com/streamsql/streamsql/engine"
)

// Space is the account and the file of a holder that workers fill side by side, and that may spill in the middle of a batch.
// Its zero value never has to. It is safe for concurrent use.
type Space struct {
	// Frugal keeps what Admits allows small, for a holder whose state is on disk, since its batches are long.
	Frugal  bool
	account *Account

	mu    sync.Mutex
	bytes int64 // in memory
	file  *File // nil until it is needed
	checkpointing
}

// UseAccount implements Holder.
func (s *Space) UseAccount(a *Account) { s.account = a }

// Another returns a second account on the same terms, for a holder that is made of several.
func (a *Account) Another() *Account { return &Account{Config: a.Config} }

// Budget returns that of the account's Config.
func (s *Space) Budget() int64 {
	if s.account == nil {
		return math.MaxInt64
	}
	return s.account.Budget
}

// Grow adds to the bytes that are in memory, or takes from them, and reports whether the holder must spill.
func (s *Space) Grow(bytes int64) (mustSpill bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes += bytes
	return s.account.MustSpill(s.bytes)
}

// Admits is Grow for bytes that last for one batch. It counts them only if they may be in memory, which none may once some are on disk.
// What an ordinary batch takes is not state, so the pool is not told of it.
func (s *Space) Admits(bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes += s.bytes; s.file != nil || s.Frugal && bytes > s.Budget()/8 || bytes > s.Budget()/4 && s.account.MustSpill(bytes) {
		return false
	}
	s.bytes = bytes
	return true
}

// Size returns the bytes in memory and on disk.
func (s *Space) Size() engine.StateSize {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := engine.StateSize{Bytes: s.bytes}
	if s.file != nil {
		size.Disk = s.file.Bytes()
	}
	return size
}

// File returns the file, which the first call makes.
func (s *Space) File() (_ *File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.file != nil:
	case s.folder == nil:
		s.file, err = NewTempFile(s.account.Dir)
	default:
		number, f, err := s.folder.Create()
		if err != nil {
			return nil, diskError(s.folder.Dir(), err)
		}
		s.file, s.number, s.moved = newFile(f, s.folder.Dir()), number, true
	}
	return s.file, err
}

// Clear says that the holder has nothing left, in memory or in the file.
func (s *Space) Clear() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.account.Release(); s.file != nil {
		err, s.moved = s.retire(s.file), true
	}
	s.bytes, s.file = 0, nil
	return err
}

// Close implements io.Closer.
func (s *Space) Close() error { return cmp.Or(s.Clear(), s.closeRetired()) }

// UseFolder is that of engine.Spilling. The holder must Adopt each extent that it has loaded.
func (s *Space) UseFolder(folder engine.SpillFolder, number int64) error {
	if s.folder, s.number = folder, number; number == 0 {
		return nil
	}
	f, err := folder.Open(number)
	if err == nil {
		s.file = newFile(f, folder.Dir())
	}
	return err
}

// Adopt keeps the pages of an extent that a checkpoint holds from being used again.
func (s *Space) Adopt(e Extent) { s.file.adopt(e) }

// BeginCheckpoint is that of engine.Spilling.
func (s *Space) BeginCheckpoint() (engine.Spilled, error) {
	spilled := engine.Spilled{Number: s.number, Moved: s.moved}
	if s.moved = false; s.file != nil {
		s.file.beginEpoch()
		spilled.File = s.file
	}
	return spilled, s.closeRetired()
}
