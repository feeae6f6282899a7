package accesslog

import "strings"

// shortcut is a way to measure and check a field's usual values in one pass. It gives up on any other value.
type shortcut uint8

const (
	noShortcut shortcut = iota
	plainNumber
	plainWord
	plainQuoted
	wholeLocalTime
)

func (f *field) chooseShortcut() shortcut {
	switch spaced := strings.HasPrefix(f.until, " "); {
	case f.adjoining > 0:
	case f.quoted && f.shape == anyText:
		return plainQuoted
	case f.quoted:
	case f.shape == number && spaced:
		return plainNumber
	case (f.shape == oneWord || f.shape == address || f.shape == userName) && spaced:
		return plainWord
	case f.shape == localTime && f.until != "":
		return wholeLocalTime
	}
	return noShortcut
}

// matchUsual matches the fields from an index on for as long as their shortcuts do. It returns the next index, and the rest of s.
func (t *template) matchUsual(i int, s string, values []string) (int, string) {
	p := 0
	for ; i < len(t.fields); i++ {
		f := &t.fields[i]
		if !hasPrefix(s[p:], f.before) {
			break
		}
		start := p + len(f.before)
		end := start
		switch f.shortcut {
		case plainNumber:
			for end < len(s) && (s[end]-'0' <= 9 || s[end] == '.' || s[end] == '-') {
				end++
			}
		case plainWord:
			for end < len(s) && s[end] != ' ' && s[end] != ',' {
				end++
			}
		case wholeLocalTime:
			if end += len("17/May/2015:10:05:03 +0000"); end > len(s) || s[start+2] != '/' || s[end-len(" +0000")] != ' ' {
				return i, s[p:]
			}
		case plainQuoted:
			end += strings.IndexByte(s[start:], '"')
			if end < start || end > start && s[end-1] == '\\' || end+1 < len(s) && s[end+1] != f.until[0] {
				return i, s[p:]
			}
			values[i], p = s[start:end], end+1
			continue
		default:
			return i, s[p:]
		}
		if end < len(s) && !hasPrefix(s[end:], f.until) || f.list && hasPrefix(s[end:], " :") {
			break
		}
		values[i], p = s[start:end], end
	}
	return i, s[p:]
}
