package parser

import (
	tidb "github.com/pingcap/tidb/pkg/parser"

	"github.com/streamsql/streamsql/parser/ast"
)

// script is what the parsers of one source share.
type script struct {
	source *ast.Source
	vars   *Variables // nil if variables are not expanded
	tidb   *tidb.Parser

	// The rules' functions read these tables, so as package variables they would be an initialization cycle.
	operandRules []operandRule
	clauseRules  []clauseRule

	unset []*ast.Error // of the current statement, under DeferUnset

	// parameters is the highest of a client's statement, and usesSchema is set if that names information_schema.
	parameters int
	usesSchema bool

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
	s.countBytes(s.span(start, end), end-start)
	return &parser{script: s, tokens: s.tokenize(start, end), end: s.span(end, end)}
}

// countBytes counts bytes against the limit on a statement's size.
func (s *script) countBytes(at ast.Span, bytes int) {
	s.size += bytes
	if s.size > maxStatementBytes {
		fail(at, "the statement is longer than %d MiB; split it, or read its data from a file", maxStatementBytes>>20)
	}
}
