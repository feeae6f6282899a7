package ast_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/parser/ast"
)

func TestErrorText(t *testing.T) {
	r := strings.Repeat
	// The span lies between « and ».
	for marked, want := range map[string]string{
		"SELECT «amout» FROM orders":      "q.sql:1:8: bad\n  SELECT amout FROM orders\n         ^^^^^",
		"a\r\n\t«b\r\nc»":                 "q.sql:2:2: bad\n   b\n   ^",
		"'é日' «x»":                        "q.sql:1:6: bad\n  'é日' x\n        ^",
		"\x1b[2J «\u202e»":                "q.sql:1:6: bad\n  \\x1b[2J \\u202e\n          ^^^^^^",
		"a +«»":                           "q.sql:1:4: bad\n  a +\n     ^",
		r("é", 100) + "«x»" + r("b", 100): "q.sql:1:101: bad\n  ..." + r("é", 40) + "x" + r("b", 40) + "...\n  " + r(" ", 43) + "^",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		within, after, _ := strings.Cut(rest, "»")
		span := ast.Span{Source: &ast.Source{Name: "q.sql", Text: before + within + after}, Start: len(before), End: len(before + within)}
		if got := span.Errorf("bad").Error(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestErrorWrapsItsCause(t *testing.T) {
	if err := (ast.Span{}).Errorf("reading \a: %w", io.EOF); !errors.Is(err, io.EOF) || err.Error() != `reading \a: EOF` {
		t.Errorf("got %v", err)
	}
}
