package text

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
)

// Error reports text that is not a value of the type asked for.
type Error struct {
	Value string // as Quote shows it
	Type  string
	// OutOfRange is set if the text is well formed, and a wider type might hold it.
	OutOfRange bool
}

func (e *Error) Error() string {
	if e.OutOfRange {
		return fmt.Sprintf("%s is out of range for %s", e.Value, e.Type)
	}
	return fmt.Sprintf("%s is not a valid %s", e.Value, e.Type)
}

func invalid(s string, k column.Kind) error { return &Error{Value: Quote(s), Type: k.String()} }

func outOfRange(s string, t column.Type) error {
	return &Error{Value: Quote(s), Type: t.String(), OutOfRange: true}
}

// Quote shows a user's text in a message: in quotes, cut short, with control characters escaped.
func Quote(s string) string {
	const longest = 60
	if len(s) <= longest {
		return strconv.Quote(s)
	}
	end := longest
	for end > longest-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return strconv.Quote(s[:end]) + "..."
}
