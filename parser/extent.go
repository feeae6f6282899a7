package parser

import "iter"

// extent is where one statement or dot command lies in a script, without its semicolon.
type extent struct {
	start, end int
	command    bool
	closed     bool // whether more text could not be part of it
}

// extents splits a script. Empty statements are left out.
func extents(text string) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		s := scanner{text: text}
		for first := s.next(); first.kind != endToken; first = s.next() {
			if !s.is(first, ";") && !yield(s.extent(first)) {
				return
			}
		}
	}
}

// extent scans the rest of the statement or command that begins with first.
func (s *scanner) extent(first lexeme) extent {
	if s.is(first, ".") {
		s.pos += lineLength(s.text[s.pos:])
		return extent{start: first.start, end: s.pos, command: true, closed: true}
	}
	var second, last lexeme // the two before the current one
	inSet := false
	for current := first; ; second, last, current = last, current, s.next() {
		switch {
		case current.kind == endToken, s.is(current, ";") && !inSet:
			return extent{start: first.start, end: last.end, closed: current.kind != endToken}
		case s.is(second, "statement") && s.is(last, "set") && s.is(current, "begin"),
			s.is(second, "begin") && s.is(last, "statement") && s.is(current, "set"):
			inSet = true
		case s.is(current, "end") && (s.is(last, ";") || (s.is(last, "begin") && s.is(second, "set"))):
			inSet = false
		}
	}
}
