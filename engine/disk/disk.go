// Package disk is the file system as those see it who must survive a crash: checkpoints
// and file sinks. Package disktest has one that fails, and forgets what was not synced.
package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// FS changes files. Its methods are those of package os, and are safe for concurrent use.
// A file's content is durable once the file is synced, and its name once its folder is.
// Reading needs no FS.
type FS interface {
	OpenFile(path string, flag int, mode fs.FileMode) (File, error)
	Mkdir(path string, mode fs.FileMode) error
	Rename(from, to string) error
	Link(from, to string) error
	Remove(path string) error
	SyncFolder(path string) error
}

// File is an open file.
type File interface {
	io.WriteCloser
	io.WriterAt
	Truncate(size int64) error
	Sync() error
}

// OS is the machine's file system.
type OS struct{}

func (OS) OpenFile(path string, flag int, mode fs.FileMode) (File, error) {
	f, err := os.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	return withWriteback(f), nil
}

func (OS) Mkdir(path string, mode fs.FileMode) error { return os.Mkdir(path, mode) }
func (OS) Rename(from, to string) error              { return os.Rename(from, to) }
func (OS) Link(from, to string) error                { return os.Link(from, to) }
func (OS) Remove(path string) error                  { return os.Remove(path) }

func (OS) SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // which refuses to sync a folder that is open for reading
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}

// MakeFolder makes a folder and the missing ones above it, durably.
func MakeFolder(d FS, path string, mode fs.FileMode) error {
	parent := filepath.Dir(filepath.Clean(path))
	err := d.Mkdir(path, mode)
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		if err = MakeFolder(d, parent, mode); err == nil {
			err = d.Mkdir(path, mode)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.SyncFolder(parent) // whoever made it may have crashed before this
}
