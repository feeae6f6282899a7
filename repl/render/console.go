package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

// ErrClosed says that nobody reads the results any more, as when they are piped to head.
var ErrClosed = errors.New("standard output is closed")

// Console is standard output and standard error. Each write appears whole, and above the
// Picture if there is one. It is safe for concurrent use.
type Console struct {
	// Keyboard, if it is set before a query starts, steers that query's live view.
	Keyboard Keyboard

	out, messages io.Writer
	// terminal is the first of those that is one, or nil. measure returns its size.
	terminal io.Writer
	measure  func() (columns, lines int)
	palette  Palette
	// barRoom returns the width of the terminal that messages go to, and is nil if they go to none.
	barRoom  func() (columns int)
	barShown atomic.Bool
	writes   atomic.Int64
	live     atomic.Pointer[liveView]
	showing  atomic.Bool // view is set

	mu         sync.Mutex
	view       Drawing
	drawn      Picture
	drawnWidth int
	drawnAt    time.Time
	overdue    *time.Timer // draws a view that came too soon after the last
}

// NewConsole returns a console that prints results to out and all else to messages,
// which is either the same writer or one that is safe for concurrent use.
func NewConsole(out, messages io.Writer) *Console {
	c := &Console{out: out, messages: messages}
	if measure := measurer(messages); measure != nil {
		c.terminal, c.measure = messages, measure
		c.barRoom = func() int {
			columns, _ := measure()
			return columns
		}
	}
	if measure := measurer(out); measure != nil {
		c.terminal, c.measure = out, measure
	}
	if c.terminal != nil {
		if c.palette = Colour; os.Getenv("NO_COLOR") != "" {
			c.palette = Monochrome
		}
	}
	return c
}

// The size of a screen that has none: a file, or a new terminal.
const usualColumns, usualLines = 80, 24

// measurer returns nil for a writer that is no terminal.
func measurer(w io.Writer) func() (columns, lines int) {
	if remote, ok := w.(Screen); ok {
		return remote.Size
	}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return func() (int, int) {
		columns, lines, _ := term.GetSize(int(f.Fd())) // zero on failure
		return cmp.Or(columns, usualColumns), cmp.Or(lines, usualLines)
	}
}

// IsTerminal reports whether results go to a terminal.
func (c *Console) IsTerminal() bool { return c.terminal == c.out }

// CanShow reports whether there is a terminal for a Picture.
func (c *Console) CanShow() bool { return c.terminal != nil }

// Palette returns the styles that a Picture may use.
func (c *Console) Palette() Palette { return c.palette }

// Size returns the size of the screen that results are drawn for.
func (c *Console) Size() (columns, lines int) {
	if !c.IsTerminal() {
		return usualColumns, usualLines
	}
	return c.measure()
}

// Write prints part of a result.
func (c *Console) Write(text []byte) (int, error) {
	c.writes.Add(1)
	n, err := c.writeAbove(c.out, text)
	if errors.Is(err, syscall.EPIPE) {
		err = ErrClosed
	}
	return n, err
}

// Writes counts the calls of Write so far.
func (c *Console) Writes() int64 { return c.writes.Load() }

// Lines returns a writer of whole lines of a result, which escapes what a terminal would act on.
func (c *Console) Lines() io.Writer { return lineWriter{c, false} }

type lineWriter struct {
	console *Console
	json    bool
}

func (w lineWriter) Write(lines []byte) (int, error) {
	if !w.console.IsTerminal() {
		return w.console.Write(lines)
	}
	_, err := w.console.Write(appendLines(nil, lines, w.json))
	return len(lines), err
}

// Text prints lines of text as a result, with their control characters escaped.
func (c *Console) Text(text string) error {
	_, err := c.Write(escapedLines(text))
	return err
}

// Notef prints a message, with its control characters escaped.
func (c *Console) Notef(format string, args ...any) {
	// A failure has nowhere left to be reported.
	if text := escapedLines(fmt.Sprintf(format, args...)); c.IsTerminal() || c.showing.Load() || c.messages == c.out {
		_, _ = c.writeAbove(c.messages, text)
	} else { // without the lock, which a result may hold for as long as its pipe is full
		c.EndProgress()
		_, _ = c.messages.Write(text)
	}
}

func escapedLines(text string) []byte {
	return append(appendLines(nil, bytes.TrimSuffix([]byte(text), []byte("\n")), false), '\n')
}

func (c *Console) writeAbove(w io.Writer, text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.replace(Picture{}); err != nil {
		return 0, err
	}
	n, err := w.Write(text)
	if err == nil {
		err = c.redrawSoon()
	}
	return n, err
}
