package bind

import (
	"strconv"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

func isSeries(name string) bool { return name == "range" || name == "generate_series" }

// series binds RANGE or GENERATE_SERIES in FROM as the UNNEST of its list. A long one with constant
// bounds is computed from generate() instead, so that it comes in batches, which all workers share.
func (b *Binder) series(f *ast.TableFunc, name string, lateral *scope) relation {
	s := &scope{outer: lateral, clause: name + "()", allowed: subqueries}
	list := b.call(f, name, xslices.Map(f.Args, func(arg ast.TableArg) *expr.Expr {
		if arg.Expr == nil || arg.Name.Name != "" {
			fail(arg, "%s() takes a start, a stop and a step, by position", name)
		}
		return b.expr(arg.Expr, s)
	})...)
	element := b.ids.New(name, list.Type.Fields[0].Type)
	r := relation{columns: []binding{bindingOf(element)}}.named(name)
	if !function.IsLongSeries(list) {
		r.node = &plan.Unnest{Input: b.joinSubqueries(singleRow(), list), Lists: []plan.List{{Expr: list, Outputs: []plan.Column{element}}}}
		return r
	}
	series, _ := function.SeriesOf(list)
	rows := ast.Option{Key: "rows", KeySpan: f.Span, Value: strconv.FormatInt(series.Length.Value.Ints[0], 10), ValueSpan: f.Span}
	counter := b.source(name, SourceCall{Span: f.Span, Name: "generate", Options: []ast.Option{rows}, Series: true})
	r.node = b.compute(counter.node, []plan.Output{{Column: element, Expr: series.Element(counter.columns[0].value)}})
	return r
}
