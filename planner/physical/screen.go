package physical

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// screener is a source that can refuse a record to its sender, as an HTTP server can.
type screener interface {
	// Screen has it refuse a record for which one of some expressions over its columns fails. It is called before Start.
	Screen(checks []*expr.Expr)
}

// checksOf returns the expressions that may fail as the plan computes them for each row of an input, in terms
// of its columns. It follows the rows through filters and projections, up to the first step that combines them.
func (p *Plan) checksOf(input *Input) (checks []*expr.Expr) {
	type rows struct {
		columns map[int]*expr.Expr // those that depend on the record alone
		passes  *expr.Expr         // the filters so far
	}
	known := map[*Node]rows{}
	for _, n := range p.Nodes() {
		if n.Input() == input {
			known[n] = rows{map[int]*expr.Expr{}, expr.Bool(true)}
			for i, c := range n.Columns[:len(input.Fields)] {
				known[n].columns[i] = expr.NewColumn(i, c.Name, c.Type)
			}
		}
		if len(n.Parents) != 1 || known[n.Parents[0]].passes == nil {
			continue
		}
		in := known[n.Parents[0]]
		restate := func(e *expr.Expr) *expr.Expr {
			if !mayTellSender(e) || !xslices.Every(e.Columns(), func(i int) bool { return in.columns[i] != nil }) {
				return nil
			}
			restated := plan.Substitute(e, in.columns)
			if e.CanFail() {
				checks = append(checks, expr.NewCase(in.passes, restated, expr.Null(e.Type)))
			}
			return restated
		}
		switch op := n.Op.(type) {
		case Position, DropLate, ClockFilter:
			known[n] = in
		case Calc:
			if filter := restate(expr.NewAnd(op.Filter)); filter != nil {
				in.passes = expr.NewAnd(in.passes, filter)
				known[n] = rows{map[int]*expr.Expr{}, in.passes}
				for i, e := range op.Exprs {
					known[n].columns[i] = restate(e)
				}
			}
		}
	}
	return checks
}

// mayTellSender reports whether a sender can be told how an expression fails: it always does so for the same record, and holds no secret.
func mayTellSender(e *expr.Expr) bool {
	isSecret := func(e *expr.Expr) bool { return e.Op == expr.Literal && e.Name != "" }
	return e.Volatility() == expr.Immutable && !slices.ContainsFunc(slices.Collect(e.Nodes()), isSecret)
}
