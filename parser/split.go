package parser

import "iter"

// statementRange is where one statement or dot command lies in a script, without its semicolon.
type statementRange struct {
	start, end int
	command    bool
	closed     bool // whether it is terminated, so that further text could not belong to it
}

// splitStatements splits a script. Empty statements are left out.
func splitStatements(text string) iter.Seq[statementRange] {
	return func(yield func(statementRange) bool) {
		s := scanner{text: text}
		for first := s.next(); first.kind != endToken; first = s.next() {
			if !s.is(first, ";") && !yield(s.statementRange(first)) {
				return
			}
		}
	}
}

// statementRange scans the rest of the statement or command that begins with first.
func (s *scanner) statementRange(first lexeme) statementRange {
	if s.is(first, ".") || s.is(first, `\`) {
		s.pos += lineLength(s.text[s.pos:])
		return statementRange{start: first.start, end: s.pos, command: true, closed: true}
	}
	var second, last lexeme // the two before the current one
	inSet := false
	for current := first; ; second, last, current = last, current, s.next() {
		switch {
		case current.kind == endToken, s.is(current, ";") && !inSet:
			return statementRange{start: first.start, end: last.end, closed: current.kind != endToken}
		case s.is(second, "statement") && s.is(last, "set") && s.is(current, "begin"),
			s.is(second, "begin") && s.is(last, "statement") && s.is(current, "set"):
			inSet = true
		case s.is(current, "end") && (s.is(last, ";") || (s.is(last, "begin") && s.is(second, "set"))):
			inSet = false
		}
	}
}
