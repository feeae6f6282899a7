package parser

import (
	"strconv"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser"

	"github.com/streamsql/streamsql/parser/ast"
)

// script is what the parsers of one source share.
type script struct {
	source *ast.Source
	vars   *Variables // nil if variables are not expanded
	tidb   *tidb.Parser

	// These tables refer to the functions that read them, so they cannot be package variables.
	operandRules []operandRule
	clauseRules  []clauseRule

	typeDepth int // of the type being read
	size      int // of the current statement, with the values of its variables
	height    int // of the tallest tree finished so far within the bracket being lowered
}

func newScript(source *ast.Source, vars *Variables) *script {
	return &script{source: source, vars: vars, tidb: newTiDB(), operandRules: operandRules(), clauseRules: clauseRules()}
}

func (s *script) span(start, end int) ast.Span {
	return ast.Span{Source: s.source, Start: start, End: end}
}

// open returns a parser for the statement between two offsets.
func (s *script) open(start, end int) *parser {
	s.size, s.height = 0, 0
	s.charge(s.span(start, end), end-start)
	return &parser{script: s, tokens: s.tokenize(start, end), end: s.span(end, end)}
}

// charge counts bytes against the limit on a statement's size.
func (s *script) charge(at ast.Span, bytes int) {
	if s.size += bytes; s.size > maxStatementBytes {
		fail(at, "the statement is longer than %d MiB; split it, or read its data from a file", maxStatementBytes>>20)
	}
}

// failure unwinds the parser, as a panic, from the first error to attempt.
type failure struct{ err error }

func fail(at ast.Node, format string, args ...any) {
	panic(failure{at.Pos().Errorf(format, args...)})
}

// attempt returns what read does, or the error that it failed with.
func attempt[T any](read func() T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	return read(), nil
}

// describe names the text at a place for a message. It never shows a variable's value, nor a string,
// which may be a password.
func describe(at ast.Node) string {
	const longest = 40
	text := at.Pos().Text()
	switch kind, length := classify(text); {
	case kind == endToken:
		return "the end of the statement"
	case kind == stringToken:
		return "a string"
	case kind == nameToken && length <= longest:
		return text[:length]
	default:
		return strconv.Quote(strings.ToValidUTF8(text[:min(length, longest)], "\uFFFD"))
	}
}
