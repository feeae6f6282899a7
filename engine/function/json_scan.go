package function

import (
	"math/bits"
	"strings"

	"github.com/tidwall/gjson"
)

// rawJSON is the text of one valid JSON value, with no space around it. It is empty for a value that is missing.
type rawJSON string

func (v rawJSON) isNull() bool   { return v == "" || v[0] == 'n' }
func (v rawJSON) isString() bool { return v != "" && v[0] == '"' }
func (v rawJSON) isArray() bool  { return v != "" && v[0] == '[' }
func (v rawJSON) isNested() bool { return v != "" && (v[0] == '[' || v[0] == '{') }

// text returns a string without its quotes and escapes, and any other value as it is written.
func (v rawJSON) text() string {
	if !v.isString() {
		return string(v)
	} else if strings.IndexByte(string(v), '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	return gjson.Parse(string(v)).Str
}

// followSteps reports whether a document is JSON, and returns the value that some steps lead to, in one pass.
// Of two members with the same name, the first counts.
func followSteps(document string, steps []jsonStep) (_ rawJSON, valid bool) {
	s := jsonScanner{text: document, steps: steps}
	if end := s.value(s.space(0), 0, true); end == malformed || s.space(end) < len(document) {
		return "", false
	}
	return s.found, true
}

func isValidJSON(s string) bool {
	_, valid := followSteps(s, nil)
	return valid
}

// jsonScanner's methods take the offset at which something starts, and return the offset after it, or malformed.
type jsonScanner struct {
	text  string
	steps []jsonStep
	found rawJSON
}

const (
	malformed = -1
	// maxJSONDepth protects the stack, and is the limit of encoding/json too.
	maxJSONDepth = 10_000
)

// at returns zero past the end.
func (s *jsonScanner) at(p int) byte {
	if uint(p) < uint(len(s.text)) {
		return s.text[p]
	}
	return 0
}

func (s *jsonScanner) space(p int) int {
	for c := s.at(p); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.at(p) {
		p++
	}
	return p
}

// value passes a value inside depth others. onPath is set if the first depth steps lead to it.
func (s *jsonScanner) value(p, depth int, onPath bool) (end int) {
	switch s.at(p) {
	case '"':
		end, _ = s.quoted(p)
	case '{':
		end = s.object(p, depth, onPath && depth < len(s.steps) && s.steps[depth].opener != '[')
	case '[':
		end = s.array(p, depth, onPath && depth < len(s.steps) && s.steps[depth].opener != '{')
	case 't':
		end = s.word(p, "true")
	case 'f':
		end = s.word(p, "false")
	case 'n':
		end = s.word(p, "null")
	default:
		end = s.number(p)
	}
	if onPath && depth == len(s.steps) && end != malformed {
		s.found = rawJSON(s.text[p:end])
	}
	return end
}

// object takes the step for its depth if searching is set.
func (s *jsonScanner) object(p, depth int, searching bool) int {
	if depth == maxJSONDepth {
		return malformed
	} else if p = s.space(p + 1); s.at(p) == '}' {
		return p + 1
	}
	for s.at(p) == '"' {
		end, escaped := s.quoted(p)
		if end == malformed {
			break
		}
		name := s.text[p+1 : end-1]
		if searching && escaped {
			name = rawJSON(s.text[p:end]).text()
		}
		if p = s.space(end); s.at(p) != ':' {
			break
		}
		chosen := searching && name == s.steps[depth].name
		if p = s.space(s.value(s.space(p+1), depth+1, chosen)); s.at(p) == '}' {
			return p + 1
		} else if s.at(p) != ',' {
			break
		}
		p, searching = s.space(p+1), searching && !chosen
	}
	return malformed
}

// array is like object.
func (s *jsonScanner) array(p, depth int, searching bool) int {
	if !searching {
		end, _ := s.elements(p, depth, -1)
		return end
	}
	index := s.steps[depth].index
	if index < 0 {
		_, count := s.elements(p, depth, -1)
		index += count
	}
	end, _ := s.elements(p, depth, index)
	return end
}

// elements passes an array, of which the element at an index is on the path.
func (s *jsonScanner) elements(p, depth, index int) (end, count int) {
	if depth == maxJSONDepth {
		return malformed, 0
	} else if p = s.space(p + 1); s.at(p) == ']' {
		return p + 1, 0
	}
	for ; ; count++ {
		if p = s.space(s.value(p, depth+1, count == index)); s.at(p) == ']' {
			return p + 1, count + 1
		} else if s.at(p) != ',' {
			return malformed, 0
		}
		p = s.space(p + 1)
	}
}

func (s *jsonScanner) quoted(p int) (end int, escaped bool) {
	for p++; ; {
		if p+8 <= len(s.text) { // which passes the bytes before a quote, a backslash or a control character
			w := wordAt(s.text, p)
			stops := ((w ^ 2*lowBits - '!'*lowBits) | (w ^ '\\'*lowBits - lowBits)) &^ w & highBits
			if p += bits.TrailingZeros64(stops) / 8; stops == 0 {
				continue
			}
		}
		switch c := s.at(p); {
		case c == '"':
			return p + 1, escaped
		case c == '\\':
			p, escaped = s.escape(p), true
			if p == malformed {
				return malformed, false
			}
		case c < ' ':
			return malformed, false
		default:
			p++
		}
	}
}

func (s *jsonScanner) escape(p int) int {
	switch s.at(p + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return p + 2
	case 'u':
		if end := p + len(`\u0000`); end <= len(s.text) && strings.Trim(s.text[p+2:end], "0123456789abcdefABCDEF") == "" {
			return end
		}
	}
	return malformed
}

func (s *jsonScanner) word(p int, word string) int {
	if strings.HasPrefix(s.text[p:], word) {
		return p + len(word)
	}
	return malformed
}

func (s *jsonScanner) number(p int) int {
	if p += bit(s.at(p) == '-'); s.at(p) == '0' {
		p++
	} else {
		p = s.digits(p)
	}
	if s.at(p) == '.' {
		p = s.digits(p + 1)
	}
	if s.at(p)|0x20 == 'e' {
		p = s.digits(p + 1 + bit(s.at(p+1) == '+' || s.at(p+1) == '-'))
	}
	return p
}

// digits passes one or more.
func (s *jsonScanner) digits(p int) int {
	if s.at(p)-'0' > 9 {
		return malformed
	}
	for p++; s.at(p)-'0' <= 9; {
		p++
	}
	return p
}
