package tail

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
)

// relocate finds where each lost file has gone, or forgets it.
func (r *reconciler) relocate() error {
	for _, f := range r.chains[r.At.Abs] {
		f.lost = f.lost || f.Absent
	}
	lost := slices.DeleteFunc(slices.Clone(r.files), func(f *tailedFile) bool { return !f.lost || f.obsolete })
	// A match is surer the more was read, so those files choose first. All matches by inode come before any by content.
	slices.SortStableFunc(lost, func(a, b *tailedFile) int { return cmp.Compare(max(b.hash.To, b.Offset), max(a.hash.To, a.Offset)) })
	var moved []*tailedFile // the files that have just left the followed path
	for pass, search := range []func(*tailedFile) (*store.Input, error){r.findByInode, r.findByContent} {
		for _, f := range lost {
			if !f.lost {
				continue
			}
			wasLive := !f.rotated() && !f.Ignored
			in, err := search(f)
			if in != nil {
				err = r.moveTo(f, in)
			}
			switch {
			case err != nil && (!f.Ignored || errors.Is(err, store.ErrMoved)):
				return err
			case in != nil && wasLive && f.rotated():
				moved = append(moved, f)
			case in == nil && f.handle != nil && pass > 0:
				r.detach(f) // at once, so that no other lost file takes its archive
			}
		}
	}
	for _, f := range lost {
		if f.lost {
			if err := r.giveUp(f); err != nil {
				return err
			}
		}
	}
	for _, f := range moved {
		if err := r.reportGap(r.gapAfter(f), true); err != nil {
			return err
		}
	}
	return nil
}

// findByInode returns the file that a lost one was, under whatever name, if it still holds the text.
func (r *reconciler) findByInode(f *tailedFile) (*store.Input, error) {
	for _, in := range r.byInode[f.ID.Inode] {
		unchanged := f.unchangedIn(in.Info)
		switch {
		case !r.unclaimed(in) || in.Size < f.Size:
			continue
		case unchanged && f.v1Mark == nil && (f.selfDelimited || f.Size > scan.CheapBytes):
			return in, nil
		case f.handle != nil: // so the inode cannot have been reused
		case f.Born != 0 && store.BirthTime(in.Abs) != f.Born:
			continue
		case f.Born == 0 && f.Offset == 0 && !unchanged && in.Abs != f.Abs && !slices.Contains(r.byChain[f.chain], in):
			continue // nothing but the inode suggests that it is the same file
		}
		if held, err := r.testText(in, func(text textView) (bool, error) {
			held, err := f.heldBy(text, true)
			return held && f.Ending.Matches(text.file), err
		}); held {
			return in, err
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil //nolint:nilnil // the search goes on
}

// findByContent returns a file that holds the text of a lost one, or nil. Unrelated files often
// begin alike, so it tries files of any name only if unread rows would otherwise be lost.
func (r *reconciler) findByContent(f *tailedFile) (*store.Input, error) {
	replacement := r.atPath[f.Abs]
	if f.Detached || f.rotated() && f.hash.Empty() {
		replacement = nil
	}
	if f.Ignored {
		r.close(f)
	} else if f.handle != nil {
		if info, err := f.handle.Stat(); err != nil {
			return nil, err
		} else if r.observe(f, info) == nil {
			return r.findLongerCopy(f, replacement)
		}
		r.release(f)
	}
	atRisk := !f.Ignored && (!f.atEnd || r.displaced(f))
	if atRisk || !r.started {
		r.addNeighbours(f.Abs, true)
		if in, err := r.findByInode(f); in != nil && (atRisk || f.Detached || in.Size > f.Size) || err != nil {
			return in, err
		}
	}
	return r.firstHolder(f, replacement, atRisk && f.Lines > 1) // one line may be only a header
}

// findLongerCopy returns the replacement of a file that is deleted but still open, if it begins with all of that file, as after rsync.
func (r *reconciler) findLongerCopy(f *tailedFile, replacement *store.Input) (_ *store.Input, err error) {
	held := replacement != nil && r.unclaimed(replacement) && store.Unlinked(f.Info)
	if held {
		held, err = r.testText(replacement, func(text textView) (bool, error) { return text.startsWith(f.text, math.MaxInt64) })
	}
	if !held {
		return nil, err // the file is read through its handle
	}
	return replacement, err
}

// firstHolder tries the files that are named like rotations of a lost one, then the one that now has its path, and then perhaps all others.
func (r *reconciler) firstHolder(f *tailedFile, replacement *store.Input, anyName bool) (*store.Input, error) {
	var candidates []*store.Input
	if live, _ := r.rotationOf(f.chain); !f.hash.Empty() || f.v1Mark != nil {
		candidates = r.oldestFirst(r.byChain[f.chain], r.byChain[f.Abs], r.byChain[live])
	}
	if replacement != nil {
		candidates = append(slices.DeleteFunc(candidates, func(in *store.Input) bool { return r.copiedFrom(in, replacement) }), replacement)
	}
	named := len(candidates)
	if anyName {
		candidates = append(candidates, r.oldestFirst(r.all)...)
	}
	var failure error
	for i, in := range candidates {
		if !r.unclaimed(in) || f.Ignored && !r.unknown(in) {
			continue
		}
		held, err := r.testText(in, func(text textView) (bool, error) { return f.heldBy(text, false) })
		if held && !f.Ignored && in != replacement { // unless it is a copy of another file
			var verdict copyVerdict
			verdict, err = r.checkCopy(in, f.chain)
			held = verdict == distinct && err == nil
		}
		if held {
			return in, nil
		} else if i < named {
			failure = cmp.Or(failure, err)
		}
	}
	return nil, failure
}

// copiedFrom reports whether a file is a copy of the start of an older one.
func (s *follower) copiedFrom(in, original *store.Input) bool {
	if cmp.Or(store.BirthTime(original.Abs), math.MaxInt64) >= in.Modified.UnixNano() {
		return false
	}
	copied, _ := s.testText(original, func(whole textView) (bool, error) { // the search meets any error again
		return s.testText(in, func(text textView) (bool, error) { return whole.startsWith(text, math.MaxInt64) })
	})
	return copied
}

// displaced reports whether newer files have had the path of a lost one, which may have grown before they did.
func (r *reconciler) displaced(f *tailedFile) bool {
	return !f.rotated() && (r.atPath[f.Abs] != nil && r.unclaimed(r.atPath[f.Abs]) || slices.ContainsFunc(r.byChain[f.chain], r.isMissedRotation))
}

// isMissedRotation reports whether an unknown file is a rotation that was made after the job began.
func (r *reconciler) isMissedRotation(in *store.Input) bool {
	_, sure := r.rotationOf(in.Abs)
	return sure && r.unknown(in) && in.Modified.UnixNano() >= r.sourceMark.Since
}

// moveTo continues a text in the file that now holds it.
func (s *follower) moveTo(f *tailedFile, in *store.Input) error {
	sameFile, before := in.ID.Inode == f.ID.Inode && in.Size >= f.Size, scan.NewMark(s.At, f.Input)
	shrank := !f.atEnd && !f.selfDelimited && !f.Ignored && in.Size < f.Size
	handle, err := in.OpenSame()
	if err != nil && (!f.Ignored || errors.Is(err, store.ErrMoved)) {
		return err
	}
	if twin := s.byID[in.ID]; twin != nil {
		twin.obsolete = true
		s.markLost(twin)
	}
	if s.release(f); f.Absent {
		f.Absent, f.finished = false, false
	}
	f.Location, f.Info, f.ID, f.Detached, f.Ending, f.cursorOpened = in.Location, in.Info, in.ID, false, scan.ContentHash{}, time.Time{}
	if !sameFile || !f.unchangedIn(in.Info) {
		f.markGrown()
	}
	f.Size, f.Modified, f.Born, f.changed = in.Size, in.Modified, store.BirthTime(in.Abs), s.lastChange(in)
	if f.Began == 0 { // its mark did not say
		s.noteBeginning(f, f.Abs == f.chain)
	}
	if s.markFound(f); handle == nil {
		return nil
	}
	f.handle, s.opened[f] = handle, true
	defer s.closeIfUnneeded(f)
	if err := s.observe(f, in.Info); err != nil {
		s.close(f)
		s.markLost(f)
		return err
	}
	if live, _ := s.rotationOf(f.Abs); live == "" && f.rotated() && !f.Ignored && s.listing.Find(f.Abs) != nil && s.listing.Find(f.chain) == nil {
		s.unchain(f) // it was renamed, not rotated, as a finished upload is
		f.chain, s.chains[f.Abs] = f.Abs, append(s.chains[f.Abs], f)
	}
	if s.update(f); shrank && !f.selfDelimited {
		return s.reportGap(before.GapTruncated(in), false)
	}
	return nil
}

// lastChange returns when a file that has just been found counts as having changed: now, except at the start.
func (s *follower) lastChange(in *store.Input) time.Time {
	if s.started {
		return s.now
	}
	return s.now.Add(-max(0, time.Since(in.Modified)))
}

// detach continues a lost file through its open handle.
func (s *follower) detach(f *tailedFile) {
	f.Detached, f.lost, f.finished, f.changed, s.byID[f.ID] = true, false, false, s.now, f
	s.pollFile(f, nil)
}
