package file

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// pipeBytes is the most that Linux grants without privilege. With the usual 64 KiB,
	// a fast writer and its reader spend their time waking each other.
	pipeBytes = 1 << 20
	// pollMillis is the longest that a waiting Read takes to notice Close.
	pollMillis = 50
)

// borrow returns a reader of r whose Close ends a waiting Read, and leaves r open.
func borrow(r io.Reader) io.ReadCloser {
	f, ok := r.(*os.File)
	if !ok {
		return relay(r)
	}
	p := &polled{file: f}
	_ = p.control(func(fd uintptr) error { // only a pipe can be enlarged, and any size works
		_, err := unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes)
		return err
	})
	return p
}

// polled reads only when there is input, so that once closed it takes none from the next reader.
type polled struct {
	file   *os.File
	closed atomic.Bool
}

func (p *polled) Read(buf []byte) (int, error) {
	for !p.closed.Load() {
		var ready int
		err := p.control(func(fd uintptr) (err error) {
			ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, pollMillis)
			return err
		})
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
		if ready > 0 && !p.closed.Load() {
			return p.file.Read(buf)
		}
	}
	return 0, os.ErrClosed
}

func (p *polled) Close() error {
	p.closed.Store(true)
	return nil
}

func (p *polled) control(do func(fd uintptr) error) (failure error) {
	conn, err := p.file.SyscallConn()
	if err == nil {
		err = conn.Control(func(fd uintptr) { failure = do(fd) })
	}
	return cmp.Or(err, failure)
}

// openPipe does not wait for a writer, which could not be stopped: polling does that.
func openPipe(path string) (io.ReadCloser, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	r := borrow(f)
	return closing{r, func() error { return errors.Join(r.Close(), f.Close()) }}, nil
}
