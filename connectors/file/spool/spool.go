// Package spool keeps what a pipe brings, so that any number of queries can each read it from its start and then follow it.
//
// The first bytes stay in memory, and the rest go to a file that has no name, so that it is gone after any exit. The file is a
// ring: once it is full, new bytes replace its oldest. The first bytes are never replaced, since they may have a header.
package spool

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/disk"
)

const (
	// MemoryBytes is how much of the start is kept in memory.
	MemoryBytes = 8 << 20
	readBytes   = 1 << 20
)

// Spool takes in a pipe as fast as it comes. The pipe waits only while an open reader is a whole ring behind. It is safe for concurrent use.
type Spool struct {
	// ID differs between any two spools.
	ID string

	pipe                   io.Closer
	memoryBytes, diskBytes int64
	filling                sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond // signals any change of what follows
	head    []byte
	ring    *os.File // nil until it is needed
	// The ring has the bytes from oldest up to size. Those up to wholeLines end with a newline.
	oldest, size, wholeLines int64
	// end is io.EOF once the pipe has closed, or else why no more is kept.
	end     error
	readers map[*reader]bool
}

// New starts to read a pipe, whose Close must end a Read that is waiting. The spool must be closed.
func New(pipe io.ReadCloser, memoryBytes, diskBytes int64) *Spool {
	s := &Spool{ID: rand.Text(), pipe: pipe, memoryBytes: memoryBytes, diskBytes: diskBytes, oldest: memoryBytes, readers: map[*reader]bool{}}
	s.changed.L = &s.mu
	s.filling.Go(func() {
		_, err := io.CopyBuffer(writerFunc(s.append), struct{ io.Reader }{pipe}, make([]byte, readBytes))
		s.finish(cmp.Or(err, io.EOF))
		_, _ = io.Copy(io.Discard, pipe) // so that a full disk does not stall the producer
	})
	return s
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// Read fails. It is there so that a spool can stand where standard input does.
func (*Spool) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// Close lets go of the pipe and frees the disk.
func (s *Spool) Close() error {
	s.finish(os.ErrClosed)
	err := s.pipe.Close()
	if s.filling.Wait(); s.ring != nil {
		err = errors.Join(err, s.ring.Close())
	}
	return err
}

func (s *Spool) finish(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = cmp.Or(s.end, why)
	s.changed.Broadcast()
}

func (s *Spool) append(p []byte) (n int, err error) {
	for n < len(p) {
		piece := p[n:][:min(int64(len(p)-n), s.contiguous(s.size))] // only this goroutine changes size
		if s.size >= s.memoryBytes {
			if err := s.writeRing(piece); err != nil {
				return n, fmt.Errorf("cannot keep more of the pipe in %s: %w; give TMPDIR another folder, or a smaller --pipe-limit", disk.TempDir(), connectors.Cause(err))
			}
		}
		s.publish(piece)
		n += len(piece)
	}
	return n, nil
}

// contiguous returns how many bytes from an offset on are stored side by side.
func (s *Spool) contiguous(offset int64) int64 {
	if offset < s.memoryBytes {
		return s.memoryBytes - offset
	}
	return s.diskBytes - s.inRing(offset)
}

func (s *Spool) inRing(offset int64) int64 { return (offset - s.memoryBytes) % s.diskBytes }

func (s *Spool) writeRing(piece []byte) error {
	if err := s.makeRoom(int64(len(piece))); err != nil {
		return err
	}
	_, err := s.ring.WriteAt(piece, s.inRing(s.size))
	return err
}

// makeRoom gives up the oldest bytes, once no reader needs them.
func (s *Spool) makeRoom(n int64) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ring == nil {
		if s.ring, err = disk.CreateNameless(""); err != nil {
			return err
		}
	}
	oldest := max(s.oldest, s.size+n-s.diskBytes)
	for s.end == nil && s.isNeededBefore(oldest) {
		s.changed.Wait()
	}
	s.oldest = oldest
	return s.end
}

func (s *Spool) isNeededBefore(offset int64) bool {
	for r := range s.readers {
		if max(r.offset, r.ringStart) < offset {
			return true
		}
	}
	return false
}

func (s *Spool) publish(piece []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size < s.memoryBytes {
		s.head = append(s.head, piece...)
	}
	if last := bytes.LastIndexByte(piece, '\n'); last >= 0 {
		s.wholeLines = s.size + int64(last) + 1
	}
	s.size += int64(len(piece))
	s.changed.Broadcast()
}

// Overflowed reports whether any bytes have been given up.
func (s *Spool) Overflowed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.oldest > s.memoryBytes
}

// Whole returns all the bytes if the pipe has closed and none was given up, and otherwise nil.
func (s *Spool) Whole() *io.SectionReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(s.end, io.EOF) || s.oldest > s.memoryBytes {
		return nil
	}
	return io.NewSectionReader(stored{s, s.head}, 0, s.size)
}

// stored reads bytes that the caller knows to be kept. It has its own view of the head, and so needs no lock.
type stored struct {
	spool *Spool
	head  []byte
}

func (st stored) ReadAt(p []byte, offset int64) (n int, err error) {
	for s := st.spool; n < len(p) && err == nil; {
		at, read := offset+int64(n), 0
		if piece := p[n:][:min(int64(len(p)-n), s.contiguous(at))]; at < s.memoryBytes {
			read = copy(piece, st.head[at:])
		} else {
			read, err = s.ring.ReadAt(piece, s.inRing(at))
		}
		n += read
	}
	return n, err
}
