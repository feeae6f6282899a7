package repl

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/c-bata/go-prompt"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	pollMillis        = 30 // go-prompt cannot run a line until Read has returned
	pastesOn          = "\x1b[?2004h"
	pastesOff         = "\x1b[?2004l"
	endOfTransmission = 0x04
)

var errNoKey = errors.New("no key is ready")

// terminal is a prompt.ConsoleParser. go-prompt's own leaves the terminal raw, so that Ctrl-C
// cannot stop a query, and takes whatever one read returns for one key.
type terminal struct {
	tty   *os.File
	fd    int
	found unix.Termios // its mode before the shell
	typed []byte
	// entered holds back what follows Enter, until the line has run.
	entered atomic.Bool
}

func newTerminal() (*terminal, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0) // without which go-prompt panics
	if err != nil {
		return nil, fmt.Errorf("the shell needs a controlling terminal: %w; give statements with -e or -f", err)
	}
	fd := int(tty.Fd())
	found, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil, errors.Join(err, tty.Close())
	}
	return &terminal{tty: tty, fd: fd, found: *found}, nil
}

func (t *terminal) Setup() error {
	t.entered.Store(false)
	if _, err := term.MakeRaw(t.fd); err != nil {
		return err
	}
	raw, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err != nil {
		return err
	}
	raw.Oflag |= unix.OPOST // jobs in the background may print, and their lines must begin at the left
	return t.setMode(*raw, pastesOn)
}

// TearDown is called before a line runs, and when the prompt ends. If a signal ends it, go-prompt
// would go on to os.Exit with jobs still running, so its goroutine is ended here instead.
func (t *terminal) TearDown() error {
	silent := t.found
	silent.Lflag &^= unix.ECHO // a key that moved the cursor would spoil a live view
	err := t.setMode(silent, pastesOff)
	if !t.entered.Load() {
		runtime.Goexit()
	}
	return err
}

func (t *terminal) setMode(mode unix.Termios, pastes string) error {
	err := unix.IoctlSetTermios(t.fd, setTermios, &mode)
	if err == nil {
		_, err = t.tty.WriteString(pastes)
	}
	return err
}

// close leaves the terminal as it was found.
func (t *terminal) close() error { return errors.Join(t.setMode(t.found, pastesOff), t.tty.Close()) }

// GetWinSize claims a tall window, since go-prompt refuses to draw in a short one.
func (t *terminal) GetWinSize() *prompt.WinSize {
	columns, _, err := term.GetSize(t.fd)
	if err != nil || columns == 0 {
		columns = 80
	}
	return &prompt.WinSize{Row: math.MaxUint16, Col: uint16(columns)}
}

// Read returns one key, or errNoKey after a short wait.
func (t *terminal) Read() ([]byte, error) {
	if t.entered.Load() {
		return nil, errNoKey
	}
	key, used := nextKey(t.typed, false)
	for quiet := false; used == 0 && !quiet; {
		n, open := t.fill()
		if !open {
			return []byte{endOfTransmission}, nil
		}
		quiet = n == 0
		key, used = nextKey(t.typed, quiet)
	}
	if t.typed = t.typed[used:]; len(key) == 0 {
		return nil, errNoKey
	}
	t.entered.Store(key[0] == '\r' || key[0] == '\n')
	return key, nil
}

// fill waits a moment for more to be typed, and reports whether the terminal is still there.
func (t *terminal) fill() (n int, open bool) {
	var readable unix.FdSet // poll does not work on macOS's /dev/tty
	readable.Set(t.fd)
	ready, err := unix.Select(t.fd+1, &readable, nil, nil, new(unix.NsecToTimeval(pollMillis*1e6)))
	if err != nil || ready == 0 {
		return 0, err == nil || errors.Is(err, unix.EINTR)
	}
	var buffer [4096]byte
	n, err = t.tty.Read(buffer[:])
	t.typed = append(t.typed, buffer[:n]...)
	return n, err == nil
}

// dropTypedAhead forgets the keys that were waiting, as Ctrl-C does in other shells.
func (t *terminal) dropTypedAhead() { t.typed = nil }
