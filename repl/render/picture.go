package render

import (
	"fmt"
	"slices"
	"time"
)

// framePeriod is the least time between two redraws, so that a fast stream cannot flood a terminal.
const framePeriod = 50 * time.Millisecond

// Picture is what stands at the bottom of a terminal, below all that has been printed: a live
// view or a prompt. Its lines fit the screen, and hold no control characters but a Palette's.
type Picture struct {
	Lines       []string
	Row, Column int // of the cursor
}

// Drawing returns the picture for a screen of some size. It may be called from any
// goroutine, but by one at a time, and must not call the console.
type Drawing func(columns, lines int) (Picture, error)

// Show draws a picture and keeps it up to date or, given nil, removes it.
func (c *Console) Show(drawing Drawing) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view = drawing
	if c.showing.Store(drawing != nil); drawing == nil {
		return c.replace(Picture{})
	}
	return c.redraw()
}

// Resized fits the picture to the terminal again.
func (c *Console) Resized() { _ = c.refresh() } // the next write meets the same error

func (c *Console) refresh() error {
	if !c.showing.Load() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.redrawSoon()
}

// redrawNow is for the answer to a key. A person types too slowly to flood a terminal.
func (c *Console) redrawNow() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil {
		return nil
	}
	return c.redraw()
}

func (c *Console) redrawSoon() error {
	wait := framePeriod - time.Since(c.drawnAt)
	switch {
	case c.view == nil:
	case wait <= 0:
		return c.redraw()
	case c.overdue == nil:
		c.overdue = time.AfterFunc(wait, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.overdue = nil
			_ = c.redrawSoon() // the next write meets the same error
		})
	}
	return nil
}

func (c *Console) redraw() error {
	picture, err := c.view(c.measure())
	if err == nil {
		err = c.replace(picture)
	}
	c.drawnAt = time.Now() // after the write, so that a slow terminal gets a rest too
	return err
}

// replace writes a picture over the last, in one write so that nothing flickers.
// Wrapping is off meanwhile: a wrapped line would spoil the count of lines to go up by.
func (c *Console) replace(p Picture) error {
	c.EndProgress()
	old := c.drawn
	if slices.Equal(p.Lines, old.Lines) && p.Row == old.Row && p.Column == old.Column {
		return nil
	}
	const wrapOff, wrapOn, eraseLine, eraseBelow = "\x1b[?7l", "\x1b[?7h", "\x1b[2K", "\x1b[J"
	columns, _ := c.measure()
	update := appendMove([]byte("\r"+wrapOff), old.rowAt(columns, c.drawnWidth), 'A')
	last := max(len(p.Lines)-1, 0)
	for _, line := range p.Lines[:last] {
		update = append(update, eraseLine+line+"\r\n"...)
	}
	if update = append(update, eraseBelow...); p.Lines != nil {
		update = append(update, p.Lines[last]+"\r"...)
	}
	update = appendMove(appendMove(update, last-p.Row, 'A'), p.Column, 'C')
	c.drawn, c.drawnWidth = p, columns
	_, err := c.terminal.Write(append(update, wrapOn...))
	return err
}

func appendMove(dst []byte, by int, direction byte) []byte {
	if by == 0 {
		return dst
	}
	return fmt.Appendf(dst, "\x1b[%d%c", by, direction)
}

// rowAt returns the cursor's row, now that a terminal which has narrowed has wrapped the lines above it.
func (p Picture) rowAt(columns, drawnWidth int) int {
	if columns >= drawnWidth {
		return p.Row
	}
	row := p.Column / columns
	for _, line := range p.Lines[:p.Row] {
		row += 1 + (width(unstyled(line))-1)/columns
	}
	return row
}

// Clear empties the terminal, but for the picture.
func (c *Console) Clear() error {
	_, err := c.writeAbove(c.terminal, []byte("\x1b[H\x1b[2J"))
	return err
}

// Settle replaces the picture with text that stays, such as a statement that was entered.
func (c *Console) Settle(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view = nil
	c.showing.Store(false)
	if err := c.replace(Picture{}); err != nil {
		return err
	}
	_, err := c.terminal.Write(escapedLines(text))
	return err
}
