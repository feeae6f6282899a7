package file

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// draft is a file that is being written, under a hidden name beside the one that it will have.
type draft struct {
	target location
	file   *os.File
	size   int64
	// committed is its size at the end of the last batch.
	committed int64
	begun     time.Time
}

func newDraft(target location, header []byte) (*draft, error) {
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(target.path); err == nil {
		mode = old.Mode().Perm() // a private file's replacement is private too
	}
	name := filepath.Join(filepath.Dir(target.path), ".streamsql-"+rand.Text())
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, target.failed("write", err)
	}
	d := &draft{target: target, file: f}
	if err := d.write(header); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

func (d *draft) write(data []byte) error {
	n, err := d.file.Write(data)
	d.size += int64(n)
	if err != nil {
		return d.target.failed("write", err)
	}
	return nil
}

// rollBack removes what was written after the last batch.
func (d *draft) rollBack() error {
	if err := d.file.Truncate(d.committed); err != nil {
		return d.target.failed("write", err)
	}
	return nil
}

// finish makes the draft's content durable.
func (d *draft) finish() error {
	if err := cmp.Or(d.file.Sync(), d.file.Close()); err != nil {
		return d.target.failed("write", err)
	}
	return nil
}

// publish gives a finished draft its name.
func (d *draft) publish(replace bool) error {
	name := d.file.Name()
	if !replace {
		// Unlike a rename, a link fails if the name is taken. Not every file system has links.
		if os.Link(name, d.target.path) == nil {
			d.discard()
			return nil
		}
		if _, err := os.Lstat(d.target.path); !errors.Is(err, fs.ErrNotExist) {
			return d.target.errorf("appeared while the query ran, and is left as it is; choose another name")
		}
	}
	if err := os.Rename(name, d.target.path); err != nil {
		return d.target.failed("write", err)
	}
	return nil
}

// discard removes the hidden name. If that fails, what is left is never read.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// syncFolder makes the names in a folder durable.
func syncFolder(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}
