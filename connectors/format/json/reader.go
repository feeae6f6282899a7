package json

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
)

// maxDepth bounds how far values may nest.
const maxDepth = 1000

// reader knows JSON's grammar. It never passes a line break, so that one bad line cannot spoil the next.
type reader struct {
	scan.Segment
	stops scan.Stops
	arena *column.Arena
}

// syntaxError says what was expected at an offset of the segment.
type syntaxError struct {
	expected string
	at       int
}

func expected(what string, at int) error { return &syntaxError{what, at} }

func (e *syntaxError) Error() string { return "malformed JSON: expected " + e.expected }

// space skips any white space.
func (r *reader) space(p int) int {
	for c := r.At(p); c <= ' ' && (c == ' ' || c == '\t' || c == '\r'); c = r.At(p) {
		p++
	}
	return p
}

// skip validates the value at p, whose nesting depth is given, and returns the offset after it.
func (r *reader) skip(p, depth int) (int, error) {
	switch r.At(p) {
	case '"':
		return r.skipString(p)
	case '{':
		return r.skipNested(p, depth, '}')
	case '[':
		return r.skipNested(p, depth, ']')
	case 't':
		return r.skipWord(p, "true")
	case 'f':
		return r.skipWord(p, "false")
	case 'n':
		return r.skipWord(p, "null")
	case 'N': // Python writes the numbers that JSON lacks so
		return r.skipWord(p, "NaN")
	case 'I':
		return r.skipWord(p, "Infinity")
	}
	return r.skipNumber(p)
}

func (r *reader) skipWord(p int, word string) (int, error) {
	if r.Text(p, p+len(word)) != word {
		return p, expected("a value", p)
	}
	return p + len(word), nil
}

func (r *reader) skipNested(p, depth int, closer byte) (_ int, err error) {
	if depth >= maxDepth {
		return p, expected(fmt.Sprintf("at most %d levels of nesting", maxDepth), p)
	}
	p, more := r.open(p, closer)
	for more {
		if closer == '}' {
			if stop := r.stops.Next(p + 1); r.At(p) == '"' && uint16(r.Word(stop)) == '"'|':'<<8 { // a plain key
				p = r.space(stop + 2)
			} else if _, p, err = r.key(p); err != nil {
				return p, err
			}
		}
		if r.At(p) == '"' {
			p, err = r.skipString(p)
		} else {
			p, err = r.skip(p, depth+1)
		}
		if err != nil {
			return p, err
		}
		if r.At(p) == ',' {
			p = r.space(p + 1)
		} else if p, more, err = r.separator(p, closer); err != nil {
			return p, err
		}
	}
	return p, nil
}

// eachMember passes an array or object. It calls read at each element or key, to get the offset after the value.
func (r *reader) eachMember(p int, closer byte, read func(p int) (int, error)) (_ int, err error) {
	p, more := r.open(p, closer)
	for more && err == nil {
		if p, err = read(p); err == nil {
			p, more, err = r.separator(p, closer)
		}
	}
	return p, err
}

// open passes an opening bracket and reports whether anything is inside. If not, it passes the closing one too.
func (r *reader) open(p int, closer byte) (_ int, more bool) {
	if p = r.space(p + 1); r.At(p) == closer {
		return p + 1, false
	}
	return p, true
}

// separator passes the comma or closing bracket after a value, and reports whether it was a comma.
func (r *reader) separator(p int, closer byte) (_ int, more bool, _ error) {
	switch p = r.space(p); r.At(p) {
	case ',':
		return r.space(p + 1), true, nil
	case closer:
		return p + 1, false, nil
	}
	return p, false, expected(fmt.Sprintf("a comma or %c", closer), p)
}

// key reads a key and its colon.
func (r *reader) key(p int) (name string, _ int, err error) {
	if r.At(p) != '"' {
		return "", p, expected("a key in double quotes", p)
	}
	if name, p, err = r.readString(p); err != nil {
		return "", p, err
	}
	if p = r.space(p); r.At(p) != ':' {
		return "", p, expected("a colon", p)
	}
	return name, r.space(p + 1), nil
}

func (r *reader) skipNumber(p int) (int, error) {
	start := p
	if r.At(p) == '-' {
		if p++; r.At(p) == 'I' {
			return r.skipWord(p, "Infinity")
		}
	}
	end := r.digits(p)
	if end == p || r.At(p) == '0' && end > p+1 {
		return p, expected("a value", start)
	}
	if r.At(end) == '.' {
		if p, end = end+1, r.digits(end+1); end == p {
			return p, expected("a digit", p)
		}
	}
	if r.At(end)|0x20 == 'e' {
		if p = end + 1; r.At(p) == '+' || r.At(p) == '-' {
			p++
		}
		if end = r.digits(p); end == p {
			return p, expected("a digit", p)
		}
	}
	return end, nil
}

func (r *reader) digits(p int) int {
	for {
		p += scan.CountDigits(r.Word(p))
		if r.At(p)-'0' > 9 {
			return p
		}
	}
}

func (r *reader) skipString(p int) (_ int, err error) {
	for p = r.stops.Next(p + 1); r.At(p) != '"'; {
		if p = r.SkipEscaped(r.stops, p); r.At(p) == '"' {
			break
		} else if _, ok := r.codeUnit(p); !ok { // surrogates need no pairing to be skipped
			_, _, err = r.escape(p)
			return p, err
		}
		p = r.stops.Next(p + unitSize)
	}
	return p + 1, nil
}

// readString returns a string's text, which is in the arena if it had escapes.
func (r *reader) readString(p int) (_ string, _ int, err error) {
	p++
	if stop := r.stops.Next(p); r.At(stop) == '"' {
		return r.Text(p, stop), stop + 1, nil
	}
	for built := r.arena.Tail(); ; {
		if built, p = r.AppendEscaped(built, r.stops, p); r.At(p) == '"' {
			return r.arena.Keep(built), p + 1, nil
		}
		var c rune
		if c, p, err = r.escape(p); err != nil {
			return "", p, err
		}
		built = utf8.AppendRune(built, c)
	}
}

// escape reads a \u escape or a surrogate pair of them, and reports any other stop as an error. A lone surrogate is an invalid rune.
func (r *reader) escape(p int) (rune, int, error) {
	if r.At(p) != '\\' {
		return 0, p, expected("a closing quote", p)
	}
	first, ok := r.codeUnit(p)
	if !ok {
		return 0, p, expected(`an escape such as \n or \u00e9`, p)
	}
	if utf16.IsSurrogate(first) {
		second, ok := r.codeUnit(p + unitSize)
		if both := utf16.DecodeRune(first, second); ok && both != utf8.RuneError {
			return both, p + 2*unitSize, nil
		}
	}
	return first, p + unitSize, nil
}

const unitSize = len(`\u0000`)

// codeUnit reads \u and four hexadecimal digits.
func (r *reader) codeUnit(p int) (rune, bool) {
	word := r.Word(p)
	digits := word >> 16
	unit := hexDigits[byte(digits)]<<12 | hexDigits[byte(digits>>8)]<<8 | hexDigits[byte(digits>>16)]<<4 | hexDigits[byte(digits>>24)]
	return unit, unit >= 0 && uint16(word) == '\\'|'u'<<8
}

// hexDigits has each digit's value, and -1 for any other byte.
var hexDigits = func() (values [256]rune) {
	for c := range values {
		values[c] = max(rune(strings.IndexByte("0123456789abcdef", byte(c))), rune(strings.IndexByte("0123456789ABCDEF", byte(c))))
	}
	return values
}()
