package accesslog

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// The parts of an entry.
const (
	ip = iota
	ident
	user
	ts
	method
	path
	protocol
	status
	size
	referer
	agent
	rest
	partCount
)

// entry is the line that was read last:
//
//	ip ident user [ts] "method path protocol" status size "referer" "agent" rest
type entry struct {
	parts [partCount]string
	arena *column.Arena
}

func expected(what, found string) error {
	if found == "" {
		return fmt.Errorf("malformed access log entry: expected %s, but the line ends", what)
	}
	return fmt.Errorf("malformed access log entry: expected %s, but found %s", what, text.Quote(found))
}

func (e *entry) read(line string) (err error) {
	p := &e.parts
	var s, request string
	p[ip], s = word(line)
	p[ident], s = word(s)
	open := strings.IndexByte(s, '[')
	end := open + strings.IndexByte(s[max(open, 0):], ']')
	if open < 2 || end < open+len("[17/May/2015") || s[open+3] != '/' || !strings.HasPrefix(s[end:], `] "`) {
		return expected(`ip ident user [time] "request"`, line)
	}
	p[user], p[ts] = s[:open-1], s[open+1:end]
	if request, s, err = quoted(s[end+2:], "the request"); err != nil {
		return err
	}
	e.splitRequest(request)
	p[status], s = word(s)
	p[size], s = word(s)
	if !isCount(p[status]) || !isCount(p[size]) {
		return expected("a status and a size", strings.TrimSpace(p[status]+" "+p[size]))
	}
	p[referer], p[agent] = "", ""
	for part := referer; part <= agent && s != "" && s[0] == '"'; part++ {
		if p[part], s, err = quoted(s, [...]string{referer: "the referer", agent: "the agent"}[part]); err != nil {
			return err
		}
	}
	p[rest] = strings.TrimSpace(s)
	return nil
}

// splitRequest keeps a request that is not HTTP whole, as the path.
func (e *entry) splitRequest(request string) {
	p := &e.parts
	if p[method], p[path] = word(request); p[path] == "" || strings.IndexByte(p[method], '\\') >= 0 {
		p[method], p[path] = "", request
	}
	p[protocol] = ""
	if i := strings.LastIndexByte(p[path], ' '); i >= 0 && p[method] != "" && strings.HasPrefix(p[path][i:], " HTTP/") {
		p[path], p[protocol] = p[path][:i], p[path][i+1:]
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

func isCount(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return s == "-"
		}
	}
	return s != ""
}

// quoted cuts the quoted text that s begins with. Some servers do not escape
// a quote within it, so only one before a space or the end closes it.
func quoted(s, what string) (inside, rest string, _ error) {
	for end := 0; ; {
		switch end = format.ClosingQuote(s, end+1); {
		case end < 0:
			return "", "", expected("a quote to close "+what, "")
		case end+1 == len(s):
			return s[1:end], "", nil
		case s[end+1] == ' ':
			return s[1:end], s[end+2:], nil
		}
	}
}

// text returns a part, which is empty for NULL. Of the escapes, only \" and \\ are undone:
// others stand for bytes that are no text.
func (e *entry) text(part int) string {
	s := e.parts[part]
	if s == "-" {
		return ""
	} else if part != path && part != referer && part != agent || strings.IndexByte(s, '\\') < 0 {
		return s
	}
	built := e.arena.Tail()
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (s[i+1] == '"' || s[i+1] == '\\') {
			i++
		}
		built = append(built, s[i])
	}
	return e.arena.Keep(built)
}
