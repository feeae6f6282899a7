package tail

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
)

// giveUp forgets a lost file that no other holds, and reports any gap.
func (r *reconciler) giveUp(f *tailedFile) error {
	if f.Ignored {
		f.obsolete = true
		return nil
	}
	copied, err := r.ignoreShortCopy(f)
	if err != nil {
		return err
	} else if r.mayReturn(f) {
		return r.markAbsent(f)
	} else if f.obsolete = true; f.hasBase {
		r.sourceMark.Gone++
	}
	m, successor := r.mark(f), r.atPath[f.Abs]
	displaced := r.displaced(f) && !copied && f.Size > 0
	var gap error
	switch {
	case f.Absent: // its loss has been reported
	case displaced && successor != nil && successor.Size < f.Size:
		gap = m.GapTruncated(successor)
	case displaced && successor != nil:
		gap = m.GapChanged()
	case !f.atEnd:
		gap = m.GapUnread()
	case displaced:
		gap = connectors.Gapf(m.Name, "it was rotated and is gone, with whatever was written after its first %d bytes", f.Size)
	case !r.started:
		gap = r.checkFolder(&m)
	}
	return r.reportGap(gap, (f.busy() || f.grown) && !copied)
}

// mayReturn reports whether a lost file is, or is to become, Absent.
func (r *reconciler) mayReturn(f *tailedFile) bool {
	return (f.Absent || !r.started) && !r.rebuilding && f.Abs == r.At.Abs && f.atEnd && f.Size > 0 && !r.displaced(f)
}

// markAbsent keeps the position in a file that is gone, so that its rows do not count twice if it is put back.
func (r *reconciler) markAbsent(f *tailedFile) error {
	f.Absent, f.lost, f.finished = true, false, true
	if r.update(f); r.started {
		return nil
	}
	m := r.mark(f)
	gap := r.checkFolder(&m)
	if gap == nil {
		r.Notify(m.Name + " is gone, with anything that was written to it since the last run.")
	}
	return r.reportGap(gap, false)
}

// ignoreShortCopy finds the copy that copytruncate made of a lost file before its last lines were written. That
// copy lacks some of what was read, so it did not match, and it is older than those lines, so it is no later rotation.
func (r *reconciler) ignoreShortCopy(f *tailedFile) (found bool, _ error) {
	for _, in := range r.oldestFirst(r.byChain[f.chain]) {
		during := in.Modified.UnixNano() >= f.Began-int64(clockTick) && !in.Modified.After(f.Modified)
		if f.rotated() || !during || r.unknown(in) && !r.isMissedRotation(in) {
			continue
		}
		short, err := r.testText(in, func(text textView) (bool, error) {
			all, err := text.hash(0, f.Offset, io.EOF)
			return !all.Empty() && all.To < f.Offset, err
		})
		if known := r.byID[in.ID]; short && known != nil {
			known.Copy, known.discovered = false, false
		} else if known != nil && f.Offset == 0 { // it is all that is left, and so no longer a copy
			known.obsolete, found = true, true
			r.markLost(known)
		} else if short && err == nil {
			err = r.followIgnored(in, f.chain, false)
		}
		if found = found || short; err != nil {
			return false, err
		}
	}
	return found, nil
}

// gapAfter returns the gap between a file that was rotated and the one that now has its path, if there are signs of one.
func (r *reconciler) gapAfter(f *tailedFile) error {
	live, name := r.atPath[f.chain], r.At.Resolve(r.At.Rel(f.chain)).Shown
	for _, in := range r.oldestFirst(r.all) {
		of, sure := r.rotationOf(in.Abs)
		born := cmp.Or(store.BirthTime(in.Abs), in.Modified.UnixNano())
		between := born >= f.Modified.UnixNano() && in.Modified.After(f.Modified) && (live == nil || !in.Modified.After(live.Modified))
		if between && !sure && in.Size > 0 && (of == f.chain || sameNamePattern(in.Abs, f.Abs)) && r.listing.Find(in.Abs) == nil {
			return connectors.Gapf(name, "%s may be a rotation of it that has not been read; if so rename it like %s.1, and if not move it away", in.Shown, name)
		}
	}
	if missing := r.missingNumber(f); missing > 0 && !r.started {
		return connectors.Gapf(name, "it was rotated to %s, and the later rotation number %d is gone", f.Shown, missing)
	}
	return nil
}

// missingNumber returns a number below a rotated file's that no file has, or 0. logrotate counts up as
// files age, so app.log.3 is followed by app.log.2 and app.log.1. Where numbers run the other way they tell nothing.
func (r *reconciler) missingNumber(f *tailedFile) int {
	const mostKept = 100 // a greater number is a date or a time
	numberOf := func(in *store.Input) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(records.Uncompressed(in.Abs)), filepath.Base(f.chain)+"."))
		return n
	}
	own, present := numberOf(f.Input), map[int]bool{}
	others := slices.Clone(r.byChain[f.chain])
	for _, known := range r.chains[f.chain] {
		others = append(others, known.Input)
	}
	for _, in := range others {
		n := numberOf(in)
		if present[n] = true; n > 0 && cmp.Compare(n, own)*in.Modified.Compare(f.Modified) > 0 {
			return 0
		}
	}
	for n := 1; n < own && own < mostKept; n++ {
		if !present[n] {
			return n
		}
	}
	return 0
}

// checkFolder fails if the table's whole folder is gone, since it may only be unmounted.
func (s *follower) checkFolder(m *scan.FileMark) error {
	folder := filepath.Dir(s.At.Resolve(m.Path).Abs)
	for !strings.HasPrefix(s.At.Abs, folder) {
		folder = filepath.Dir(folder)
	}
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return connectors.Gapf(m.Name, "its whole folder is gone")
	}
	return nil
}

// reportGap fails at a gap, unless gaps are skipped. A job that has started only warns, unless it
// has a checkpoint and the gap is recoverable, which means that someone may put the rows back.
func (s *follower) reportGap(err error, recoverable bool) error {
	if gap, ok := errors.AsType[*connectors.Gap](err); ok && s.started && !s.rebuilding && (!s.tracked || !recoverable) {
		s.Notify("There may be a gap in " + gap.Input + ": " + gap.Cause + ".")
		return nil
	}
	return s.Skip(err)
}
