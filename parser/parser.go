// Package parser turns SQL text into the syntax tree of package ast. Every error is an *ast.Error.
//
// A statement is scanned, and its tokens are nested by bracket. Commands, DDL and types are read by
// recursive descent. Queries and expressions are parsed by TiDB's grammar, one bracket at a time:
//
//  1. Lowering rewrites the tokens, by tables of small rules, into the part of MySQL that means what
//     our dialect means. What MySQL lacks or would misread becomes a placeholder, and a note keeps the original.
//  2. TiDB finds the structure: precedence, the order of clauses, the shape of joins and set operations.
//  3. Conversion walks TiDB's tree in the order of the text, and puts each note back in its place.
//
// For example:
//
//	written  SELECT a[1] || 'z' AS b FROM 'f.csv' FULL JOIN u USING (k) WHERE rank NOT ILIKE 'q%'
//	lowered  SELECT x << x FROM t JOIN t ON x WHERE x | x
//
// No text of the user's reaches TiDB, so neither do MySQL's keywords, comments and escapes.
package parser

import (
	"iter"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// Limits, set far above real use, that keep time, memory and the stack in bounds.
const (
	maxStatementBytes = 16 << 20
	maxNesting        = 500     // brackets within brackets, or types within types
	maxHeight         = 10_000  // of a tree: the terms of a sum, but not those of an AND, an OR or a UNION
	maxPieces         = 500_000 // operands, operators and clauses directly within one bracket
	maxJoins          = 1_000
	maxGroupingSets   = 4_096
)

// Variables fills in ${name} and ${env:NAME}. In the zero value, all are unset.
type Variables struct {
	Values map[string]string
	Env    func(name string) (string, bool) // such as os.LookupEnv
	// DeferUnset lets a variable be unset within an option of CREATE TABLE or CREATE ALERT, which then has the error in Unset.
	DeferUnset bool
}

// Statements parses a script lazily, so that each statement can run before a later one's
// syntax error is found. After an error it goes on with the next statement.
func Statements(source *ast.Source, vars Variables) iter.Seq2[ast.Statement, error] {
	return func(yield func(ast.Statement, error) bool) {
		script := newScript(source, &vars)
		for extent := range splitStatements(source.Text) {
			if !yield(script.statementIn(extent)) {
				return
			}
		}
	}
}

func (s *script) statementIn(e statementRange) (statement ast.Statement, err error) {
	defer func() {
		if unset := s.settleUnset(statement); unset != nil { // which may be the cause of another error
			statement, err = nil, unset
		}
	}()
	defer ast.Recover(&err)
	if e.command {
		return s.command(e), nil
	}
	return readAll(s.open(e.start, e.end), (*parser).statement), nil
}

// ParseExpr parses a source that is one expression. It expands no variables.
func ParseExpr(source *ast.Source) (ast.Expr, error) { return fragment(source, (*parser).expr) }

// ParseType parses a source that is one type.
func ParseType(source *ast.Source) (*ast.Type, error) { return fragment(source, (*parser).dataType) }

// ParseColumns parses names with types, such as "a INT, b STRING".
func ParseColumns(source *ast.Source) ([]ast.Column, error) {
	return fragment(source, commaList(func(p *parser) ast.Column {
		field := p.rowField()
		return ast.Column{Span: p.since(field.Name.Span), Name: field.Name, Type: field.Type}
	}))
}

func fragment[T any](source *ast.Source, read func(*parser) T) (_ T, err error) {
	defer ast.Recover(&err)
	return readAll(newScript(source, nil).open(0, len(source.Text)), read), nil
}

// Complete reports whether text needs no further line: it is blank, or it ends with a dot command or
// with a semicolon outside strings, comments and statement sets.
func Complete(text string) bool {
	complete := true
	for extent := range splitStatements(text) {
		complete = extent.closed
	}
	return complete
}

// Keywords returns the dialect's keywords, in upper case and sorted.
func Keywords() []string {
	words := slices.Concat(reservedWords, clauseWords, statementWords, strings.Fields(otherWords), typeNames())
	for i, word := range words {
		words[i] = strings.ToUpper(word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// StatementWords returns the keywords that begin statements.
func StatementWords() []string { return slices.Clone(statementWords) }

// Lexemes yields the offset and text of each word, symbol and literal of any text, however unfinished.
func Lexemes(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		s := scanner{text: text}
		for l := s.next(); l.kind != endToken; l = s.next() {
			if !yield(l.start, text[l.start:l.end]) {
				return
			}
		}
	}
}
