package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/bits"
	"sort"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/state"
)

const (
	pageBytes = 16 << 10
	// writeBytes is how much a Writer gathers before it writes.
	writeBytes = 16 * pageBytes
)

// File holds extents, each of which is written once, and reuses the pages of those that are freed. It is safe for concurrent use.
type File struct {
	engine.SpillFile
	dir string

	mu     sync.Mutex
	used   []uint64 // a bit for each page
	lowest int      // no earlier word of used has a free page
	pages  int64    // in use
	// A checkpoint may refer to the extents of earlier epochs. Once freed, those wait in retired, and
	// then in superseded until the first checkpoint without them is durable.
	epoch               int
	retired, superseded []Extent
}

// Extent is a string of bytes in a File.
type Extent struct {
	Spans  []span `json:"spans"`
	Length int64  `json:"length"`
	epoch  int
}

// span is consecutive pages: the first one's number in the extent, its number in the file, and how many there are.
type span [3]int64

func newFile(f engine.SpillFile, dir string) *File { return &File{SpillFile: f, dir: dir, epoch: 1} }

// NewTempFile returns a file in a folder, or in the system's if that is empty. It is gone once the process ends, in whatever way.
func NewTempFile(dir string) (*File, error) {
	dir = cmp.Or(dir, disk.TempDir())
	f, err := disk.CreateNameless(dir)
	if err != nil {
		return nil, diskError(dir, err)
	}
	return newFile(f, dir), nil
}

func diskError(dir string, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("state that does not fit in memory cannot be kept in %s: %w; make room there, or give the query more memory", dir, err)
}

// Bytes returns the size of the pages in use.
func (f *File) Bytes() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pages * pageBytes
}

// allocate adds the lowest free pages to an extent, until it has room for its length.
func (f *File) allocate(e *Extent, had int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.epoch = f.epoch
	for page := had / pageBytes; page*pageBytes < e.Length; page++ {
		for f.lowest < len(f.used) && ^f.used[f.lowest] == 0 {
			f.lowest++
		}
		f.used = state.Grown(f.used, f.lowest+1)
		free := int64(f.lowest*64 + bits.TrailingZeros64(^f.used[f.lowest]))
		f.used[f.lowest] |= 1 << (free % 64)
		if last := len(e.Spans) - 1; last >= 0 && e.Spans[last][1]+e.Spans[last][2] == free {
			e.Spans[last][2]++
		} else {
			e.Spans = append(e.Spans, span{page, free, 1})
		}
		f.pages++
	}
}

// adopt marks the pages of an extent that a checkpoint holds.
func (f *File) adopt(e Extent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mark(e, true)
}

func (f *File) mark(e Extent, used bool) {
	for _, s := range e.Spans {
		f.used = state.Grown(f.used, int((s[1]+s[2])/64)+1)
		for page := s[1]; page < s[1]+s[2]; page++ {
			if f.used[page/64] &^= 1 << (page % 64); used {
				f.used[page/64] |= 1 << (page % 64)
			}
		}
		if used {
			f.pages += s[2]
		} else {
			f.pages, f.lowest = f.pages-s[2], min(f.lowest, int(s[1]/64))
		}
	}
}

// Free lets an extent's pages be reused, once no checkpoint needs them.
func (f *File) Free(e Extent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.epoch == f.epoch || e.Length == 0 {
		f.mark(e, false)
	} else {
		f.retired = append(f.retired, e)
	}
}

// beginEpoch comes as a checkpoint is taken. The one before must be durable.
func (f *File) beginEpoch() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.superseded {
		f.mark(e, false)
	}
	f.epoch, f.retired, f.superseded = f.epoch+1, nil, f.retired
}

// Read fills data from an offset in an extent.
func (f *File) Read(e *Extent, offset int64, data []byte) error {
	return f.transfer(e, offset, data, f.ReadAt)
}

func (f *File) transfer(e *Extent, offset int64, data []byte, do func([]byte, int64) (int, error)) error {
	if offset < 0 || offset+int64(len(data)) > e.Length {
		return f.damaged()
	}
	for i := sort.Search(len(e.Spans), func(i int) bool { return e.Spans[i][0]*pageBytes > offset }) - 1; len(data) > 0; i++ {
		s := e.Spans[i]
		within := offset - s[0]*pageBytes
		n, err := do(data[:min(int64(len(data)), s[2]*pageBytes-within)], s[1]*pageBytes+within)
		if errors.Is(err, io.EOF) {
			return f.damaged()
		} else if err != nil {
			return diskError(f.dir, err)
		}
		data, offset = data[n:], offset+int64(n)
	}
	return nil
}

func (f *File) damaged() error {
	return fmt.Errorf("the state that was moved to %s is damaged; restore that folder from a copy, or remove it to start again", f.dir)
}

// Writer makes one extent after another. Append to its Buffer, and call Flush now and then.
type Writer struct {
	File   *File
	Buffer []byte
	extent Extent
}

// Len returns the length of the extent so far.
func (w *Writer) Len() int64 { return w.extent.Length + int64(len(w.Buffer)) }

// Flush writes most of the buffer, if there is much.
func (w *Writer) Flush() error {
	if len(w.Buffer) < writeBytes {
		return nil
	}
	return w.write(len(w.Buffer) / pageBytes * pageBytes)
}

// Finish returns the extent.
func (w *Writer) Finish() (Extent, error) {
	err := w.write(len(w.Buffer))
	e := w.extent
	w.extent = Extent{}
	return e, err
}

// take appends all that another writer has, and empties that.
func (w *Writer) take(other *Writer) error {
	e := other.extent
	for at := int64(0); at < e.Length; at += writeBytes {
		had := len(w.Buffer)
		w.Buffer = state.Extended(w.Buffer, int(min(writeBytes, e.Length-at)))
		if err := cmp.Or(w.File.Read(&e, at, w.Buffer[had:]), w.Flush()); err != nil {
			return err
		}
	}
	w.File.Free(e)
	w.Buffer, other.Buffer, other.extent = append(w.Buffer, other.Buffer...), other.Buffer[:0], Extent{}
	return nil
}

func (w *Writer) write(n int) error {
	had := w.extent.Length
	w.extent.Length += int64(n)
	w.File.allocate(&w.extent, had)
	err := w.File.transfer(&w.extent, had, w.Buffer[:n], w.File.WriteAt)
	w.Buffer = append(w.Buffer[:0], w.Buffer[n:]...)
	return err
}
