package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/streamsql/streamsql/engine/disk"
)

const (
	markerName = "streamsql.checkpoint"
	lockName   = ".lock"

	// State holds users' data.
	fileMode   = 0o600
	folderMode = 0o700
)

// Folder is a folder of checkpoints.
type Folder struct {
	path string
	// Both are nil if it is only being inspected.
	disk disk.FS
	lock *flock.Flock
}

// Open makes a folder of checkpoints if there is none, and locks it until Close.
func Open(d disk.FS, path string) (*Folder, error) {
	if _, err := os.Stat(filepath.Join(path, DefinitionsName)); err == nil {
		return nil, fmt.Errorf("%s is a workspace; open it with --workspace, or choose another folder", path)
	}
	return openAs(d, path, checkpointDocument.kind)
}

// openAs is told the kind of folder, for its messages.
func openAs(d disk.FS, path, kind string) (*Folder, error) {
	marked, err := recognize(path, kind)
	if err != nil {
		return nil, err
	}
	if err := disk.MakeFolder(d, path, folderMode); err != nil {
		return nil, failed(err)
	}
	f := &Folder{path, d, flock.New(filepath.Join(path, lockName), flock.SetPermissions(fileMode))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, failed(err)
	} else if !locked {
		return nil, fmt.Errorf("the %s %s is in use by another streamsql; stop that one, or choose another folder", kind, path)
	}
	if !marked {
		if err := writeDocument(d, filepath.Join(path, markerName), nil); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// Inspect opens a folder of checkpoints for reading, even while it is in use.
func Inspect(path string) (*Folder, error) {
	marked, err := recognize(path, checkpointDocument.kind)
	if err != nil {
		return nil, err
	} else if !marked {
		return nil, fmt.Errorf("there is no checkpoint in %s; give the folder that --checkpoint was given", path)
	}
	return &Folder{path: path}, nil
}

// recognize reports whether a folder holds checkpoints, and fails if it holds anything else.
func recognize(path, kind string) (marked bool, err error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, failed(err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == markerName }) {
		_, err := readDocument(filepath.Join(path, markerName))
		return true, err
	}
	for _, e := range entries {
		if !slices.Contains([]string{lockName, markerName + draftSuffix, "lost+found"}, e.Name()) {
			return false, fmt.Errorf("%s is not a streamsql %s: it holds %q and no %s; choose a new or empty folder",
				path, kind, e.Name(), markerName)
		}
	}
	return false, nil
}

// Path returns the folder's, as it was given.
func (f *Folder) Path() string { return f.path }

// Jobs returns the names of the jobs that have a checkpoint.
func (f *Folder) Jobs() ([]string, error) {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, failed(err)
	}
	var names []string
	for _, e := range entries {
		if !e.IsDir() || e.Name() == "lost+found" {
			continue
		}
		if m, err := readManifest(filepath.Join(f.path, e.Name())); err != nil {
			return nil, err
		} else if m != nil {
			names = append(names, m.Name)
		}
	}
	return names, nil
}

// Job reads a job's manifest and log, if it has any. It changes nothing.
func (f *Folder) Job(name string) (*Job, error) {
	j := &Job{name: name, dir: filepath.Join(f.path, folderName(name)), disk: f.disk}
	return j, j.readConsistently(func() error { return nil })
}

// Close lets others use the folder.
func (f *Folder) Close() error {
	if f.lock == nil {
		return nil
	}
	return f.lock.Close()
}

// folderName is a job's name if any file system keeps that apart from others. If not, it is what is safe of it, and a hash.
func folderName(job string) string {
	const longest = 60
	safe := strings.Join(strings.FieldsFunc(strings.ToLower(job), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	}), "-")
	if safe == job && job != "" && len(job) <= longest {
		return job
	}
	return fmt.Sprintf("%s.%s", safe[max(0, len(safe)-longest):], shortHash(job))
}
