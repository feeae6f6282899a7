package logfmt

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// line is the pairs of the record that was read last.
type line struct {
	arena *column.Arena
	pairs []pair
	// valued counts the pairs that have an =.
	valued int
	// leadingText is set if a record may begin with any words.
	leadingText bool
}

type pair struct {
	key   string
	value format.Cell
	alone bool
}

var (
	errNoPair = errors.New("the line has no key=value pair")
	errProse  = errors.New("the line begins with other text than key=value pairs; leading_text => true reads its pairs")
)

func (l *line) read(s string) (err error) {
	l.pairs, l.valued = l.pairs[:0], 0
	for p := 0; p < len(s); p++ {
		start := p
		for p < len(s) && s[p] > ' ' && s[p] != '=' && s[p] != '"' {
			p++
		}
		found := pair{key: s[start:p], alone: p == len(s) || s[p] <= ' '}
		switch {
		case found.alone && p == start:
			continue
		case found.alone:
			found.value = format.Cell{Text: "true", Present: true}
		case p == start || s[p] == '"':
			return fmt.Errorf("expected key=value, but found %s", text.Quote(s[start:]))
		default:
			if found.value, p, err = l.value(s, p+1); err != nil {
				return format.InColumn(found.key, err)
			}
			l.valued++
		}
		l.pairs = append(l.pairs, found)
	}
	if l.valued == 0 {
		return errNoPair
	} else if !l.leadingText && l.isProse() {
		return errProse
	}
	return nil
}

// isProse tells a message such as "panic: bad index i=1" from a record that begins with a key alone.
func (l *line) isProse() bool {
	first := l.pairs[0]
	return first.alone && (len(l.pairs) >= 2*l.valued || strings.ContainsAny(first.key, ":/["))
}

var errUnclosed = errors.New(`its quote does not close at the end of the value; inside quotes, write a quote as \"`)

// value returns the value at p, and the offset after it.
func (l *line) value(s string, p int) (format.Cell, int, error) {
	if p == len(s) || s[p] != '"' {
		end := p
		for end < len(s) && s[end] != ' ' && s[end] != '\t' {
			end++
		}
		return format.Cell{Text: s[p:end], Present: end > p}, end, nil
	}
	end := format.ClosingQuote(s, p+1)
	if end < 0 || end+1 < len(s) && s[end+1] > ' ' {
		return format.Cell{}, p, errUnclosed
	}
	return format.Cell{Text: l.unescape(s[p+1 : end]), Present: true}, end + 1, nil
}

// unescape undoes Go's escapes. Any other backslash stands for itself.
func (l *line) unescape(s string) string {
	n := strings.IndexByte(s, '\\')
	if n < 0 {
		return s
	}
	built := l.arena.Tail()
	for ; n >= 0; n = strings.IndexByte(s, '\\') {
		c, _, rest, err := strconv.UnquoteChar(s[n:], '"')
		if err != nil {
			c, rest = '\\', s[n+1:]
		}
		built, s = utf8.AppendRune(append(built, s[:n]...), c), rest
	}
	return l.arena.Keep(append(built, s...))
}
