package repl

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/c-bata/go-prompt"
)

// go-prompt edits one line, so line breaks and tabs within it are shown by these signs.
const newlineSign, tabSign = "↵", "⇥"

// fold puts text on one line, without the control characters that a terminal would act on.
func fold(text string) string {
	text = strings.NewReplacer("\r\n", newlineSign, "\r", newlineSign, "\n", newlineSign, "\t", tabSign).Replace(text)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}

func unfold(line string) string {
	return strings.NewReplacer(newlineSign, "\n", tabSign, "\t").Replace(line)
}

const (
	escape     = 0x1b
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// nextKey cuts from typed bytes what go-prompt takes as one key: a control character, an escape
// sequence, a run of text or a whole paste. It uses no bytes if more must come first, and returns
// no key for bytes that mean nothing. quiet says that none have come for a while.
func nextKey(typed []byte, quiet bool) (key []byte, used int) {
	switch {
	case len(typed) == 0:
		return nil, 0
	case bytes.HasPrefix(typed, []byte(pasteStart)):
		text, _, whole := bytes.Cut(typed[len(pasteStart):], []byte(pasteEnd))
		if !whole {
			return nil, 0
		}
		return []byte(fold(string(text))), len(pasteStart) + len(text) + len(pasteEnd)
	case typed[0] == escape:
		if used = escapeLength(typed); used == 0 && quiet {
			used = len(typed)
		}
	case isControl(typed[0]):
		used = 1
	default:
		for used < len(typed) && !isControl(typed[used]) && (quiet || utf8.FullRune(typed[used:])) {
			_, size := utf8.DecodeRune(typed[used:])
			used += size
		}
		return []byte(fold(string(typed[:used]))), used
	}
	if prompt.GetKey(typed[:used]) == prompt.NotDefined {
		return nil, used
	}
	return bytes.Clone(typed[:used]), used
}

func isControl(b byte) bool { return b < ' ' || b == 0x7f }

// escapeLength measures a leading escape sequence, or returns 0 if it is not yet whole.
func escapeLength(typed []byte) int {
	switch {
	case len(typed) < 2:
		return 0
	case isControl(typed[1]):
		return 1
	case typed[1] != '[' && typed[1] != 'O': // Alt and a character
		_, size := utf8.DecodeRune(typed[1:])
		return 1 + size
	}
	if final := bytes.IndexFunc(typed[2:], func(r rune) bool { return r < ' ' || r >= '@' }); final >= 0 {
		return 2 + final + 1
	}
	return 0
}
