package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// actsOnTerminal reports whether a character moves the cursor, starts a command or reorders a line.
func actsOnTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// appendCell appends text as one line, with all that a terminal would act on escaped.
func appendCell(dst, text []byte) []byte {
	return appendEscaped(dst, text, "", `\x%02x`)
}

// Escape returns text as one line, with all that a terminal would act on escaped.
func Escape(text string) string { return string(appendCell(nil, []byte(text))) }

// appendLines is appendCell for text whose newlines and tabs are its own. JSON stays valid.
func appendLines(dst, text []byte, json bool) []byte {
	if json {
		return appendEscaped(dst, text, "\n", `\u%04x`)
	}
	return appendEscaped(dst, text, "\n\t", `\x%02x`)
}

func appendEscaped(dst, text []byte, keep, byteFormat string) []byte {
	for len(text) > 0 {
		plain := 0
		for plain < len(text) && text[plain]-' ' < 0x7f-' ' {
			plain++
		}
		if dst, text = append(dst, text[:plain]...), text[plain:]; len(text) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text)
		switch short := strings.IndexRune("\n\r\t", r); {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(dst, byteFormat, text[0])
		case !actsOnTerminal(r) || strings.ContainsRune(keep, r):
			dst = append(dst, text[:size]...)
		case short >= 0:
			dst = append(dst, '\\', "nrt"[short])
		case r < utf8.RuneSelf:
			dst = fmt.Appendf(dst, byteFormat, r)
		default:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		}
		text = text[size:]
	}
	return dst
}

// appendMarkdown appends an escaped cell so that Markdown reads it as text. An underscore
// between letters or digits marks nothing up, and is left as it is.
func appendMarkdown(dst, cell []byte) []byte {
	inWord := func(i int) bool {
		return 0 <= i && i < len(cell) && (cell[i]|0x20-'a' < 26 || cell[i]-'0' < 10)
	}
	for i, c := range cell {
		if strings.IndexByte("\\|`*[]<>&~", c) >= 0 || c == '_' && (!inWord(i-1) || !inWord(i+1)) {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}
