package parser

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamsql/streamsql/parser/ast"
)

// token is a decoded lexeme, or a group of tokens in brackets.
type token struct {
	ast.Span
	kind     kind
	secret   bool    // the value holds text from the environment
	subquery bool    // the group is a query in parentheses
	value    string  // without quotes or escapes; for a group, "(", "[", "{" or "case"
	inner    []token // of a group
}

// is reports whether t is the given word or symbol, or a group that it opens.
func (t token) is(text string) bool { return t.isAny(text) }

func (t token) isAny(texts ...string) bool {
	return (t.kind == wordToken || t.kind == symbolToken || t.kind == groupToken) && oneOf(t.value, texts...)
}

// oneOf reports whether word is among the keywords, in any case.
func oneOf(word string, keywords ...string) bool {
	for _, keyword := range keywords {
		if len(word) == len(keyword) && strings.EqualFold(word, keyword) {
			return true
		}
	}
	return false
}

// isName reports whether t can be a name where an expression or a table is expected.
func (t token) isName() bool {
	return t.kind == nameToken || (t.kind == wordToken && !t.isAny(reservedWords...))
}

// closer returns what ends a group.
func (t token) closer() string {
	switch t.value {
	case "(":
		return ")"
	case "[":
		return "]"
	case "{":
		return "}"
	}
	return "END"
}

// tokenize decodes the text between two offsets, and nests it by bracket.
func (s *script) tokenize(start, end int) []token {
	scanner := scanner{text: s.source.Text[:end], pos: start}
	open := []token{{}} // a stack of the groups not yet closed, with the statement itself at the bottom
	var last token
	for l := scanner.next(); l.kind != endToken; l = scanner.next() {
		t, group := s.decode(l), open[len(open)-1]
		switch {
		case t.is(hintOpener) && t.inner == nil:
			continue
		case t.is(hintOpener) && !last.isName():
			fail(t, "the OPTIONS hint goes straight after the name of a table in FROM")
		case t.isAny("(", "[", "{") || t.is("case") && !last.is(".") && (!last.is("as") || reachesWhen(scanner)):
			if len(open) > maxNesting {
				fail(t, "brackets and CASE nest more than %d deep; move the inner part into a view or a function", maxNesting)
			}
			open = append(open, token{Span: t.Span, kind: groupToken, value: strings.ToLower(t.value)})
		case len(open) > 1 && t.is(group.closer()) && (t.kind == symbolToken || !last.is(".")):
			group.Extend(t.Span)
			group.subquery = group.is("(") && (&parser{tokens: group.inner}).atQuery()
			open = open[:len(open)-1]
			open[len(open)-1].inner = append(open[len(open)-1].inner, group)
		case len(open) > 1 && t.isAny(")", "]", "}", ";"):
			failUnclosed(group)
		case t.isAny(")", "]", "}"):
			fail(t, "this %q closes nothing; remove it", t.value)
		default:
			open[len(open)-1].inner = append(open[len(open)-1].inner, t)
		}
		last = t
	}
	if len(open) > 1 {
		failUnclosed(open[len(open)-1])
	}
	return open[0].inner
}

// reachesWhen reports whether a WHEN follows, which tells AS CASE WHEN … from an alias named case.
func reachesWhen(ahead scanner) bool {
	for l, depth := ahead.next(), 0; l.kind != endToken && depth >= 0; l = ahead.next() {
		switch strings.ToLower(ahead.text[l.start:l.end]) {
		case "(":
			depth++
		case ")":
			depth--
		case "case":
			return false
		case "when":
			return true
		}
	}
	return false
}

func failUnclosed(group token) {
	if group.is("case") {
		fail(group, `this CASE has no END; add one, or write "case" in double quotes if it is a name`)
	}
	fail(group, "this %q is never closed; add %q", group.value, group.closer())
}

// decode checks a lexeme and finds its value.
func (s *script) decode(l lexeme) token {
	t := token{Span: s.span(l.start, l.end), kind: l.kind}
	text := t.Text()
	t.value = text
	switch l.kind {
	case wordToken:
		if t.isAny("true", "false") {
			t.kind, t.value = boolToken, strings.ToLower(text)
		}
	case nameToken:
		t.value = unquote(text)
		if t.value == "" {
			fail(t, "a name cannot be empty; for an empty string, write ''")
		}
	case stringToken:
		t.value, t.secret = s.expand(s.span(l.start+1, l.end-1), func(part string) string {
			return strings.ReplaceAll(part, "''", "'")
		})
	case unicodeLexeme:
		t.kind = stringToken
		t.value, t.secret = s.expand(s.span(l.start+3, l.end-1), func(part string) string {
			return unescapeUnicode(t, strings.ReplaceAll(part, "''", "'"))
		})
	case escapedLexeme:
		t.kind = stringToken
		t.value, t.secret = s.expand(s.span(l.start+2, l.end-1), func(part string) string { return unescapeBackslashes(t, part) })
	case dollarLexeme:
		t.kind = stringToken
		t.value, t.secret = s.expand(s.span(l.start+2, l.end-2), strings.Clone)
	case bytesToken:
		bytes, err := hex.DecodeString(unquote(text[1:]))
		if err != nil {
			fail(t, "bytes are written as pairs of hexadecimal digits, such as x'0aff'")
		}
		t.value = string(bytes)
	case numberToken:
		if numberLength(text) < len(text) {
			fail(t, "%s is not a number; put text in 'single quotes', and a name that starts with a digit in \"double quotes\"",
				describe(t))
		}
		t.value = strings.ReplaceAll(text, "_", "")
	case variableLexeme:
		return s.variable(t.Span)
	case hintLexeme:
		return s.hint(t)
	case unclosedLexeme:
		failUnclosedText(t)
	}
	return t
}

func unquote(text string) string {
	return strings.ReplaceAll(text[1:len(text)-1], text[:1]+text[:1], text[:1])
}

// unescapeUnicode resolves \XXXX, \+XXXXXX and \\ in text, which is part of t.
func unescapeUnicode(t token, text string) string {
	var units []uint16 // UTF-16, so that a surrogate pair may be written as two escapes
	for {
		plain, rest, found := strings.Cut(text, `\`)
		units = append(units, utf16.Encode([]rune(plain))...)
		if !found {
			return string(utf16.Decode(units))
		}
		if text, found = strings.CutPrefix(rest, `\`); found {
			units = append(units, '\\')
			continue
		}
		digits := 4
		if rest, found = strings.CutPrefix(rest, "+"); found {
			digits = 6
		}
		code, err := strconv.ParseUint(rest[:min(digits, len(rest))], 16, 32)
		switch {
		case err != nil || len(rest) < digits || code > utf8.MaxRune:
			fail(t, `a backslash in U&'…' must begin \XXXX, \+XXXXXX or \\, where X is a hexadecimal digit`)
		case code <= 0xFFFF:
			units = append(units, uint16(code))
		default:
			units = utf16.AppendRune(units, rune(code))
		}
		text = rest[digits:]
	}
}

// unescapeBackslashes resolves the escapes of PostgreSQL's E'…' in text, which is part of t.
func unescapeBackslashes(t token, text string) string {
	var value []byte
	for text != "" {
		r, isRune, rest, err := strconv.UnquoteChar(text, '\'')
		switch {
		case err == nil && isRune:
			value, text = utf8.AppendRune(value, r), rest
		case err == nil:
			value, text = append(value, byte(r)), rest
		case len(text) == 1 || strings.ContainsRune("uUx01234567", rune(text[1])):
			fail(t, `in E'…', a character is written by its code as \xXX, \uXXXX, \UXXXXXXXX or three octal digits`)
		default: // a doubled quote, or a backslash before what needs none
			value, text = append(value, text[1]), text[2:]
		}
	}
	return string(value)
}

func failUnclosedText(t token) {
	switch t.value[0] {
	case '/':
		fail(t, "this comment is never closed; add */")
	case '$':
		fail(t, "this string is never closed; add $$")
	case '"', '`':
		fail(t, "this name is never closed; add %s", t.value[:1])
	}
	fail(t, "this string is never closed; add ', and write '' for a quote within it")
}
