package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/streamsql/streamsql/connectors/store/remote"
)

// Listing is the files that a location stands for, in name order.
type Listing struct {
	Files []*Input
	// AllowMissing is set if files may come and go, so that it is no error to find none, or to miss one.
	AllowMissing bool
	// folders holds the modification time of each folder that was read, or zero if that is too recent to rely on.
	folders map[string]time.Time
	visited map[string]bool
	// OfFolder is set if the location is a folder, so that all below it is listed.
	OfFolder bool
	// Vanished is set if a file went as it was being listed, perhaps to a name that the listing lacks.
	Vanished bool
	// above has any metadata of a table format in the folders above a remote location, once they have been probed.
	above  []remote.Object
	probed bool
}

// Find returns the file at a path, or nil.
func (s *Listing) Find(path string) *Input {
	if i, ok := slices.BinarySearchFunc(s.Files, path, func(in *Input, path string) int { return strings.Compare(in.Abs, path) }); ok {
		return s.Files[i]
	}
	return nil
}

// List returns the files that are there now.
func (l Location) List() ([]*Input, error) {
	var found Listing
	err := found.Fill(l)
	return found.Files, err
}

// Present is like List, but may find none.
func (l Location) Present() ([]*Input, error) {
	found := Listing{AllowMissing: true}
	err := found.Fill(l)
	return found.Files, err
}

// Fill lists a location, in place of what the listing held.
func (s *Listing) Fill(l Location) error {
	if l.Remote() {
		return s.fillRemote(l)
	}
	changed := s.Stale()
	s.Files, s.Vanished, s.folders, s.visited = nil, false, map[string]time.Time{}, map[string]bool{}
	roots := []Location{l}
	info, err := os.Stat(l.Abs)
	if s.OfFolder = err == nil && info.IsDir(); err != nil && strings.ContainsAny(l.Written, "*?[{") {
		if roots, err = s.glob(l); err != nil {
			return err
		}
	} else if errors.Is(err, fs.ErrNotExist) && !s.AllowMissing {
		return l.Errorf("no such file or folder; check the name, which starts from the working folder unless it starts with /")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, root := range roots {
		if err := s.walk(root); err != nil {
			return err
		}
	}
	slices.SortFunc(s.Files, func(a, b *Input) int { return strings.Compare(a.Abs, b.Abs) })
	s.Files = slices.CompactFunc(s.Files, func(a, b *Input) bool { return a.Abs == b.Abs })
	if !changed || s.Find(l.Abs) != nil { // a file that is named is read as it is
		return nil
	}
	if err = refuseTableFormats(l, s.Files); err != nil {
		s.folders = nil
	}
	return err
}

// glob leaves out hidden files and folders, unless the pattern itself names some.
func (s *Listing) glob(l Location) ([]Location, error) {
	written, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(l.Written)))
	if !isBounded(pattern) {
		return nil, l.errUnbounded()
	}
	base := Location{Abs: strings.TrimSuffix(l.Abs, filepath.FromSlash(pattern)), Written: written, Shown: written}
	if l.Shown == secretPath {
		base.Shown = secretPath
	}
	names, err := doublestar.Glob(watchedFS{os.DirFS(base.Abs), base.Abs, s}, pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, l.Failed("list", err)
	}
	var matches []Location
	for _, name := range names {
		if !hidden(name) || hidden(pattern) {
			matches = append(matches, base.Join(name))
		}
	}
	if len(matches) == 0 && !s.AllowMissing {
		return nil, l.Errorf("no file matches; check the pattern, which starts from the working folder unless it starts with /")
	}
	return matches, nil
}

// Each ** and each pair of braces multiplies the work of a glob.
const maxDescents, maxAlternatives = 3, 10_000

func (l Location) errUnbounded() error {
	return l.Errorf("a pattern may have %d ** and %d combinations of {a,b}; use * for some, and filter by _file", maxDescents, maxAlternatives)
}

// isBounded reports whether a pattern keeps within those limits.
func isBounded(pattern string) bool {
	alternatives := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		alternatives = min(alternatives*(strings.Count(group, ",")+1), maxAlternatives+1)
	}
	return alternatives <= maxAlternatives && strings.Count(pattern, "**") <= maxDescents
}

// hidden reports whether any name in a path starts with a dot, or with an underscore and is no key's.
func hidden(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name != "." && strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") {
			return true
		}
	}
	return false
}

// walk adds the files at or below l. It follows links, but enters no folder twice.
func (s *Listing) walk(l Location) error {
	info, err := os.Stat(l.Abs)
	switch {
	case err != nil:
		return s.ignoreMissing(l.Failed("read", err))
	case info.Mode().IsRegular():
		s.Files = append(s.Files, NewInput(l, info))
		return nil
	case !info.IsDir() && s.AllowMissing:
		return nil
	case !info.IsDir():
		return l.Errorf("is neither a file nor a folder; a pipe must be read on its own")
	}
	resolved, err := filepath.EvalSymlinks(l.Abs)
	if err != nil {
		return s.ignoreMissing(l.Failed("list", err))
	} else if s.visited[resolved] {
		return nil
	}
	s.visited[resolved] = true
	s.watch(l.Abs)
	entries, err := os.ReadDir(l.Abs)
	if err != nil {
		return s.ignoreMissing(l.Failed("list", err))
	}
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		if err := s.walk(l.Join(entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (s *Listing) ignoreMissing(err error) error {
	if s.AllowMissing && errors.Is(err, fs.ErrNotExist) {
		s.Vanished = true
		return nil
	}
	return err
}
