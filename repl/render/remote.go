package render

import "io"

// A session in a server draws on a console whose writers lead to the console of its client.

// Screen is a writer to a terminal that is not this process's.
type Screen interface {
	io.Writer
	Size() (columns, lines int)
}

// SetPalette sets the styles of a new console.
func (c *Console) SetPalette(p Palette) { c.palette = p }

// MessagesIsTerminal reports whether messages go to a terminal.
func (c *Console) MessagesIsTerminal() bool { return c.barRoom != nil }

// TerminalSize is Size for whichever of its streams is a terminal.
func (c *Console) TerminalSize() (columns, lines int) {
	if !c.CanShow() {
		return usualColumns, usualLines
	}
	return c.measure()
}

// WriteMessage prints what another console has written as messages.
func (c *Console) WriteMessage(text []byte) error {
	_, err := c.writeAbove(c.messages, text)
	return err
}
