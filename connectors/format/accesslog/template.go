package accesslog

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/text"
)

// template is a compiled line format: variables with literal text between them. A line is matched
// from left to right, without backtracking. Every value is checked against its variable's shape,
// whether or not the query reads it, so that a line of another format is refused rather than shifted.
type template struct {
	fields []field
	// after is the literal text that follows the last field. A space and anything else may follow that.
	after string
	// required counts the fields that every line has. A line may end before any later one.
	required int
	escapes  escapes
}

// field is a variable in its place in a template.
type field struct {
	variable
	before string
	// quoted is set if a double quote ends the value. until is the text that follows it, or follows that quote.
	quoted bool
	until  string
	// adjoining counts the fields that follow it with nothing between.
	adjoining int
	shortcut  shortcut
}

// add appends a variable, and the literal text before it.
func (t *template) add(before string, v variable) {
	if n := len(t.fields); n > 0 && before == "" && v.lead == "" {
		t.fields[n-1].variable = joined(t.fields[n-1].variable, v)
		return
	}
	t.fields = append(t.fields, field{variable: v, before: before})
}

// finish takes the text after the last variable, and works out what ends each value.
func (t *template) finish(after string) *template {
	t.after, t.required = after, len(t.fields)
	for i := range t.fields {
		f, next := &t.fields[i], &t.after
		if i+1 < len(t.fields) {
			next = &t.fields[i+1].before
		}
		*next, f.quoted = strings.CutPrefix(*next, `"`)
		if f.until = *next; f.until == "" && (f.quoted || f.shape != anyText) {
			f.until = " "
		}
	}
	for i := len(t.fields) - 1; i >= 0; i-- {
		f := &t.fields[i]
		if !f.quoted && i+1 < len(t.fields) && t.fields[i+1].before == "" {
			f.adjoining = 1 + t.fields[i+1].adjoining
		}
		f.shortcut = f.chooseShortcut()
	}
	return t
}

// optionalFrom lets a line end before the named variable, or before any later one.
func (t *template) optionalFrom(name string) *template {
	t.required = t.index(name)
	for i := t.required - 1; i < len(t.fields); i++ {
		t.fields[i].until = " "
	}
	return t
}

// index returns the place of a variable that the template has.
func (t *template) index(name string) (i int) {
	for t.fields[i].name != name {
		i++
	}
	return i
}

// match sets a value for each field, as it is written, and returns what follows the last.
func (t *template) match(s string, values []string) (rest string, _ error) {
	for i := 0; ; i++ {
		if i, s = t.matchUsual(i, s, values); i == len(t.fields) {
			break
		}
		f := &t.fields[i]
		if !hasPrefix(s, f.before) {
			if i < t.required {
				return "", mismatch{f.before, f.name, s}
			}
			clear(values[i:])
			break
		}
		s = s[len(f.before):]
		last := i + f.adjoining
		n, end := t.fields[last].measure(s, t.escapes)
		if n < 0 {
			return "", mismatch{name: "a quote to close " + t.fields[last].name}
		}
		value := s[:n]
		for ; i < last; i++ {
			values[i], value = cutBefore(value, t.fields[i+1].lead, t.fields[i].lead)
		}
		if f = &t.fields[i]; !f.fits(value) {
			return "", mismatch{"", f.name, s}
		}
		values[i], s = value, s[end:]
	}
	if !hasPrefix(s, t.after) {
		return "", mismatch{t.after, "", s}
	} else if rest = s[len(t.after):]; rest != "" && rest[0] != ' ' {
		return "", mismatch{"", "the end of the line", rest}
	}
	return rest, nil
}

// hasPrefix is quicker than strings.HasPrefix for the byte or two that most literals have.
func hasPrefix(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if s[i] != prefix[i] {
			return false
		}
	}
	return true
}

// cutBefore cuts s where next is first found, other than in the prefix own.
func cutBefore(s, next, own string) (before, rest string) {
	if i := strings.Index(strings.TrimPrefix(s, own), next); i >= 0 {
		i += len(s) - len(strings.TrimPrefix(s, own))
		return s[:i], s[i:]
	}
	return s, ""
}

// measure returns the length of the value that s begins with, without and with its closing quote. It is -1 if that is missing.
func (f *field) measure(s string, e escapes) (n, end int) {
	switch {
	case f.quoted:
		n = closingQuote(s, f.until[0], e)
		return n, n + 1
	case f.until == "":
		return len(s), len(s)
	case f.shape == address && f.until[0] == ':': // an IPv6 address has colons of its own
		first, _ := word(s)
		n = max(strings.LastIndex(first, f.until[:1]), 0)
		return n, n
	}
	for range f.spaces {
		n += strings.IndexByte(s[n:], ' ') + 1
	}
	for {
		i := strings.Index(s[n:], f.until)
		if i < 0 {
			return len(s), len(s)
		}
		n += i
		skip := 0
		if f.list {
			skip = f.separatorAt(s, n)
		}
		if skip == 0 {
			return n, n
		}
		n += skip
	}
}

// separatorAt returns how many bytes from n on separate two items of a list, if they are not what ends the value.
func (f *field) separatorAt(s string, n int) int {
	switch {
	case s[n] == ' ' && n > 0 && s[n-1] == ',', f.until == "," && hasPrefix(s[n:], ", "):
		return 1
	case f.until == " " && hasPrefix(s[n:], " : "):
		return len(" : ")
	}
	return 0
}

// closingQuote returns the offset of the quote that ends a value, or -1. Some servers do
// not escape a quote within a value, so only one before next or the end of the line counts.
func closingQuote(s string, next byte, e escapes) int {
	for n := 0; ; n++ {
		if e != noEscapes {
			n = format.ClosingQuote(s, n)
		} else if i := strings.IndexByte(s[n:], '"'); i >= 0 {
			n += i
		} else {
			return -1
		}
		if n < 0 || n+1 == len(s) || s[n+1] == next {
			return n
		}
	}
}

func word(s string) (first, rest string) {
	for i := range len(s) {
		if s[i] == ' ' {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

// mismatch says where a line departs from its template. It is worded only if someone reads it.
type mismatch struct{ literal, name, found string }

func (m mismatch) Error() string {
	expected, found := m.name, "the line ends"
	if m.literal != "" {
		expected = strings.TrimSuffix(text.Quote(m.literal)+" and "+m.name, " and ")
	}
	if m.found != "" {
		found = "found " + text.Quote(m.found)
	}
	return fmt.Sprintf("malformed access log entry: expected %s, but %s", expected, found)
}
