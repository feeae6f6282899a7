package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// batchLog appends entries to one file after another. Entries wait in memory until someone
// needs them durable, and then make one frame, so that a crash can tear only a file's last.
// An idle query therefore writes nothing here.
type batchLog struct {
	// mu lets a batch's operators add and flush while its own entry is being flushed.
	mu sync.Mutex
	frameWriter
	// frame is room for a header, and the entries that wait.
	frame []byte
}

// maxFrameBytes is beyond the length that a header can give.
const maxFrameBytes = 4 << 30

// largestIdleFrame bounds the memory that is kept for the next frame.
const largestIdleFrame = 64 << 20

func newBatchLog(d disk.FS, path string) *batchLog {
	return &batchLog{frameWriter: frameWriter{disk: d, path: path, flag: os.O_EXCL}, frame: make([]byte, headerBytes)}
}

func (l *batchLog) add(e engine.Entry) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.frame, err = appendEntry(l.frame, e); int64(l.waiting()) >= maxFrameBytes {
		return errors.New("one batch has 4 GiB of input that cannot be read twice, which is more than a checkpoint can log; read fewer columns")
	}
	return err
}

// flush makes all entries durable. After an error it always fails.
func (l *batchLog) flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting() == 0 {
		return failed(l.err)
	}
	l.put(l.frame, 0)
	if err := l.sync(); err != nil {
		return err
	}
	if l.frame = l.frame[:headerBytes]; cap(l.frame) > largestIdleFrame {
		l.frame = make([]byte, headerBytes)
	}
	// An empty frame, until the next overwrites it, shows that this one was written whole: damage to it is then not a torn write.
	seal := newHeader(l.size, 0, nil)
	_, l.err = l.file.WriteAt(seal[:], l.size)
	return failed(l.err)
}

// moveTo sends the entries that wait, and all later ones, to a new file.
func (l *batchLog) moveTo(path string) {
	l.close()
	l.path, l.size = path, 0
}

// drop forgets the entries that wait, which a durable checkpoint covers.
func (l *batchLog) drop(bytes int) {
	l.frame = append(l.frame[:headerBytes], l.frame[headerBytes+bytes:]...)
}

func (l *batchLog) waiting() int { return len(l.frame) - headerBytes }

// readLog returns the entries of each whole frame in a file. Only the last may have been torn by a crash.
func readLog(path string) (frames [][]engine.Entry, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, failed(err)
	}
	offset, err := scanFrames(bytes.NewReader(data), 0, int64(len(data)), func(_ int, payload []byte) error {
		entries, err := readEntries(payload)
		if len(entries) > 0 {
			frames = append(frames, entries)
		}
		return err
	})
	if torn := errors.Is(err, errBadFrame) && !hasFrameAfter(bytes.NewReader(data), offset); err != nil && !torn {
		return nil, damaged(path, "at byte %d, %v", offset, err)
	}
	return frames, nil
}

func hasFrameAfter(file io.ReaderAt, offset int64) bool {
	r := bufio.NewReader(io.NewSectionReader(file, offset+1, math.MaxInt64))
	for at := offset + 1; ; at++ {
		next, err := r.Peek(headerBytes)
		if err != nil {
			return !errors.Is(err, io.EOF) // what cannot be read may have one
		} else if h := (*header)(next); h.tag() == 0 && h.validAt(at) {
			return true
		}
		_, _ = r.Discard(1) // it is in the buffer
	}
}

// appendEntry appends an entry as JSON, and then the Detail of each of its marks, which may be megabytes of input.
func appendEntry(dst []byte, e engine.Entry) ([]byte, error) {
	var details [][]byte
	e.Cuts = slices.Clone(e.Cuts)
	for i := range e.Cuts {
		ends := slices.Clone(e.Cuts[i].Ends)
		for j := range ends {
			details, ends[j].Detail = append(details, ends[j].Detail), nil
		}
		e.Cuts[i].Ends = ends
	}
	text, err := json.Marshal(e)
	for _, field := range slices.Insert(details, 0, text) {
		dst = append(binary.AppendUvarint(dst, uint64(len(field))), field...)
	}
	return dst, err
}

// readEntries decodes a run of entries, whose details point into data.
func readEntries(data []byte) (entries []engine.Entry, err error) {
	field := func() (taken []byte) {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)-n) {
			err = errors.New("an entry is cut short")
			return nil
		}
		end := n + int(length)
		taken, data = data[n:end:end], data[end:]
		return taken
	}
	for len(data) > 0 && err == nil {
		var e engine.Entry
		if err := json.Unmarshal(field(), &e); err != nil {
			return nil, err
		}
		for _, cut := range e.Cuts {
			for i := range cut.Ends {
				cut.Ends[i].Detail = field()
			}
		}
		entries = append(entries, e)
	}
	return entries, err
}
