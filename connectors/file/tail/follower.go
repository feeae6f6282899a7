// Package tail follows files as they grow, appear and are rotated.
//
// One rule decides what a file is: it continues another only if it holds every byte that was read of
// that one. Names, inodes and times only say where to look first.
//
// Each poll checks the known files (poll.go). One that its path no longer holds is lost. If any is
// lost or any listed file is unknown, a reconciler (reconcile.go) matches lost files with unknown ones
// (relocate.go), reports those that it cannot find (gaps.go), and decides whether each remaining file is
// new, a rotation or a copy (discover.go). A restart is a poll at which every file is lost.
package tail

import (
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Config says what to follow, and how.
type Config struct {
	connectors.Env
	At       store.Location
	Interval time.Duration // between polls, at least
	FromEnd  bool          // skip what the files hold at the start
	// KeysOf returns a file's value of each partition key.
	KeysOf func(*store.Input) ([]*column.Vector, error)
}

// follower is the source of a tail. It has no goroutine of its own: it polls the files when
// it is asked for its partitions, so that a batch has all that was written before it.
type follower struct {
	Config
	*connectors.Gaps
	scan *scan.Scan

	files  []*tailedFile // in the order found
	byPath map[string]*tailedFile
	byID   map[store.FileID]*tailedFile
	// chains has, for each followed path, its rotations and then its present file. They are read in that order.
	chains     map[string][]*tailedFile
	opened     map[*tailedFile]bool
	incomplete []*tailedFile // those with that flag

	// The first partition stands for the location. It keeps the source alive
	// while it has no file, and holds the watermark back while it cannot see them all.
	partitions  []engine.Partition
	byPartition []*tailedFile

	listing      store.Listing
	now, sweptAt time.Time // of the last poll, and of the last that included quiet files
	// listed and listedBefore are the real times of the last two polls.
	listed, listedBefore time.Time
	sweepStart           int // the first of the quiet files to poll next
	started              bool
	// A file that last changed before quietBefore, which is just before the start, is not active. allQuiet is set if none is.
	quietBefore time.Time
	allQuiet    bool
	// rescan makes the next poll reconcile, even if it sees no lost or unknown file.
	rescan  bool
	trouble error // what kept the last poll from seeing everything

	// cutting is set from a Cut to the Partitions that follows it, which must not poll since the range is still to be read.
	cutting bool
	backlog bool // the last Cut left files for the next

	tracked, resumed bool // it has a checkpoint, and has started from one
	saved            []scan.FileMark
	sourceMark       scan.SourceMark
	rebuilding       bool
	targets          scan.RebuildTargets[*tailedFile]
}

// NewSource returns the endless source of the files that are, and will be, at a location.
func NewSource(c Config, projection *records.Projection) engine.Source {
	s := scan.New(projection)
	return &follower{
		Config: c, Gaps: &s.Gaps, scan: s, listing: store.Listing{AllowMissing: true},
		byPath: map[string]*tailedFile{}, byID: map[store.FileID]*tailedFile{}, chains: map[string][]*tailedFile{}, opened: map[*tailedFile]bool{},
		partitions: []engine.Partition{{Name: c.At.Shown, ID: "no file", Finished: true}}, byPartition: []*tailedFile{nil},
	}
}

func (s *follower) Start(context.Context) error {
	s.now, s.rescan = s.Now(), true
	s.quietBefore = s.now.Add(-settleDelay)
	if !s.resumed {
		s.sourceMark.Since = time.Now().Add(-store.TimeResolution).UnixNano()
	}
	err := s.restore(s.saved)
	if s.saved = nil; err == nil {
		err = s.poll(s.now)
	}
	if err == nil {
		err = s.trouble
	}
	if err != nil {
		_ = s.Close() // which cannot fail
		return err
	}
	if s.started = true; len(s.partitions) == 1 && len(s.listing.Files) == 0 {
		s.Notify("There is no file at " + s.At.Shown + " yet; waiting for one.")
	}
	return nil
}

func (s *follower) Partitions() ([]engine.Partition, error) {
	if s.cutting {
		s.cutting = false
		return s.partitions, nil
	}
	if !s.allQuiet || len(s.opened) > s.scan.MaxOpen { // or else the last poll has closed all that it can
		s.closeUnneeded()
	}
	if now, before := s.Now(), s.trouble; len(s.targets) == 0 && s.dueToPoll(now) {
		if err := s.poll(now); err != nil {
			return nil, err
		} else if s.trouble != nil && before == nil {
			s.Notify(s.trouble.Error() + "; trying again.")
		}
	}
	return s.partitions, nil
}

// Trouble implements engine.TroubleReporter.
func (s *follower) Trouble() string {
	if s.trouble == nil {
		return ""
	}
	return s.trouble.Error()
}

// Notice implements engine.NoticeReporter. A writer that buffers its output leaves a file incomplete, and that is no trouble.
func (s *follower) Notice() string {
	if len(s.incomplete) == 0 {
		return ""
	}
	return s.incomplete[0].notice()
}

func (s *follower) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	s.beginRange()
	room, most := connectors.RoomOf(limit), len(s.opened)+s.scan.MaxOpen
	s.backlog = len(partitions) > s.scan.MaxOpen
	for _, i := range partitions[:min(len(partitions), s.scan.MaxOpen)] {
		for _, f := range s.chains[s.byPartition[i].chain] {
			if f.busy() && !room.Spent() && (f.handle != nil || len(s.opened) < most) {
				s.take(b, f, &room)
			}
			if f.busy() || f.lost {
				break
			}
		}
	}
	return s.scan.Finish(b)
}

// beginRange starts a range. The last one can no longer be read.
func (s *follower) beginRange() {
	s.scan.Begin()
	s.closeUnneeded()
	s.cutting = true
}

func (s *follower) closeUnneeded() {
	for f := range s.opened {
		s.closeIfUnneeded(f)
	}
}

// add follows a file. Unless it is Ignored, it gets a partition. A rotation enters its chain before the present file.
func (s *follower) add(f *tailedFile, id string) (err error) {
	f.Held, s.files = f, append(s.files, f)
	if f.Ignored {
		return nil
	}
	f.partition = len(s.partitions)
	s.partitions = append(s.partitions, engine.Partition{Name: f.Shown, ID: id, State: engine.CaughtUp})
	s.byPartition = append(s.byPartition, f)
	chain := s.chains[f.chain]
	i := len(chain)
	if i > 0 && f.rotated() && !chain[i-1].rotated() && !chain[i-1].lost {
		i--
	}
	s.chains[f.chain] = slices.Insert(chain, i, f)
	f.Keys, err = s.KeysOf(f.Input)
	return err
}

// markFound notes that a file is at its path.
func (s *follower) markFound(f *tailedFile) {
	f.lost, s.byPath[f.Abs], s.byID[f.ID] = false, f, f
}

// markLost notes that a file is not at its path.
func (s *follower) markLost(f *tailedFile) {
	if s.byPath[f.Abs] == f {
		delete(s.byPath, f.Abs)
	}
	if s.byID[f.ID] == f {
		delete(s.byID, f.ID)
	}
	f.lost, s.rescan = true, true
}

// forget stops following the files that match.
func (s *follower) forget(match func(*tailedFile) bool) {
	s.files = slices.DeleteFunc(s.files, func(f *tailedFile) bool {
		if !match(f) {
			return false
		}
		if !f.lost {
			s.markLost(f)
		}
		s.incomplete = slices.DeleteFunc(s.incomplete, func(other *tailedFile) bool { return other == f })
		if s.release(f); !f.Ignored {
			s.unchain(f)
			s.partitions[f.partition].State, s.byPartition[f.partition] = engine.Ended, nil
		}
		return true
	})
}

func (s *follower) forgetObsolete() { s.forget(func(f *tailedFile) bool { return f.obsolete }) }

func (s *follower) unchain(f *tailedFile) {
	s.chains[f.chain] = slices.DeleteFunc(s.chains[f.chain], func(other *tailedFile) bool { return other == f })
	if len(s.chains[f.chain]) == 0 {
		delete(s.chains, f.chain)
	}
}

func (s *follower) Close() error {
	for _, f := range s.files {
		s.release(f)
	}
	return nil
}

// TakeFilter implements engine.FilteringSource.
func (s *follower) TakeFilter(f engine.ScanFilter) bool { return s.scan.Projection.TakeFilter(f) }
