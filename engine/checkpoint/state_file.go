package checkpoint

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/memlimit"
)

// An operator's state is one file of frames, each tagged with the part whose records it holds. A
// checkpoint appends what has changed. Once most of the file is outdated, the state is
// saved whole to a new one, which costs no more than the appends that called for it.
const (
	mostOutdated = 2 // a file may be so many times what the whole state would take
	slackBytes   = 64 << 10
)

// keptState is an operator and where its state is saved.
type keptState struct {
	State
	operator engine.Durable
	parts    int
}

// readState passes on each frame of a saved state.
func (j *Job) readState(s State, each func(part int, records []byte) error) error {
	if s.File == 0 {
		return nil
	}
	return readFrames(j.path(statePrefix, s.File), s.Length, each)
}

// load gives an operator its saved state. Each part stays with one worker, which keeps its frames in order.
func (j *Job) load(ctx context.Context, s *keptState, workers int) error {
	type frame struct {
		part    int
		records []byte
	}
	group, ctx := errgroup.WithContext(ctx)
	queues := make([]chan frame, min(workers, s.parts))
	unfit := func(err error) error { return damaged(j.path(statePrefix, s.File), "%v", err) }
	for i := range queues {
		queues[i] = make(chan frame, 8) // of about a megabyte each
		group.Go(func() error {
			for f := range queues[i] {
				switch err := engine.Guard(func() error { return s.operator.Load(f.part, f.records) }); {
				case errors.Is(err, memlimit.ErrFull):
					return err
				case err != nil:
					return unfit(err)
				}
			}
			return nil
		})
	}
	err := j.readState(s.State, func(part int, records []byte) error {
		if part >= s.parts {
			return unfit(fmt.Errorf("it has a part %d of %d", part, s.parts))
		}
		select {
		case queues[part%len(queues)] <- frame{part, records}:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	for _, queue := range queues {
		close(queue)
	}
	return cmp.Or(group.Wait(), err)
}

// save writes an operator's changes, or all its state. It returns the file, if it wrote any, for the caller to sync and close.
func (j *Job) save(s *keptState, workers int) (f disk.File, written int64, err error) {
	size := s.operator.StateSize()
	s.Rows, s.Memory, s.Disk = size.Rows, size.Bytes, size.Disk
	whole := s.File == 0 || float64(s.Length) > mostOutdated*s.Density*float64(s.Memory)+slackBytes
	if whole {
		s.File, s.Length = j.newFileNumber(), 0
	}
	w := &stateWriter{disk: j.disk, path: j.path(statePrefix, s.File), offset: s.Length}
	err = engine.RunTasks(workers, s.parts, func(t engine.Task) error {
		return s.operator.Save(t.Part, whole, func(records []byte) error { return w.write(t.Part, records) })
	})
	if err == nil && w.file != nil {
		err = failed(w.buffer.Flush())
	}
	written, s.Length = w.offset-s.Length, w.offset
	if whole {
		s.Density = float64(s.Length) / float64(max(s.Memory, 1))
	}
	if s.Length == 0 {
		s.File = 0
	}
	return w.file, written, err
}

// stateWriter appends frames from several workers, and opens its file for the first.
type stateWriter struct {
	disk disk.FS
	path string

	mu     sync.Mutex
	file   disk.File
	buffer *bufio.Writer
	offset int64
}

func (w *stateWriter) write(part int, records []byte) (err error) {
	if len(records) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		if w.file, err = w.disk.OpenFile(w.path, os.O_WRONLY|os.O_CREATE, fileMode); err != nil {
			return failed(err)
		}
		w.buffer = bufio.NewWriterSize(io.NewOffsetWriter(w.file, w.offset), 64<<10)
	}
	h := newHeader(w.offset, part, records)
	w.offset += headerBytes + h.length()
	_, _ = w.buffer.Write(h[:]) // a buffer keeps its first error
	_, err = w.buffer.Write(records)
	return failed(err)
}
