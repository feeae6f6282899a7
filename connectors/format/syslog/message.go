package syslog

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/text"
)

// message is the line that was read last, in one of these forms. The priority is optional in each.
//
//	<38>Mar  1 08:00:00 host app[pid]: message
//	<38>2026-03-01T08:00:00.000000+01:00 host app[pid]: message
//	<38>1 2026-03-01T08:00:00Z host app pid msgid [structured data] message
//
// A line with a priority is always a message. Whatever does not fit these forms is its body, as in section 4.3.2 of RFC 3164.
type message struct {
	parts               [partCount]string
	priority            int // or -1
	yearless, versioned bool
}

var (
	errNoTime = errors.New("the line does not begin as syslog does, with a time such as Mar  1 08:00:00 or 2026-03-01T08:00:00Z")
	errNoHost = errors.New("the line is not syslog: no host follows its time")
	errHeader = errors.New("the line is not RFC 5424: expected a time, host, app, pid, message id and structured data")
)

func (m *message) read(s string) error {
	*m = message{priority: -1}
	if end := strings.IndexByte(s[:min(len(s), len("<191>"))], '>'); end > 0 && s[0] == '<' {
		n, err := strconv.ParseUint(s[1:end], 10, 8)
		if err != nil || int(n) >= len(facilities)*len(severities) {
			return errNoTime
		}
		m.priority, s = int(n), s[end+1:]
	}
	if m.priority < 0 {
		return m.readHeader(s)
	}
	if m.readHeader(strings.TrimPrefix(s, " ")) != nil || !m.hasValidTime() {
		*m = message{priority: m.priority}
		m.readContent(s)
	}
	return nil
}

// readHeader reads a line from its version or its time on. It is stricter without a priority, since many logs begin with a time.
func (m *message) readHeader(s string) error {
	if s, m.versioned = strings.CutPrefix(s, "1 "); m.versioned {
		return m.readVersioned(s)
	}
	n := yearlessLength(s)
	if m.yearless = n > 0; !m.yearless {
		if n = strings.IndexByte(s, ' '); n < 0 || !isZoned(s[:n]) {
			return errNoTime
		}
	}
	m.parts[ts], s = s[:n], s[n+1:]
	switch first, rest, _ := strings.Cut(s, " "); {
	case m.readTag(first): // a local program leaves the host out
		m.parts[body] = rest
	case isHost(first):
		m.parts[host], m.parts[body] = first, rest
		if tag, rest, _ := strings.Cut(rest, " "); m.readTag(tag) {
			m.parts[body] = rest
		}
	case m.priority >= 0:
		m.parts[body] = s
	default:
		return errNoHost
	}
	return nil
}

// hasValidTime is also true if RFC 5424's time is left out.
func (m *message) hasValidTime() bool {
	layout, s := time.RFC3339, m.parts[ts]
	switch {
	case m.yearless:
		layout = time.Stamp
	case s == "":
		return true
	case isDigits(s[len(s)-len("0100"):]):
		layout = "2006-01-02T15:04:05-0700"
	}
	_, err := time.Parse(layout, s)
	return err == nil
}

// readContent reads a message that has no header. Its first word is a tag only if it could not be a level, or a device's counter.
func (m *message) readContent(s string) {
	tag, rest, _ := strings.Cut(s, " ")
	if strings.HasSuffix(tag, ":") && m.readTag(tag) && isHost(m.parts[app]) && !isDigits(m.parts[app][:1]) && (m.parts[pid] == "" || isDigits(m.parts[pid])) {
		m.parts[body] = rest
	} else {
		m.parts[app], m.parts[pid], m.parts[body] = "", "", s
	}
}

// readTag reads a word if it is app:, app[pid]: or app[pid].
func (m *message) readTag(word string) bool {
	name, colon := strings.CutSuffix(word, ":")
	if open := strings.LastIndexByte(name, '['); open > 0 && name[len(name)-1] == ']' {
		m.parts[app], m.parts[pid] = name[:open], name[open+1:len(name)-1]
		return true
	} else if !colon || name == "" || name[len(name)-1] == ':' { // an IPv6 address may end in two
		return false
	}
	m.parts[app] = name
	return true
}

func (m *message) readVersioned(s string) error {
	for _, part := range [...]int{ts, host, app, pid, msgID} {
		var word string
		if word, s, _ = strings.Cut(s, " "); word == "" {
			return errHeader
		} else if word != "-" {
			m.parts[part] = word
		}
	}
	n := structuredLength(s)
	switch timed := m.parts[ts] != ""; {
	case timed && !isZoned(m.parts[ts]), n == 0 && (!timed || m.priority < 0):
		return errHeader
	case n == 0: // as Heroku sends it
		m.parts[body] = s
		return nil
	case n > 1:
		m.parts[structuredData] = s[:n]
	}
	s = strings.TrimPrefix(s[min(n+1, len(s)):], format.ByteOrderMark)
	m.parts[body] = strings.TrimPrefix(s, " ") // rsyslog keeps the space that followed the tag
	return nil
}

// structuredLength returns the length of the dash or the [elements] that s begins with, or 0 unless a space or the end follows.
func structuredLength(s string) (n int) {
	if strings.HasPrefix(s, "-") {
		n = 1
	}
	for n != 1 && n < len(s) && s[n] == '[' {
		for ; n < len(s) && s[n] != ']'; n++ {
			if s[n] == '"' {
				if n = format.ClosingQuote(s, n+1); n < 0 {
					return 0
				}
			}
		}
		n++
	}
	if n > len(s) || n < len(s) && s[n] != ' ' {
		return 0
	}
	return n
}

// isZoned reports whether a word looks like a date and a time with an offset.
func isZoned(s string) bool {
	const seconds = len("2026-03-01T08:00:00")
	if len(s) <= seconds || !text.IsISO(s) || s[len("2026-03-01")] != 'T' {
		return false
	}
	isSign := func(fromEnd int) bool { return s[len(s)-fromEnd] == '+' || s[len(s)-fromEnd] == '-' }
	return s[len(s)-1] == 'Z' || isSign(len("+01:00")) || isSign(len("+0100"))
}

// isHost refuses the words that other logs have after their time: a level, a stream, or a key and a value.
func isHost(s string) bool {
	for i := range len(s) {
		if c := s[i]; c|0x20-'a' >= 26 && c-'0' > 9 && c != '.' && c != '-' && c != '_' && c != ':' && c != '/' && c != '%' && c != '@' {
			return false
		}
	}
	switch s {
	case "", "-", "stdout", "stderr", "TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL", "PANIC",
		"trace", "debug", "info", "notice", "warn", "warning", "error", "critical", "fatal", "panic", "DBG", "INF", "WRN", "ERR":
		return false
	}
	return true
}

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}
