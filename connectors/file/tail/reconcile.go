package tail

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
)

// A reconciliation starts again if files move while it runs, up to so many times.
const maxAttempts, maxAttemptsAtStart = 4, 100

// reconciler matches lost files with unknown ones: the files under the table's path, or beside it, that no tailedFile is at.
type reconciler struct {
	*follower
	all      []*store.Input
	atPath   map[string]*store.Input
	byInode  map[uint64][]*store.Input
	byChain  map[string][]*store.Input // by the path that each may be a rotation of
	searched map[string]bool           // the folders that were read, and whether for files of any name
}

// reconcile deals with the files that are lost or unknown. If files keep moving, a running job leaves that to its next poll.
func (s *follower) reconcile() error {
	defer s.forgetObsolete() // last, so that their rotations are still known by their names
	for attempt := 1; ; attempt++ {
		// The listing of this poll will do for new files. One that is lost may have moved since.
		err := s.reconcileOnce(s.rescan || attempt > 1, attempt >= maxAttempts)
		_, gap := errors.AsType[*connectors.Gap](err)
		_, fatal := errors.AsType[partitionKeyError](err)
		switch {
		case err == nil, gap, fatal:
			return err
		case !errors.Is(err, store.ErrMoved):
			s.trouble, s.rescan = cmp.Or(s.trouble, err), true
			return nil
		case attempt >= maxAttempts && s.started || attempt >= maxAttemptsAtStart:
			s.rescan = true
			return nil
		}
	}
}

// reconcileOnce searches for the lost files, and then classifies the unknown ones. If hurried, it goes on
// while files are moving, unless some are rotations, because a busy spool folder is never still.
func (s *follower) reconcileOnce(relist, hurried bool) error {
	r, err := s.newReconciler(relist)
	if err != nil {
		return err
	} else if !r.stillInPlace() && (!hurried || len(r.byChain) > 0) {
		return store.ErrMoved
	} else if err := r.relocate(); err != nil {
		return err
	} else if slices.ContainsFunc(s.files, func(f *tailedFile) bool { return f.lost && !f.obsolete }) {
		return store.ErrMoved
	}
	s.rescan = false
	return r.classifyAll()
}

// partitionKeyError is the error of a file whose folders do not give the table's partition keys.
type partitionKeyError struct{ error }

// stillInPlace reports whether no file was rotated while the unknown files were being listed.
func (r *reconciler) stillInPlace() bool {
	inPlace := !r.listing.Vanished
	for _, f := range r.files {
		if !f.lost && r.byChain[f.chain] != nil {
			r.pollFile(f, nil)
			inPlace = inPlace && !f.lost
		}
	}
	return inPlace
}

// newReconciler gathers the unknown files. Outside the table's path it takes only those that are named like rotations.
func (s *follower) newReconciler(relist bool) (*reconciler, error) {
	if relist {
		if err := s.listing.Fill(s.At); err != nil {
			return nil, err
		}
	}
	r := &reconciler{
		follower: s, atPath: map[string]*store.Input{}, byInode: map[uint64][]*store.Input{}, byChain: map[string][]*store.Input{}, searched: map[string]bool{},
	}
	for _, in := range s.listing.Files {
		r.add(in)
	}
	if s.listing.OfFolder { // every rotation is covered
		return r, nil
	}
	r.addNeighbours(s.At.Abs, false)
	for _, in := range s.listing.Files {
		r.addNeighbours(in.Abs, false)
	}
	for path := range s.chains {
		r.addNeighbours(path, false)
	}
	return r, nil
}

// add takes in a file, unless it is known. A Copy counts as unknown, since it may become all that is left of its original.
func (r *reconciler) add(in *store.Input) {
	if known := r.byID[in.ID]; known != nil && !known.Copy || r.atPath[in.Abs] != nil {
		return
	}
	r.all, r.atPath[in.Abs], r.byInode[in.ID.Inode] = append(r.all, in), in, append(r.byInode[in.ID.Inode], in)
	live, _ := r.rotationOf(in.Abs)
	if live != "" {
		r.byChain[live] = append(r.byChain[live], in)
	}
	if plain := records.Uncompressed(in.Abs); plain != in.Abs && plain != live {
		r.byChain[plain] = append(r.byChain[plain], in)
	}
}

// addNeighbours takes in the files beside a path, and those one folder down, as with logrotate's olddir.
func (r *reconciler) addNeighbours(path string, anyName bool) {
	folder := filepath.Dir(path)
	if wholly, searched := r.searched[folder]; searched && (wholly || !anyName) {
		return
	}
	r.searched[folder] = anyName
	for _, subfolder := range r.addFolder(folder, anyName) {
		r.addFolder(subfolder, anyName)
	}
}

func (r *reconciler) addFolder(folder string, anyName bool) (subfolders []string) {
	entries, _ := os.ReadDir(folder) // what cannot be listed is not found, and that is reported if it matters
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			subfolders = append(subfolders, path)
			continue
		} else if r.listing.Find(path) != nil {
			continue
		} else if live, _ := r.rotationOf(path); live == "" && !anyName {
			continue
		}
		info, err := os.Lstat(path)
		if r.listing.Vanished = r.listing.Vanished || errors.Is(err, fs.ErrNotExist); err == nil && info.Mode().IsRegular() {
			r.add(store.NewInput(r.At.Resolve(r.At.Rel(path)), info))
		}
	}
	return subfolders
}

// unclaimed reports whether no tailedFile has been matched with a file.
func (r *reconciler) unclaimed(in *store.Input) bool {
	known := r.byID[in.ID]
	return known == nil || known.Copy
}

// oldestFirst sorts the unclaimed files among some. Of two with the same time, app.log.2 is older than app.log.1.
// An archive comes just after its original, whatever time it was given.
func (r *reconciler) oldestFirst(files ...[]*store.Input) []*store.Input {
	free := slices.DeleteFunc(slices.Concat(files...), func(in *store.Input) bool { return !r.unclaimed(in) })
	slices.SortFunc(free, func(a, b *store.Input) int {
		plainA, plainB := records.Uncompressed(a.Abs), records.Uncompressed(b.Abs)
		timeA, timeB := cmp.Or(r.atPath[plainA], a).Modified, cmp.Or(r.atPath[plainB], b).Modified
		return cmp.Or(timeA.Compare(timeB), len(plainB)-len(plainA), cmp.Compare(plainB, plainA), len(a.Abs)-len(b.Abs))
	})
	return slices.Compact(free)
}

// testText opens a file, and applies a test to its text.
func (s *follower) testText(in *store.Input, test func(textView) (bool, error)) (bool, error) {
	file, err := in.OpenSame()
	passed := false
	if err == nil {
		defer file.Close()
		passed, err = test(s.view(file, in.Size))
	}
	if err != nil && !errors.Is(err, store.ErrMoved) {
		err = in.Failed("read", err)
	}
	return passed, err
}
