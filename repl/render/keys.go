package render

import "math"

// Key is a character that was typed, or the name of another key.
type Key string

// The keys that are no character.
const (
	Up        Key = "Up"
	Down      Key = "Down"
	Left      Key = "Left"
	Right     Key = "Right"
	PageUp    Key = "Page Up"
	PageDown  Key = "Page Down"
	Home      Key = "Home"
	End       Key = "End"
	Enter     Key = "Enter"
	Esc       Key = "Esc"
	Tab       Key = "Tab"
	BackTab   Key = "Shift-Tab"
	Backspace Key = "Backspace"
)

// viKeys are the letters that stand for other keys, outside a search.
var viKeys = map[Key]Key{"k": Up, "j": Down, "h": Left, "l": Right, "g": Home, "G": End}

// distance returns how many rows or lines a key moves down by.
func (k Key) distance(page int64) int64 {
	const far = math.MaxInt32 << 16
	return map[Key]int64{Up: -1, Down: 1, PageUp: -page, PageDown: page, Home: -far, End: far}[k]
}

// KeyHandler is a live view, as the keyboard sees it. Only one goroutine may call it.
type KeyHandler interface {
	// Press reports whether the key asks to stop the query.
	Press(Key) (stop bool)
	// Paste reports whether the view had a use for the text.
	Paste(text string) (taken bool)
}

// Keyboard passes keys to a live view until it is released. It returns nil if it cannot.
type Keyboard func(KeyHandler) (release func())
