package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/streamsql/streamsql/engine/disk"
)

// State files and logs are runs of frames. A frame's header holds its payload's length, a tag, the
// payload's checksum, and a checksum of those three and of its own offset, so that it is valid nowhere else.
const headerBytes = 16

type header [headerBytes]byte

var order = binary.LittleEndian

func newHeader(offset int64, tag int, payload []byte) (h header) {
	order.PutUint32(h[0:], uint32(len(payload)))
	order.PutUint32(h[4:], uint32(tag))
	order.PutUint32(h[8:], checksum(payload))
	order.PutUint32(h[12:], h.sum(offset))
	return h
}

func (h *header) sum(offset int64) uint32 {
	return checksum(order.AppendUint64(h[:12:12], uint64(offset)))
}

func (h *header) validAt(offset int64) bool { return order.Uint32(h[12:]) == h.sum(offset) }
func (h *header) length() int64             { return int64(order.Uint32(h[0:])) }
func (h *header) tag() int                  { return int(order.Uint32(h[4:])) }

var errBadFrame = errors.New("a frame is cut short or has a wrong checksum")

// readFrames passes on each frame in a file's first bytes, all of which must be sound.
func readFrames(path string, size int64, each func(tag int, payload []byte) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(path, "it is missing")
	} else if err != nil {
		return failed(err)
	}
	defer f.Close()
	offset, err := scanFrames(bufio.NewReaderSize(f, 64<<10), 0, size, each)
	if errors.Is(err, errBadFrame) {
		return damaged(path, "at byte %d, %v", offset, err)
	}
	return err
}

// scanFrames passes on the frames from an offset, at which r stands, up to a size. With an error, it returns the offset of the frame that failed.
func scanFrames(r io.Reader, offset, size int64, each func(tag int, payload []byte) error) (int64, error) {
	for offset < size {
		var h header
		if err := readFull(r, h[:]); err != nil {
			return offset, err
		} else if !h.validAt(offset) || h.length() > size-offset-headerBytes {
			return offset, errBadFrame
		}
		payload := make([]byte, h.length())
		if err := readFull(r, payload); err != nil {
			return offset, err
		} else if order.Uint32(h[8:]) != checksum(payload) {
			return offset, errBadFrame
		}
		if err := each(h.tag(), payload); err != nil {
			return offset, err
		}
		offset += headerBytes + h.length()
	}
	return offset, nil
}

func readFull(r io.Reader, into []byte) error {
	_, err := io.ReadFull(r, into)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errBadFrame
	}
	return failed(err)
}

// frameWriter appends frames to a file, which it opens for the first. After an error it writes
// nothing more and sync always fails, since a second sync of the file would not report what the first had lost.
type frameWriter struct {
	disk disk.FS
	path string
	flag int // for opening the file, besides O_WRONLY and O_CREATE

	file disk.File
	size int64
	err  error
}

// open reports whether the file can be written.
func (w *frameWriter) open() bool {
	if w.err == nil && w.file == nil {
		if w.file, w.err = w.disk.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|w.flag, fileMode); w.err == nil {
			w.err = w.disk.SyncFolder(filepath.Dir(w.path))
		}
	}
	return w.err == nil
}

// put fills in the header for which a frame begins with room, and appends the frame.
func (w *frameWriter) put(frame []byte, tag int) {
	if w.open() {
		h := newHeader(w.size, tag, frame[headerBytes:])
		copy(frame, h[:])
		_, w.err = w.file.WriteAt(frame, w.size)
		w.size += int64(len(frame))
	}
}

func (w *frameWriter) sync() error {
	if w.open() {
		w.err = w.file.Sync()
	}
	return failed(w.err)
}

func (w *frameWriter) close() {
	if w.file != nil {
		_ = w.file.Close() // all that matters of it has been synced
		w.file = nil
	}
}
