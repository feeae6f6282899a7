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
	saved *term.State // nil unless the terminal is raw
	typed []byte
	// entered holds back what follows Enter, until the line has run.
	entered atomic.Bool
}

func newTerminal() (*terminal, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0) // without which go-prompt panics
	if err != nil {
		return nil, fmt.Errorf("the shell needs a controlling terminal: %w; give statements with -e or -f", err)
	}
	return &terminal{tty: tty, fd: int(tty.Fd())}, nil
}

func (t *terminal) Setup() (err error) {
	t.entered.Store(false)
	if t.saved, err = term.MakeRaw(t.fd); err != nil {
		return err
	}
	// Jobs in the background may print, and their lines must still begin at the left.
	mode, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err != nil {
		return err
	}
	mode.Oflag |= unix.OPOST
	_, err = t.tty.WriteString(pastesOn)
	return errors.Join(err, unix.IoctlSetTermios(t.fd, setTermios, mode))
}

// TearDown is called before a line runs, and when the prompt ends. If a signal ends it, go-prompt
// would go on to os.Exit with jobs still running, so its goroutine is ended here instead.
func (t *terminal) TearDown() error {
	err := t.restore()
	if !t.entered.Load() {
		runtime.Goexit()
	}
	return err
}

func (t *terminal) restore() error {
	saved := t.saved
	if t.saved = nil; saved == nil {
		return nil
	}
	_, err := t.tty.WriteString(pastesOff)
	return errors.Join(err, term.Restore(t.fd, saved))
}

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
		n, err := t.fill()
		if err != nil { // the terminal is gone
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

// fill waits a moment for more to be typed.
func (t *terminal) fill() (int, error) {
	var readable unix.FdSet // poll does not work on macOS's /dev/tty
	readable.Set(t.fd)
	ready, err := unix.Select(t.fd+1, &readable, nil, nil, new(unix.NsecToTimeval(pollMillis*1e6)))
	if errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	if err != nil || ready == 0 {
		return 0, err
	}
	var buffer [4096]byte
	n, err := t.tty.Read(buffer[:])
	t.typed = append(t.typed, buffer[:n]...)
	return n, err
}

// dropTypedAhead forgets the keys that were waiting, as Ctrl-C does in other shells.
func (t *terminal) dropTypedAhead() { t.typed = nil }
