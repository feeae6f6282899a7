// Package parser turns SQL text into the syntax tree of package ast. Every error is an *ast.Error.
package parser

import (
	"iter"

	"github.com/streamsql/streamsql/parser/ast"
)

// Variables fills in ${name} and ${env:NAME}. In the zero value, all are unset.
type Variables struct {
	Values map[string]string
	Env    func(name string) (string, bool) // such as os.LookupEnv
}

// Statements reads a script one statement at a time, so that each can run before a later one is
// found wrong. It ends after the first error.
func Statements(source *ast.Source, vars Variables) iter.Seq2[ast.Statement, error] {
	return func(yield func(ast.Statement, error) bool) { yield(nil, pending(source)) }
}

// ParseExpr parses a source that is one expression.
func ParseExpr(source *ast.Source) (ast.Expr, error) { return nil, pending(source) }

// ParseType parses a source that is one type.
func ParseType(source *ast.Source) (*ast.Type, error) { return nil, pending(source) }

// ParseColumns parses names with types, such as "a INT, b STRING".
func ParseColumns(source *ast.Source) ([]ast.Column, error) { return nil, pending(source) }

// Complete reports whether text needs no further line: it is blank, or it ends with a dot command or
// with a semicolon outside strings, comments and statement sets.
func Complete(text string) bool { return true }

// Keywords returns the dialect's keywords, in upper case and sorted.
func Keywords() []string { return nil }

func pending(source *ast.Source) error {
	return ast.Span{Source: source}.Errorf("the parser is not written yet")
}
