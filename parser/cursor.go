package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/streamsql/streamsql/parser/ast"
)

// parser is a cursor over the tokens of one statement or bracket. Each of its methods reads one
// construct and stops at the first token that is not part of it, or fails.
//
// A phrase is lower-case words and symbols separated by spaces, such as "order by". In a phrase, "(" matches a whole bracket.
type parser struct {
	*script
	tokens []token
	pos    int
	end    ast.Span // the closing bracket, or the statement's end
}

// peek returns the token at an offset from the cursor, or an endToken.
func (p *parser) peek(ahead int) token {
	if i := p.pos + ahead; 0 <= i && i < len(p.tokens) {
		return p.tokens[i]
	}
	return token{Span: p.end}
}

func (p *parser) next() token {
	t := p.peek(0)
	p.pos++
	return t
}

func (p *parser) atEnd() bool { return p.pos >= len(p.tokens) }

// here returns the span of the next token.
func (p *parser) here() ast.Span { return p.peek(0).Span }

// since returns the span from start to the last token read.
func (p *parser) since(start ast.Span) ast.Span { return start.To(p.peek(-1).Span) }

// at reports whether the phrase comes next.
func (p *parser) at(phrase string) bool {
	for i := p.pos; i < len(p.tokens); i++ {
		word, rest, more := strings.Cut(phrase, " ")
		if !p.tokens[i].is(word) {
			break
		}
		phrase = rest
		if !more {
			return true
		}
	}
	return false
}

// accept reads the phrase if it comes next.
func (p *parser) accept(phrase string) bool {
	if !p.at(phrase) {
		return false
	}
	p.pos += strings.Count(phrase, " ") + 1
	return true
}

// acceptAny reads and returns the first of the phrases that comes next, or returns "".
func (p *parser) acceptAny(phrases ...string) string {
	if i := slices.IndexFunc(phrases, p.accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

// expect reads and returns one of the phrases.
func (p *parser) expect(phrases ...string) string {
	phrase := p.acceptAny(phrases...)
	if phrase == "" {
		p.failExpecting(alternatives(phrases))
	}
	return phrase
}

// alternatives writes phrases as: A, B or "c".
func alternatives(phrases []string) string {
	shown := make([]string, len(phrases))
	for i, phrase := range phrases {
		shown[i] = strings.ToUpper(phrase)
		if shown[i] == phrase {
			shown[i] = strconv.Quote(phrase)
		}
	}
	return english.WordSeries(shown, "or")
}

// mayStartStatement reports whether t looks like the start of another statement or of a dot command, after a forgotten
// semicolon: a statement's keyword or a dot, at the start of a later line and outside all brackets.
func (p *parser) mayStartStatement(t token) bool {
	rightWord := t.is(".") || (t.isAny(statementWords...) && !t.is("from"))
	return rightWord && p.end.Text() == "" && t.Start > p.tokens[0].Start && p.source.Text[t.Start-1] == '\n'
}

// enter reads a group, and returns a parser of what is in it.
func (p *parser) enter(opener string) *parser {
	p.expect(opener)
	return p.inside(p.peek(-1))
}

func (p *parser) inside(group token) *parser {
	return &parser{script: p.script, tokens: group.inner, end: p.span(group.End-len(group.closer()), group.End)}
}

// finish fails unless all tokens were read.
func (p *parser) finish() {
	if !p.atEnd() {
		p.failUnexpected()
	}
}

// readAll reads one construct, and fails if any token is left after it.
func readAll[T any](p *parser, read func(*parser) T) T {
	result := read(p)
	p.finish()
	return result
}

// parenthesised reads a construct in parentheses.
func parenthesised[T any](p *parser, read func(*parser) T) T { return readAll(p.enter("("), read) }

// commaList returns a reader of one or more items separated by commas.
func commaList[T any](read func(*parser) T) func(*parser) []T {
	return func(p *parser) (items []T) {
		p.each(func() { items = append(items, read(p)) })
		return items
	}
}

// each calls read for one or more items separated by commas. A comma may follow the last.
func (p *parser) each(read func()) {
	read()
	for p.accept(",") && !p.atListEnd() {
		read()
	}
}

// atListEnd reports whether a bracket or a statement ends here, or a clause begins. Most clauses' keywords could also be names.
func (p *parser) atListEnd() bool {
	switch t, next := p.peek(0), p.peek(1); {
	case t.isAny("group", "order"):
		return next.is("by")
	case t.isAny("limit", "offset"):
		return next.kind == numberToken
	case t.is("qualify"):
		return next.isName() && (p.peek(2).is("(") || p.peek(2).isAny("=", "<", "<=", ">", ">="))
	case t.is("window"):
		return p.peek(2).is("as")
	default:
		return p.atEnd() || t.isAny(";", "from", "where", "having", "union", "intersect", "except")
	}
}

// ident reads a name where nothing else could stand, so that even a reserved word is one.
func (p *parser) ident() ast.Ident {
	t := p.peek(0)
	if t.kind != wordToken && t.kind != nameToken {
		if t.kind == stringToken {
			fail(t, "expected a name, found a string; names take \"double quotes\"")
		}
		p.failExpecting("a name")
	}
	p.pos++
	return ast.Ident{Span: t.Span, Name: t.value, Quoted: t.kind == nameToken}
}

// idents reads (a, b, c).
func (p *parser) idents() []ast.Ident { return parenthesised(p, commaList((*parser).ident)) }

// objectName reads the name of a table, a view or a function.
func (p *parser) objectName() ast.Ident {
	if p.peek(0).kind == wordToken && !p.peek(0).isName() {
		p.failExpectingName("a name")
	}
	name := p.ident()
	for _, qualifier := range [...]string{"default_catalog", "default_database"} { // as Flink's tools write names
		if oneOf(name.Name, qualifier) && p.accept(".") {
			name = p.ident()
		}
	}
	if p.at(".") && p.here().Start == name.End {
		fail(name.To(p.peek(1).Span), "there are no catalogs or databases, so a name has one part; a file's path goes in 'single quotes'")
	}
	return name
}

// stringLiteral reads a string. what names it in an error.
func (p *parser) stringLiteral(what string) token {
	if p.peek(0).kind != stringToken {
		p.failExpecting(what + " in 'single quotes'")
	}
	return p.next()
}

// integer reads a whole number from low to high. what names it in an error.
func (p *parser) integer(what string, low, high int64) int64 {
	t := p.peek(0)
	if t.kind != numberToken || !isDigits(t.value) {
		p.failExpecting(what + " as a whole number")
	}
	n, err := strconv.ParseInt(p.next().value, 10, 64)
	if err != nil || n < low || n > high {
		fail(t, "%s must be from %d to %d", what, low, high)
	}
	return n
}
