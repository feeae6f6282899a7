package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// statistic is a column of SUMMARIZE, as an aggregate of a column x.
type statistic struct {
	name, sql string
	result    column.Type
}

// statisticsOf returns the statistics of a column, under DuckDB's names. All take bounded memory over input that only grows.
func statisticsOf(t column.Type) []statistic {
	mean, deviation := "NULL", "NULL"
	quartile := func(string) string { return "NULL" }
	switch {
	case t.Kind.IsNumeric():
		mean, deviation = "avg(x::DOUBLE)", "stddev_samp(x::DOUBLE)"
		quartile = func(fraction string) string {
			estimate := "approx_percentile(x, " + fraction + ")"
			switch {
			case t.Kind.IsInteger():
				return "least(greatest(try_cast(round(" + estimate + ") AS BIGINT), min(x)), max(x))"
			case t.Kind == column.Decimal:
				return "least(greatest(try_cast(" + estimate + " AS " + t.String() + "), min(x)), max(x))"
			}
			return "least(greatest(" + estimate + ", min(x)), max(x))"
		}
	case t.Kind.IsTimestamp() || t.Usual().Kind == column.Date:
		mean = "timestampadd(millisecond, round(avg(epoch_ms(x)) - epoch_ms(min(x)))::BIGINT, min(x))"
	}
	text, count := column.String.Type(), column.BigInt.Type()
	return []statistic{
		{"min", "min(x)", text}, {"max", "max(x)", text}, {"approx_unique", "least(approx_count_distinct(x), count(x))", count},
		{"avg", mean, text}, {"std", deviation, text},
		{"q25", quartile("0.25"), text}, {"q50", quartile("0.5"), text}, {"q75", quartile("0.75"), text},
		{"count", "count(*)", count},
		{"null_percentage", "1e2 * (count(*) - count(x)) / nullif(count(*), 0)", column.DecimalOf(9, 2)},
	}
}

// summarize computes all statistics in one group, and then makes a row of those of each column.
func (b *Binder) summarize(s *ast.Summarize, input relation) relation {
	columns := visible(input.columns)
	text := column.String.Type()
	rows := xslices.Map(columns, func(c binding) []*expr.Expr {
		return []*expr.Expr{expr.Const(text, c.name), expr.Const(text, c.value.Type.String())}
	})
	if s.TypesOnly {
		return b.rows([]column.Field{{Name: "column_name", Type: text}, {Name: "column_type", Type: text}}, rows)
	}
	qb := newQueryBlock(&ast.Select{Span: s.Span}, input, nil)
	for i, c := range columns {
		of := &scope{columns: []binding{{name: "x", value: c.value}}, block: qb, clause: "SUMMARIZE", allowed: aggregates}
		for _, stat := range statisticsOf(c.value.Type) {
			e, err := parser.ParseExpr(&ast.Source{Name: "SUMMARIZE", Text: stat.sql})
			check(s, err)
			rows[i] = append(rows[i], b.cast(s, b.expr(e, of), stat.result))
		}
	}
	names := append([]string{"column_name", "column_type"}, xslices.Map(statisticsOf(text), func(s statistic) string { return s.name })...)
	node, outputs := b.stack(s, b.aggregate(qb, input.node), names, rows)
	node.Ordinality = b.ids.New("place", column.Int.Type())
	return relation{node: node, columns: outputs, order: []plan.SortKey{{Column: node.Ordinality.ID, NullsFirst: true}}}
}

// stack repeats each row of input once for each of rows, whose values it gains as columns with the given names.
func (b *Binder) stack(at ast.Node, input plan.Node, names []string, rows [][]*expr.Expr) (*plan.Unnest, []binding) {
	for i, name := range names {
		alike, err := b.env.Unify(xslices.Map(rows, func(row []*expr.Expr) *expr.Expr { return row[i] })...)
		if err != nil {
			fail(at, "in column %s: %w", column.QuoteName(name), err)
		}
		for j, row := range rows {
			row[i] = alike[j]
		}
	}
	list := plan.List{Expr: b.call(at, "array", xslices.Map(rows, func(row []*expr.Expr) *expr.Expr { return b.call(at, "row", row...) })...)}
	for i, name := range names {
		list.Outputs = append(list.Outputs, b.ids.New(name, rows[0][i].Type))
	}
	return &plan.Unnest{Input: input, Lists: []plan.List{list}}, xslices.Map(list.Outputs, bindingOf)
}
