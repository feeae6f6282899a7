package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// kind is the class of a lexeme or a token.
type kind uint8

const (
	endToken kind = iota
	wordToken
	symbolToken
	groupToken // a bracket, or CASE … END, with all that is in it
	nameToken  // "a" or `a`
	stringToken
	bytesToken
	numberToken
	boolToken
	parameterToken // $1, in a client's statement

	// Only lexemes have these kinds.
	unicodeLexeme  // U&'…'
	escapedLexeme  // E'…'
	dollarLexeme   // $$…$$
	variableLexeme // ${name}
	hintLexeme     // /*+ … */
	unclosedLexeme // a string, name or comment that runs to the end of the text
)

// lexeme is a range of text that has been classified, but not yet decoded or checked.
type lexeme struct {
	kind       kind
	start, end int
}

// scanner cuts text into lexemes. It never fails, so that a statement's end can always be found.
type scanner struct {
	text string
	pos  int
}

func (s *scanner) next() lexeme {
	s.skipBlanks()
	kind, length := classify(s.text[s.pos:])
	s.pos += length
	return lexeme{kind, s.pos - length, s.pos}
}

// is reports whether l is the given word or symbol.
func (s *scanner) is(l lexeme, text string) bool {
	return strings.EqualFold(s.text[l.start:l.end], text)
}

// skipBlanks passes white space and comments, but neither a hint nor a comment without an end.
func (s *scanner) skipBlanks() {
	for {
		s.pos += prefixLength(s.text[s.pos:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		switch rest := s.text[s.pos:]; {
		case strings.HasPrefix(rest, "--"):
			s.pos += lineLength(rest)
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+") && commentLength(rest) > 0:
			s.pos += commentLength(rest)
		default:
			return
		}
	}
}

// longSymbols have each symbol before any that it starts with. >> is not one, since it may close two types.
var longSymbols = strings.Fields("<=> <= >= <> != == => || :: := ->> -> #>> #> // ** && @> <@ ^@ !~~* !~~ !~* !~ ~~* ~~ ~*")

// classify returns the kind and length of the lexeme that text starts with.
func classify(text string) (kind, int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return endToken, 0
	case first == '\'':
		return quoted(stringToken, text, 0)
	case first == '"' || first == '`':
		return quoted(nameToken, text, 0)
	case (first == 'x' || first == 'X') && strings.HasPrefix(text[1:], "'"):
		return quoted(bytesToken, text, 1)
	case (first == 'u' || first == 'U') && strings.HasPrefix(text[1:], "&'"):
		return quoted(unicodeLexeme, text, 2)
	case (first == 'e' || first == 'E') && strings.HasPrefix(text[1:], "'"):
		return quoted(escapedLexeme, text, 1)
	case first == '_' || unicode.IsLetter(first):
		return wordToken, prefixLength(text, isWordRune)
	case numberLength(text) > 0:
		// Letters that follow are taken too, so that 1a is an error and not 1 AS a.
		n := numberLength(text)
		return numberToken, n + prefixLength(text[n:], isWordRune)
	case strings.HasPrefix(text, "$$"):
		if n := strings.Index(text[2:], "$$"); n >= 0 {
			return dollarLexeme, n + 4
		}
		return unclosedLexeme, len(text)
	case variableLength(text) > 0:
		return variableLexeme, variableLength(text)
	case strings.HasPrefix(text, "/*"):
		if n := commentLength(text); n > 0 {
			return hintLexeme, n
		}
		return unclosedLexeme, len(text)
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(text, symbol) {
			return symbolToken, len(symbol)
		}
	}
	return symbolToken, size
}

// quoted measures text whose quote opens at the given offset. A doubled quote stands for itself.
func quoted(k kind, text string, open int) (kind, int) {
	quote := text[open]
	for i := open + 1; i < len(text); i++ {
		if k == escapedLexeme && text[i] == '\\' {
			i++
		} else if text[i] == quote {
			i++
			if i == len(text) || text[i] != quote {
				return k, i
			}
		}
	}
	return unclosedLexeme, len(text)
}

// numberLength measures a leading 1, 1_000, 1.5, 1., .5 or 1e-3.
func numberLength(text string) int {
	n := prefixLength(text, isDigit)
	for n > 0 && n+1 < len(text) && text[n] == '_' && isDigit(rune(text[n+1])) {
		n += 1 + prefixLength(text[n+1:], isDigit)
	}
	if rest, ok := strings.CutPrefix(text[n:], "."); ok {
		if fraction := prefixLength(rest, isDigit); n+fraction > 0 {
			n += 1 + fraction
		}
	}
	if n == 0 || n == len(text) || (text[n] != 'e' && text[n] != 'E') {
		return n
	}
	_, exponent := cutSign(text[n+1:])
	if digits := prefixLength(exponent, isDigit); digits > 0 {
		return len(text) - len(exponent) + digits
	}
	return n
}

func cutSign(text string) (negative bool, rest string) {
	if rest, negative = strings.CutPrefix(text, "-"); negative {
		return true, rest
	}
	return false, strings.TrimPrefix(text, "+")
}

// commentLength measures a leading /* … */, or returns 0 if it has no end.
func commentLength(text string) int {
	if i := strings.Index(text[2:], "*/"); i >= 0 {
		return i + 4
	}
	return 0
}

func lineLength(text string) int {
	return prefixLength(text, func(r rune) bool { return r != '\n' && r != '\r' })
}

func prefixLength(text string, in func(rune) bool) int {
	for i, r := range text {
		if !in(r) {
			return i
		}
	}
	return len(text)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isDigits(text string) bool { return text != "" && prefixLength(text, isDigit) == len(text) }

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}
