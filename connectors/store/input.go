package store

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store/remote"
)

// FileID tells files apart, whatever they are called, for as long as they exist.
type FileID struct{ device, Inode uint64 }

// Input is one file, as it was when it was listed. What is appended later is not read.
type Input struct {
	Location
	records.Provenance
	ID FileID
	// A local file has an Info, and a remote one an Object.
	Info   fs.FileInfo
	Object *remote.Reader
	// Held is set if the caller keeps the file open, and Open then reads through it.
	Held io.ReaderAt
	// Base is the position of its first byte.
	Base int64
}

// NewInput describes the file at a location.
func NewInput(at Location, info fs.FileInfo) *Input {
	from := records.Provenance{File: at.Written, Path: at.Abs, Size: info.Size(), Modified: info.ModTime()}
	return &Input{Location: at, Provenance: from, Info: info, ID: identify(at.Abs, info)}
}

// CheckEmpty refuses a file that has no size and yet has content, as those in /proc do.
func (in *Input) CheckEmpty() error {
	if in.Held != nil {
		return nil
	}
	f, err := os.Open(in.Abs)
	if err != nil {
		return in.Failed("read", err)
	}
	defer f.Close()
	n, _ := f.Read(make([]byte, 1))
	if info, err := f.Stat(); n > 0 && err == nil && info.Size() == 0 {
		return in.Errorf("does not tell its size; pipe it through cat and read stdin")
	}
	return nil
}

// Reader is an open Input.
type Reader struct {
	*io.SectionReader
	opened *os.File // nil if the input is Held
}

func (in *Input) Open() (Reader, error) {
	if in.Held != nil {
		return Reader{SectionReader: io.NewSectionReader(in.Held, 0, in.Size)}, nil
	}
	f, err := in.OpenSame()
	if errors.Is(err, ErrMoved) {
		return Reader{}, in.Errorf("was replaced or removed while it was being read; run the query again, or on a copy")
	} else if err != nil {
		return Reader{}, in.Failed("read", err)
	}
	return Reader{io.NewSectionReader(f, 0, in.Size), f}, nil
}

// ErrMoved is the error of opening an Input whose path no longer leads to it.
var ErrMoved = errors.New("it has been moved or replaced")

// OpenSame opens the file. It fails with ErrMoved if its path no longer leads to it.
func (in *Input) OpenSame() (*os.File, error) {
	f, err := os.Open(in.Abs)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMoved
	} else if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil || !os.SameFile(info, in.Info) {
		_ = f.Close() // it was only read
		return nil, cmp.Or(err, ErrMoved)
	}
	return f, nil
}

func (s Reader) Close() {
	if s.opened != nil {
		_ = s.opened.Close() // it was only read
	}
}

// Head returns up to so many of the first bytes. An error is left for whoever reads on.
func (s Reader) Head(size int) []byte {
	start := make([]byte, size)
	n, _ := s.ReadAt(start, 0)
	return start[:n]
}

// SetOrigin sets the path that the file's rows report, which is where it was first found.
func (in *Input) SetOrigin(first Location) {
	in.File, in.Path = first.Written, first.Abs
}

// mostOpen bounds the files that are open, and the buffers in use, for one range. A tail keeps as many more open.
const mostOpen = 256
