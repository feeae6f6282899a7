package parser

import (
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/parser/ast"
)

// variableLength measures a leading ${name} or ${env:NAME}. A regular expression's ${1} is neither.
func variableLength(text string) int {
	rest, ok := strings.CutPrefix(text, "${")
	if !ok {
		return 0
	}
	rest = strings.TrimPrefix(rest, "env:")
	n := prefixLength(rest, func(r rune) bool { return unicode.IsLetter(r) || isDigit(r) || strings.ContainsRune("_-.", r) })
	if n == 0 || isDigit(rune(rest[0])) || !strings.HasPrefix(rest[n:], "}") {
		return 0
	}
	return len(text) - len(rest) + n + 1
}

// lookup returns the value of the variable written at the span.
func (s *script) lookup(at ast.Span) (value string, secret bool) {
	if s.vars == nil {
		fail(at, "a variable cannot be used here")
	}
	name, secret := strings.CutPrefix(strings.Trim(at.Text(), "${}"), "env:")
	set := false
	if !secret {
		if value, set = s.vars.Values[name]; !set {
			s.unsetVariable(at, "the variable %s is not set; pass --var %[1]s=VALUE", name)
			return at.Text(), false
		}
	} else if s.vars.Env != nil {
		value, set = s.vars.Env(name)
	}
	if !set {
		s.unsetVariable(at, "the environment variable %s is not set; export it first", name)
		return at.Text(), false
	}
	s.countBytes(at, len(value))
	return value, secret
}

// variable returns the one literal that a variable outside a string stands for: a number or a
// boolean if it is spelled as one, and otherwise a string. A code such as 007 or 2026_03 stays a string.
func (s *script) variable(at ast.Span) token {
	t := token{Span: at, kind: stringToken}
	t.value, t.secret = s.lookup(at)
	digits := strings.TrimPrefix(t.value, "-")
	switch {
	case t.value == "true" || t.value == "false":
		t.kind = boolToken
	case len(digits) > 1 && digits[0] == '0' && isDigit(rune(digits[1])), strings.Contains(digits, "_"):
	case digits != "" && numberLength(digits) == len(digits):
		t.kind = numberToken
	}
	return t
}

// expand returns the text at the span with its variables filled in. Only what lies between them
// goes through unescape, and a value is not searched for further variables.
func (s *script) expand(at ast.Span, unescape func(string) string) (expanded string, secret bool) {
	var b strings.Builder
	text, done := at.Text(), 0
	for i := 0; s.vars != nil && i < len(text); i++ {
		if n := variableLength(text[i:]); n > 0 {
			value, fromEnv := s.lookup(s.span(at.Start+i, at.Start+i+n))
			b.WriteString(unescape(text[done:i]))
			b.WriteString(value)
			done, secret = i+n, secret || fromEnv
		}
	}
	return b.String() + unescape(text[done:]), secret
}
