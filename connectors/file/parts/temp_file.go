package parts

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/disk"
)

const (
	maxOpenFiles = 64 // others are opened for each write
	writeBytes   = 64 << 10
)

// tempFileSet is what the temporary files of one sink share.
type tempFileSet struct {
	*Config
	prefix string // of their names
	mode   fs.FileMode
	// These are atomic since temporary files are synced in parallel.
	openFiles, buffered atomic.Int64
	unsyncedNames       atomic.Bool
}

func (s *tempFileSet) newTempFile() *tempFile { return &tempFile{set: s, name: s.prefix + rand.Text()} }

// tempFile is a hidden, append-only file whose last bytes are buffered in memory. It is created when first flushed.
type tempFile struct {
	set    *tempFileSet
	name   string
	file   disk.File
	stored int64
	buffer []byte

	created, unsynced bool
	// failure is the error of a sync or close, after which the content is unknown.
	failure error
}

func (t *tempFile) path() string { return t.set.path(t.name) }

func (t *tempFile) size() int64 { return t.stored + int64(len(t.buffer)) }

func (t *tempFile) setBuffer(buffer []byte) {
	t.set.buffered.Add(int64(cap(buffer) - cap(t.buffer)))
	t.buffer = buffer
}

// appendToBuffer doubles a full buffer, since append grows large ones too slowly.
func (t *tempFile) appendToBuffer(data []byte) {
	if len(data) > cap(t.buffer)-len(t.buffer) {
		t.setBuffer(append(make([]byte, 0, 2*len(t.buffer)+len(data)), t.buffer...))
	}
	t.buffer = append(t.buffer, data...)
}

// Write appends, and holds little in memory.
func (t *tempFile) Write(data []byte) (int, error) {
	if len(t.buffer)+len(data) < writeBytes {
		t.appendToBuffer(data)
		return len(data), nil
	}
	if err := t.flush(); err != nil {
		return 0, err
	}
	return len(data), t.writeAt(data)
}

func (t *tempFile) flush() error {
	err := t.writeAt(t.buffer)
	if err == nil {
		t.buffer = t.buffer[:0]
	}
	return err
}

// spill flushes, and frees the memory.
func (t *tempFile) spill() error {
	err := t.flush()
	if err == nil {
		t.setBuffer(nil)
	}
	return err
}

func (t *tempFile) writeAt(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return t.withFile(func(f disk.File) error {
		_, err := f.WriteAt(data, t.stored)
		if t.unsynced = true; err == nil {
			t.stored += int64(len(data))
		}
		return err
	})
}

// truncate shortens the file, and drops whatever a failed write left.
func (t *tempFile) truncate(size int64) error {
	t.buffer = t.buffer[:max(0, size-t.stored)]
	if !t.created {
		return nil
	}
	t.stored, t.unsynced = min(size, t.stored), true
	return t.withFile(func(f disk.File) error { return f.Truncate(t.stored) })
}

func (t *tempFile) sync() error {
	if err := t.flush(); err != nil || t.created && !t.unsynced {
		return err
	}
	return t.withFile(func(f disk.File) error {
		t.failure, t.unsynced = f.Sync(), false
		return t.failure
	})
}

// ReadAt implements io.ReaderAt.
func (t *tempFile) ReadAt(data []byte, offset int64) (int, error) {
	if err := t.flush(); err != nil {
		return 0, err
	}
	return t.readStored(data, offset)
}

func (t *tempFile) readStored(data []byte, offset int64) (int, error) {
	f, err := os.Open(t.path())
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(data, offset)
}

// content returns all that the file holds, which is valid until it changes.
func (t *tempFile) content() ([]byte, error) {
	if t.stored == 0 {
		return t.buffer, nil
	}
	all := make([]byte, t.size())
	copy(all[t.stored:], t.buffer)
	_, err := t.readStored(all[:t.stored], 0)
	return all, err
}

func (t *tempFile) withFile(do func(disk.File) error) (err error) {
	if t.failure != nil {
		return t.failure
	}
	if t.file == nil {
		flag := os.O_WRONLY
		if !t.created {
			flag |= os.O_CREATE | os.O_EXCL
			t.set.unsyncedNames.Store(true)
		}
		if t.file, err = t.set.Disk.OpenFile(t.path(), flag, t.set.mode); err != nil {
			return err
		}
		t.created = true
		if t.set.openFiles.Add(1) > maxOpenFiles {
			defer func() { err = cmp.Or(err, t.close()) }()
		}
	}
	return do(t.file)
}

func (t *tempFile) close() error {
	if t.file != nil {
		t.failure, t.file = cmp.Or(t.failure, t.file.Close()), nil
		t.set.openFiles.Add(-1)
	}
	return t.failure
}

// release frees the file and the memory.
func (t *tempFile) release() error {
	t.setBuffer(nil)
	return t.close()
}

// discard removes the file. If that fails, a later run does it.
func (t *tempFile) discard() {
	_ = t.release()
	if t.created {
		_ = t.set.Disk.Remove(t.path())
	}
}
