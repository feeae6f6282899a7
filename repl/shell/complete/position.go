package complete

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser"
)

// position is where a cursor stands in a statement.
type position struct {
	typed string // of the word or string that it is in
	// earlier holds the statement's lexemes before that, in lower case. A command's are its words.
	earlier []string
	// call is the word before the innermost open bracket.
	call                           string
	isCommand, inString, inComment bool
}

func (p position) createsAlert() bool {
	at := slices.Index(p.earlier, "alert")
	return at > 0 && (p.earlier[at-1] == "create" || p.earlier[at-1] == "replace")
}

// last returns the nth lexeme back from the typed one, or nothing.
func (p position) last(n int) string {
	if n >= len(p.earlier) {
		return ""
	}
	return p.earlier[len(p.earlier)-1-n]
}

func locate(before string) (p position) {
	if line := strings.TrimLeft(before, " \t"); strings.IndexAny(line, `.\`) == 0 && !strings.Contains(line, "\n") {
		start := strings.LastIndexAny(line, " \t'") + 1
		return position{typed: line[start:], earlier: strings.Fields(strings.ToLower(line[:start])), isCommand: true}
	}
	var calls []string
	end := 0
	for start, lexeme := range parser.Lexemes(before) {
		end = start + len(lexeme)
		switch atCursor := end == len(before); {
		case atCursor && lexeme[0] == '\'' && strings.Count(lexeme, "'")%2 == 1:
			p.typed, p.inString = lexeme[1:], true
			continue
		case atCursor && !strings.ContainsAny(lexeme, Separators):
			p.typed = lexeme
			continue
		case lexeme == ";":
			p.earlier, calls = nil, nil
			continue
		case lexeme == "(":
			calls = append(calls, p.last(0))
		case lexeme == ")":
			calls = calls[:max(len(calls)-1, 0)]
		}
		p.earlier = append(p.earlier, strings.ToLower(lexeme))
	}
	if len(calls) > 0 {
		p.call = calls[len(calls)-1]
	}
	p.inComment = strings.TrimSpace(before[end:]) != "" && !strings.HasSuffix(before, "\n")
	return p
}
