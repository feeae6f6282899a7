package ast_test

import (
	"testing"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
)

func TestWalk(t *testing.T) {
	e, err := parser.ParseExpr(&ast.Source{Text: `CASE a WHEN b[c].x THEN d::INT END IN (e, skip(x), (SELECT x), f > ANY (SELECT x),
		sum(g, x => h ORDER BY i) FILTER (WHERE j) OVER (PARTITION BY k ORDER BY l))`})
	if err != nil {
		t.Fatal(err)
	}
	names := ""
	ast.Walk(e, func(e ast.Expr) bool {
		if name, ok := e.(*ast.Name); ok {
			names += name.Text()
		}
		call, ok := e.(*ast.Call)
		return !ok || call.Name != "skip"
	})
	if names != "abcdefghijkl" {
		t.Errorf("visited %s", names)
	}
}
