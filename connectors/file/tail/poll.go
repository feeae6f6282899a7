package tail

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

const (
	// A sweep is a poll that includes quiet files. With up to fewFiles, it lists and checks them all. With
	// more, it checks those that changed within the activePeriod, and quietFilesPerSweep of the others in turn.
	fewFiles           = 256
	quietFilesPerSweep = 512
	activePeriod       = time.Minute
	// With more than alwaysSweptFiles, sweeps are sweepGap apart, so that a short interval costs little more.
	alwaysSweptFiles = 16
	sweepGap         = 200 * time.Millisecond

	backlogPeriod = time.Second
	// bannerLines is how many equal lines each file of a log may begin with. If no more than
	// that has been read, the file's content cannot show whether it was rotated by copying.
	bannerLines = 32
)

// dueToPoll spaces polls out during a backlog. Otherwise every file would be polled for each few that are read.
func (s *follower) dueToPoll(now time.Time) bool {
	since := now.Sub(s.now)
	return since >= s.Interval && (!s.backlog || since >= backlogPeriod)
}

// poll finds out what has been written, added, moved and removed. An error that may pass is kept in trouble, not returned.
func (s *follower) poll(now time.Time) error {
	s.now, s.listedBefore, s.listed = now, s.listed, time.Now()
	sweep := len(s.files) <= alwaysSweptFiles || now.Sub(s.sweptAt).Abs() >= sweepGap
	if sweep {
		s.sweptAt, s.sweepStart = now, (s.sweepStart+quietFilesPerSweep)%max(len(s.files), 1)
	}
	relist := s.trouble != nil || s.rescan || sweep && len(s.files) <= fewFiles || s.listing.Stale()
	if s.trouble = nil; relist {
		s.trouble = s.listing.Fill(s.At)
	}
	listed := relist && s.trouble == nil
	if listed || sweep || !s.allQuiet {
		s.pollFiles(listed, sweep)
	}
	if s.rescan || listed && slices.ContainsFunc(s.listing.Files, s.unknown) {
		s.allQuiet = false
		if err := s.reconcile(); err != nil {
			return err
		}
	}
	if s.partitions[0].State = engine.CaughtUp; s.trouble != nil {
		s.partitions[0].State = engine.Unreachable
	}
	return nil
}

// pollFiles polls every file after a listing. Otherwise it polls the active ones and, in a sweep, the quiet ones in turn.
func (s *follower) pollFiles(listed, sweep bool) {
	activeSince := s.now.Add(-activePeriod)
	if activeSince.Before(s.quietBefore) {
		activeSince = s.quietBefore
	}
	active := func(f *tailedFile) bool {
		return !f.atEnd && !f.Ignored || !f.finished && !f.changed.Before(activeSince)
	}
	sweepEnd := s.sweepStart + quietFilesPerSweep // may wrap around
	wasQuiet := s.allQuiet                        // which spares touching each file to ask
	s.allQuiet = true
	for i, f := range s.files {
		var info fs.FileInfo
		if listed {
			if in := s.listing.Find(f.Abs); in != nil {
				info = in.Info
			}
		} else if inTurn := sweep && (i >= s.sweepStart && i < sweepEnd || i < sweepEnd-len(s.files)); !inTurn && (wasQuiet || !active(f)) {
			continue
		}
		s.pollFile(f, info)
		s.allQuiet = s.allQuiet && !active(f)
	}
}

// unknown reports whether a file is none of those that are followed, under this or another name.
func (s *follower) unknown(in *store.Input) bool { return s.byID[in.ID] == nil }

// pollFile checks that a file still holds its text, and whether it has more. info, if not nil, describes what is at its path.
func (s *follower) pollFile(f *tailedFile, info fs.FileInfo) {
	if f.lost || f.Absent {
		return
	}
	defer s.closeIfUnneeded(f)
	err := s.check(f, info)
	if s.handleError(f, err); err != nil {
		return
	}
	if s.update(f); f.Detached && f.finished && !f.busy() && !f.grown {
		s.close(f)
		s.markLost(f) // an archive of it may have been made
	}
}

// handleError takes any failure to open or read a file.
func (s *follower) handleError(f *tailedFile, err error) {
	switch {
	case err == nil:
	case errors.Is(err, store.ErrMoved), errors.Is(err, fs.ErrNotExist):
		s.markLost(f)
	case !f.Ignored:
		s.trouble = cmp.Or(s.trouble, f.Failed("read", err))
	}
}

func (s *follower) check(f *tailedFile, info fs.FileInfo) (err error) {
	if f.Detached {
		info, err = f.handle.Stat()
	} else if info == nil {
		info, err = os.Stat(f.Abs)
	}
	switch {
	case err != nil:
		return err
	case !os.SameFile(info, f.Info):
		return store.ErrMoved
	case f.unchangedIn(info) && !f.recheck && !f.text.padded():
		return nil
	}
	if err := s.open(f); err != nil {
		return err
	} else if f.unchangedIn(info) && !f.recheck && f.text.filledSize() == f.text.size { // writes through a mapping may leave the time as it was
		return nil
	}
	s.rescan = s.rescan || !f.unchangedIn(info) && f.Lines <= bannerLines && f.From == 0 && !f.rotated() && !s.listing.OfFolder
	copyGrew := f.Copy && info.Size() != f.Size
	if err = s.observe(f, info); err == nil && copyGrew { // it is now a file in its own right
		err = store.ErrMoved
	}
	if errors.Is(err, store.ErrMoved) {
		s.release(f)
		f.obsolete = copyGrew
	}
	return err
}
