package spool

import (
	"bytes"
	"io"
	"math"
	"os"
)

// reader reads a spool from its start. Its offset changes only under the spool's lock.
type reader struct {
	spool *Spool
	// It reads from offset to limit, less the gap between headEnd and ringStart, if the spool had given that up.
	offset, limit      int64
	headEnd, ringStart int64
	// midLine is set from the gap until the end of the line that the gap has cut.
	midLine bool
	skips   func(bytes int64)
	// caughtUp, if set, is called by the first Read past backlogEnd, which is where the spool ended when it was opened.
	caughtUp   func()
	backlogEnd int64
}

// Open returns a reader of all that is kept, whose Close ends a Read that is waiting. It then follows the pipe, or else ends
// at the last whole line that has come so far. If bytes were given up, it calls skips when it gets there, and leaves out whole lines.
func (s *Spool) Open(follow bool, skips func(bytes int64)) io.ReadCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &reader{spool: s, limit: math.MaxInt64, headEnd: s.memoryBytes, ringStart: s.oldest, skips: skips, backlogEnd: s.size}
	if s.oldest > s.memoryBytes {
		r.headEnd = int64(bytes.LastIndexByte(s.head, '\n')) + 1
	}
	if !follow && s.end == nil {
		r.limit = s.wholeLines
	}
	s.readers[r] = true
	return r
}

// OnCaughtUp implements stream.Backlog.
func (r *reader) OnCaughtUp(f func()) { r.caughtUp = f }

func (r *reader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if r.offset == r.headEnd && r.headEnd < r.ringStart {
			r.skips(r.ringStart - r.headEnd)
			r.advance(r.ringStart - r.headEnd)
			r.midLine = true
		}
		if r.caughtUp != nil && r.offset >= r.backlogEnd {
			r.caughtUp()
			r.caughtUp = nil
		}
		if n, err = r.read(p); r.midLine {
			_, rest, found := bytes.Cut(p[:n], []byte{'\n'})
			n, r.midLine = copy(p, rest), !found
		}
	}
	return n, err
}

func (r *reader) read(p []byte) (int, error) {
	from, available, err := r.await()
	if err != nil {
		return 0, err
	}
	n, err := from.ReadAt(p[:min(int64(len(p)), available)], r.offset)
	r.advance(int64(n))
	return n, err
}

// await waits until some bytes can be read.
func (r *reader) await() (_ stored, available int64, _ error) {
	s := r.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.changed.Wait() {
		end := min(s.size, r.limit)
		if r.offset < r.headEnd {
			end = min(end, r.headEnd)
		}
		switch {
		case !s.readers[r]:
			return stored{}, 0, os.ErrClosed
		case r.offset < end:
			return stored{s, s.head}, end - r.offset, nil
		case r.offset >= r.limit:
			return stored{}, 0, io.EOF
		case s.end != nil:
			return stored{}, 0, s.end
		}
	}
}

func (r *reader) advance(n int64) {
	r.spool.mu.Lock()
	defer r.spool.mu.Unlock()
	r.offset += n
	r.spool.changed.Broadcast()
}

func (r *reader) Close() error {
	r.spool.mu.Lock()
	defer r.spool.mu.Unlock()
	delete(r.spool.readers, r)
	r.spool.changed.Broadcast()
	return nil
}
