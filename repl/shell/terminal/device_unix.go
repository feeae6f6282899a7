//go:build unix

package terminal

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/streamsql/streamsql/engine"
)

// Resized is the signal that the terminal has changed its size.
const Resized = syscall.SIGWINCH

const (
	// pollPeriod is how soon a wait for a key notices that it is over.
	pollPeriod = 30 * time.Millisecond
	// escapeWait is how long Esc must stand alone to be a key. A terminal sends the rest of a sequence in the same write.
	escapeWait = 10 * time.Millisecond
	pastesOn   = "\x1b[?2004h"
	pastesOff  = "\x1b[?2004l"
)

// device is what the system knows of the terminal.
type device struct {
	fd        int
	found     unix.Termios
	mode      Mode
	continued chan os.Signal // after Ctrl-Z, which leaves the terminal in another program's mode
	shield    *shield        // nil unless Shield was called
}

// Open returns the terminal in Running mode. It fails if the process has none, or is in the background.
func Open() (*Terminal, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	t := &Terminal{tty: tty, device: device{fd: int(tty.Fd()), continued: make(chan os.Signal, 1)}}
	found, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err == nil && !t.inForeground() {
		err = errors.New("this process is in the background")
	}
	if err == nil {
		t.found = *found
		err = t.SetMode(Running)
	}
	if err != nil {
		return nil, errors.Join(err, tty.Close())
	}
	signal.Notify(t.continued, unix.SIGCONT)
	// While workers and the collector hold all of Go's threads, a key can wait 300 ms for one. The system is quick to wake a spare thread.
	runtime.GOMAXPROCS(engine.Cores + 1)
	return t, nil
}

func (t *Terminal) inForeground() bool {
	group, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // a process can always ask for its own
	return err == nil && group == own
}

// SetMode changes the mode, and keeps what has been typed.
func (t *Terminal) SetMode(mode Mode) error {
	settings := t.found
	settings.Iflag &^= unix.ICRNL | unix.INLCR | unix.IGNCR | unix.IXON
	settings.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.IEXTEN
	settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
	if mode == Editing || t.shield != nil {
		settings.Lflag &^= unix.ISIG
	}
	if t.shield != nil {
		t.shield.running.Store(mode == Running)
	}
	return t.apply(mode, settings)
}

func (t *Terminal) apply(mode Mode, settings unix.Termios) error {
	err := unix.IoctlSetTermios(t.fd, setTermios, &settings)
	switch {
	case err != nil:
	case mode == Editing:
		_, err = t.tty.WriteString(pastesOn)
	case t.mode == Editing:
		_, err = t.tty.WriteString(pastesOff)
	}
	t.mode = mode
	return err
}

// Close leaves the terminal as it was found.
func (t *Terminal) Close() error {
	if signal.Stop(t.continued); t.shield != nil {
		t.shield.stop()
	}
	return errors.Join(t.apply(Running, t.found), t.tty.Close())
}

// fill waits a moment for more to be typed.
func (t *Terminal) fill() (int, error) {
	select {
	case <-t.continued:
		if t.inForeground() {
			return 0, t.SetMode(t.mode)
		}
	default:
	}
	keys := t.tty
	if t.shield != nil {
		keys = t.shield.keys
	}
	wait := pollPeriod
	if len(t.typed) == 1 && t.typed[0] == escape {
		wait = escapeWait
	}
	typed, err := poll(keys, wait)
	t.typed = append(t.typed, typed...)
	return len(typed), err
}

// poll waits some time for keys, and returns any that have come.
func poll(keys *os.File, wait time.Duration) ([]byte, error) {
	var readable unix.FdSet // poll does not work on macOS's /dev/tty
	fd := int(keys.Fd())
	readable.Set(fd)
	switch ready, err := unix.Select(fd+1, &readable, nil, nil, new(unix.NsecToTimeval(wait.Nanoseconds()))); {
	case errors.Is(err, unix.EINTR):
		return poll(keys, wait)
	case err != nil || ready == 0:
		return nil, err
	}
	buffer := make([]byte, 4096)
	n, err := keys.Read(buffer)
	if err != nil {
		return nil, io.EOF // a terminal that has hung up fails in several ways
	}
	return buffer[:n], nil
}
