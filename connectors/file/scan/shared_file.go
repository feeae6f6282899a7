package scan

import (
	"sync"

	"github.com/streamsql/streamsql/connectors/store"
)

// sharedFile is open from the first to the last of some consecutive parts of a range.
// To open a file for each morsel would add a tenth to the time of decoding it.
type sharedFile struct {
	in *store.Input

	mu               sync.Mutex
	reader           store.Reader
	waiting, reading int // parts
}

// share returns the file for one more part of the range.
func (s *Scan) share(in *store.Input) *sharedFile {
	if n := len(s.shared); n == 0 || s.shared[n-1].in != in {
		s.shared = append(s.shared, &sharedFile{in: in})
	}
	f := s.shared[len(s.shared)-1]
	f.waiting++
	return f
}

// lend has a buffer read from the file, until takeBack. If it cannot be opened, the buffer will try for itself and report why.
func (f *sharedFile) lend(w *readBuffer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting, f.reading = f.waiting-1, f.reading+1
	if f.reader.SectionReader == nil {
		f.reader, _ = f.in.Open()
	}
	if f.reader.SectionReader != nil {
		w.in, w.file = f.in, store.Reader{SectionReader: f.reader.SectionReader}
	}
}

func (f *sharedFile) takeBack(w *readBuffer) {
	w.release()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reading--; f.reading == 0 && f.waiting <= 0 {
		f.close()
	}
}

func (f *sharedFile) close() {
	f.reader.Close()
	f.reader = store.Reader{}
}
