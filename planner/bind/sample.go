package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// sample draws a random number for each row, and keeps the rows with the lowest. On a stream, a number of rows is thus a reservoir.
func (b *Binder) sample(s *ast.Sample, r relation) relation {
	var seed []*expr.Expr
	if s.Seed != nil {
		seed = append(seed, b.constant(s.Seed))
	}
	draw := b.ids.NewOutput("draw", b.call(s, "rand", seed...))
	if r.node = b.extend(r.node, draw); s.Rows != nil {
		r.node = &plan.Limit{Input: r.node, Order: []plan.SortKey{{Column: draw.ID, NullsFirst: true}}, Count: *s.Rows}
	} else {
		r.node = plan.NewFilter(r.node, b.call(s, "<", draw.Ref(), expr.Const(column.Double.Type(), s.Share)))
	}
	return r
}
