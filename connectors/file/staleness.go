package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// timeGrain is how coarse a file system's times may be. Two changes within it may get the same.
const timeGrain = 2 * time.Second

// note records a folder that is about to be looked in.
func (s *listing) note(folder string) {
	if _, known := s.folders[folder]; known || !s.patient {
		return
	}
	s.folders[folder] = time.Time{}
	if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > timeGrain {
		s.folders[folder] = info.ModTime()
	}
}

// stale reports whether a name may have come or gone since the listing was filled.
func (s *listing) stale() bool {
	for folder, changed := range s.folders {
		if info, err := os.Stat(folder); err != nil || !info.ModTime().Equal(changed) {
			return true
		}
	}
	return len(s.folders) == 0
}

// noted is a file system that tells a listing where a glob looks.
type noted struct {
	fs.FS
	base string
	by   *listing
}

func (n noted) ReadDir(name string) ([]fs.DirEntry, error) {
	n.by.note(filepath.Join(n.base, name))
	return fs.ReadDir(n.FS, name)
}

func (n noted) Stat(name string) (fs.FileInfo, error) {
	n.by.note(filepath.Join(n.base, filepath.Dir(name)))
	return fs.Stat(n.FS, name)
}
