package function

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/text"
)

// charset is UTF-8 if it is zero.
type charset struct {
	below              rune // of a set with one byte a character
	wide, little, mark bool // of UTF-16
}

func byCharset(convert func(charset, []byte, string) []byte) rule {
	return byPattern(1, func(name string) (kernel, error) {
		set, ok := map[string]charset{
			"US-ASCII": {below: 128}, "ISO-8859-1": {below: 256}, "UTF-8": {},
			"UTF-16BE": {wide: true}, "UTF-16LE": {wide: true, little: true}, "UTF-16": {wide: true, mark: true},
		}[strings.ToUpper(name)]
		if !ok {
			return nil, fmt.Errorf("there is no charset %s; use US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE or UTF-16",
				text.Quote(name))
		}
		return building1(func(dst []byte, s string) ([]byte, error) { return convert(set, dst, s), nil }), nil
	})
}

func (c charset) encode(dst []byte, s string) []byte {
	if c.mark && s != "" {
		dst = append(dst, 0xFE, 0xFF)
	}
	for _, r := range s {
		switch {
		case c.wide:
			var units [2]uint16
			for _, u := range utf16.AppendRune(units[:0], r) {
				dst = append(dst, byte(u>>(8*bit(!c.little))), byte(u>>(8*bit(c.little))))
			}
		case c.below == 0:
			dst = utf8.AppendRune(dst, r)
		case r < c.below:
			dst = append(dst, byte(r))
		default:
			dst = append(dst, '?')
		}
	}
	return dst
}

func (c charset) decode(dst []byte, s string) []byte {
	switch {
	case c.wide:
		return c.decodeWide(dst, s)
	case c.below == 0:
		return c.encode(dst, s)
	}
	for i := range len(s) {
		r := rune(s[i])
		if r >= c.below {
			r = utf8.RuneError
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func (c charset) decodeWide(dst []byte, s string) []byte {
	if c.mark && (strings.HasPrefix(s, "\xFE\xFF") || strings.HasPrefix(s, "\xFF\xFE")) {
		c.little, s = s[0] == 0xFF, s[2:]
	}
	unit := func(s string) rune { return rune(s[bit(c.little)])<<8 | rune(s[bit(!c.little)]) }
	for ; len(s) >= 2; s = s[2:] {
		r := unit(s)
		if len(s) >= 4 && utf16.DecodeRune(r, unit(s[2:])) != utf8.RuneError {
			r, s = utf16.DecodeRune(r, unit(s[2:])), s[2:]
		}
		dst = utf8.AppendRune(dst, r)
	}
	if s != "" {
		dst = utf8.AppendRune(dst, utf8.RuneError)
	}
	return dst
}
