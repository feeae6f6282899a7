package bind

import (
	"cmp"
	"errors"
	"strings"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/plan"
)

// ErrNoFunction is the cause of an error at the name of an unknown function.
var ErrNoFunction = errors.New("there is no function")

// callExpr binds a call of any kind. A user's function hides a built-in one of the same name.
func (b *Binder) callExpr(e *ast.Call, s *scope) *expr.Expr {
	if _, ok := rowFunctions[e.Name]; ok && e.Over == nil && b.catalog.Function(e.Name) == nil && !b.isAggregate(e.Name) {
		return b.unnestCall(e, s)
	}
	if len(e.Named) > 0 {
		fail(e.Named[0].Name, "%s takes its arguments by position, not by name", upperName(e))
	}
	if e.Over != nil {
		return b.overCall(e, s)
	}
	if f := b.catalog.Function(e.Name); f != nil {
		checkNoModifiers(e)
		return b.inline(e, f, b.exprs(e.Args, s))
	}
	if s.match != nil {
		if result := s.match.call(e, s); result != nil {
			return result
		}
	}
	if b.isAggregate(e.Name) {
		return b.aggregateCall(e, s)
	}
	if e.Name == "grouping" || e.Name == "grouping_id" {
		return b.groupingCall(e, s)
	}
	if e.Name == gapFillName {
		return b.gapFillCall(e, s)
	}
	if e.Name == columnsName {
		return columnsCall(e, s)
	}
	if e.Name == plan.CurrentWatermarkName {
		checkNoModifiers(e)
		checkArity(e, 1, 1)
		return plan.CurrentWatermark(checkTime(e.Args[0], b.expr(e.Args[0], s), "the argument of "+upperName(e)))
	}
	if result := b.windowBound(e, s); result != nil {
		return result
	}
	f, ok := function.Lookup(e.Name)
	if !ok {
		if f := b.clientFunction(e.Name, len(e.Args)); f != nil {
			checkNoModifiers(e)
			return b.inline(e, f, b.exprs(e.Args, s))
		}
		b.failUnknownFunction(e)
	}
	checkNoModifiers(e)
	return b.call(e, e.Name, b.scalarArgs(e, f, s)...)
}

func upperName(e *ast.Call) string { return strings.ToUpper(e.Name) }

// checkNoModifiers fails if a call has DISTINCT, FILTER or anything else that only aggregates take.
func checkNoModifiers(e *ast.Call) {
	for _, modifier := range []struct {
		name    string
		present bool
	}{
		{"DISTINCT", e.Distinct}, {"*", e.Star}, {"FILTER", e.Filter != nil},
		{"ORDER BY", len(e.OrderBy) > 0}, {"IGNORE NULLS", e.IgnoreNulls},
	} {
		if modifier.present {
			fail(e, "%s does not take %s", upperName(e), modifier.name)
		}
	}
}

// checkArity fails unless a call has from least to most arguments.
func checkArity(e *ast.Call, least, most int) {
	switch n := len(e.Args); {
	case least <= n && n <= most:
	case least == most:
		fail(e, "%s takes %s, not %d", upperName(e), plural(most, "argument"), n)
	default:
		fail(e, "%s takes %d to %d arguments, not %d", upperName(e), least, most, n)
	}
}

func (b *Binder) failUnknownFunction(e *ast.Call) {
	if _, ok := overKind(e.Name); ok {
		fail(e, "%s needs a window; add OVER (ORDER BY ...)", upperName(e))
	}
	if _, ok := windowParameters[e.Name]; ok {
		fail(e, "%s belongs in FROM, or by itself in GROUP BY", upperName(e))
	}
	_, names := b.catalog.Names()
	entries := xslices.Map(append(names, windowFunctionNames()...), func(name string) suggest.Entry { return suggest.Entry{Name: name} })
	for _, f := range function.All() {
		entries = append(entries, suggest.Entry{Name: f.Name, Aliases: f.Aliases, Doc: f.Doc})
	}
	for _, f := range aggregate.All() {
		entries = append(entries, suggest.Entry{Name: f.Name, Aliases: f.Aliases, Doc: f.Doc})
	}
	fail(e.NameSpan, "%w %q%s", ErrNoFunction, e.Name, cmp.Or(suggest.HintAmong(e.Name, entries), "; SHOW FUNCTIONS lists them"))
}
