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

// framePeriod is the least time between two redraws, so that a fast stream cannot flood a terminal.
const framePeriod = 50 * time.Millisecond

// ErrClosed says that nobody reads the results any more, as when they are piped to head.
var ErrClosed = errors.New("standard output is closed")

// drawing returns the lines of a view for a screen of some size.
type drawing func(columns, lines int) ([]byte, error)

// Console is standard output and standard error. Each write appears whole, and above the live
// view if there is one. It is safe for concurrent use.
type Console struct {
	out, messages io.Writer
	// measure returns the size of the terminal, and is nil if out is none.
	measure func() (columns, lines int)
	// barRoom returns the width of the terminal that messages go to, and is nil if they go to none.
	barRoom  func() (columns int)
	barShown atomic.Bool

	mu      sync.Mutex
	view    drawing
	drawn   int // lines of the view that are on the screen
	drawnAt time.Time
	overdue *time.Timer // draws a view that came too soon after the last
}

// NewConsole returns a console that prints results to out and all else to messages,
// which is either the same writer or one that is safe for concurrent use.
func NewConsole(out, messages io.Writer) *Console {
	c := &Console{out: out, messages: messages}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		c.measure = func() (int, int) {
			columns, lines, _ := term.GetSize(int(f.Fd())) // zero on failure, as on a new terminal
			return columns, lines
		}
	}
	if f, ok := messages.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		c.barRoom = func() int {
			columns, _, _ := term.GetSize(int(f.Fd()))
			return cmp.Or(columns, 80)
		}
	}
	return c
}

// IsTerminal reports whether results go to a terminal.
func (c *Console) IsTerminal() bool { return c.measure != nil }

func (c *Console) size() (columns, lines int) {
	if columns, lines = c.measure(); columns == 0 || lines == 0 {
		return 80, 24
	}
	return columns, lines
}

// Write prints part of a result.
func (c *Console) Write(text []byte) (int, error) {
	n, err := c.writeAbove(c.out, text)
	if errors.Is(err, syscall.EPIPE) {
		err = ErrClosed
	}
	return n, err
}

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
	if text := escapedLines(fmt.Sprintf(format, args...)); c.IsTerminal() || c.messages == c.out {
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
	if err := c.replaceView(nil); err != nil {
		return 0, err
	}
	n, err := w.Write(text)
	if err == nil && c.view != nil {
		err = c.redrawSoon()
	}
	return n, err
}

// show makes a drawing the live view or, given nil, removes the view.
func (c *Console) show(view drawing) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view = view; view == nil {
		return c.replaceView(nil)
	}
	return c.redrawSoon()
}

func (c *Console) redrawSoon() error {
	wait := framePeriod - time.Since(c.drawnAt)
	if wait <= 0 {
		return c.redraw()
	}
	if c.overdue == nil {
		c.overdue = time.AfterFunc(wait, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.overdue = nil; c.view != nil {
				_ = c.redraw() // the next write meets the same error
			}
		})
	}
	return nil
}

func (c *Console) redraw() error {
	c.drawnAt = time.Now()
	text, err := c.view(c.size())
	if err != nil {
		return err
	}
	return c.replaceView(text)
}

// replaceView writes lines over those of the view, in one write so that nothing flickers.
// Wrapping is off meanwhile: a wrapped line would spoil the count of lines to go up by.
func (c *Console) replaceView(text []byte) error {
	c.EndProgress()
	if c.drawn == 0 && len(text) == 0 {
		return nil
	}
	const wrapOff, wrapOn, eraseLine, eraseBelow = "\x1b[?7l", "\x1b[?7h", "\x1b[2K", "\x1b[J"
	update := []byte("\r" + wrapOff)
	if c.drawn > 0 {
		update = fmt.Appendf(update, "\x1b[%dA", c.drawn)
	}
	c.drawn = 0
	for line := range bytes.Lines(text) {
		update = append(append(update, eraseLine...), line...)
		c.drawn++
	}
	_, err := c.out.Write(append(update, eraseBelow+wrapOn...))
	return err
}
