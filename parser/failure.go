package parser

import (
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

// fail ends parsing with an error at a node. The exported functions recover it.
func fail(at ast.Node, format string, args ...any) { panic(at.Pos().Errorf(format, args...)) }

// describe names the text at a place for a message. It never shows a variable's value, nor a string,
// which may be a password.
func describe(at ast.Node) string {
	const longest = 40
	text := at.Pos().Text()
	switch kind, length := classify(text); {
	case kind == endToken:
		return "the end of the statement"
	case kind == stringToken, kind == escapedLexeme, kind == dollarLexeme:
		return "a string"
	case kind == nameToken && length <= longest:
		return text[:length]
	default:
		return strconv.Quote(strings.ToValidUTF8(text[:min(length, longest)], "\uFFFD"))
	}
}

func (p *parser) failExpecting(what string) {
	fail(p.here(), "expected %s, found %s", what, describe(p.here()))
}

// failExpectingName fails where a name was possible. If a reserved word is there, it advises quoting it.
func (p *parser) failExpectingName(what string) {
	t := p.peek(0)
	switch {
	case t.kind != wordToken:
		p.failExpecting(what)
	case t.is("select"):
		fail(t, "expected %s, found %s; a subquery goes in parentheses of its own", what, describe(t))
	case p.peek(-1).is(","):
		fail(t, "expected %s, found %s; remove the comma before it or, if it is a name, put it in double quotes", what, describe(t))
	}
	fail(t, "expected %s, found %s; if it is a name, put it in double quotes", what, describe(t))
}

// failUnexpected fails at a token that was left over. A misspelled keyword may have passed for an
// alias, so the word before is suspect too.
func (p *parser) failUnexpected() {
	t := p.peek(0)
	for _, suspect := range []token{t, p.peek(-1)} {
		if p.mayStartStatement(suspect) {
			fail(suspect, "unexpected %s; if a new statement starts here, end the last one with a semicolon", describe(suspect))
		}
	}
	if t.isAny(foreignWords...) {
		fail(t, "%s is not supported; if it is an alias, put AS before it", strings.ToUpper(t.value))
	}
	for _, suspect := range []token{t, p.peek(-1)} {
		if suspect.kind != wordToken || suspect.isAny(reservedWords...) || suspect.isAny(clauseWords...) || len(suspect.value) < 4 {
			continue
		}
		likely := []string{"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "JOIN", "UNION", "QUALIFY"}
		if word, ok := suggest.Closest(suspect.value, likely); ok {
			fail(suspect, "unexpected %s; did you mean %s?", describe(suspect), word)
		}
	}
	fail(t, "unexpected %s; look for a missing comma, operator or keyword before it", strings.TrimPrefix(describe(t), "a "))
}
