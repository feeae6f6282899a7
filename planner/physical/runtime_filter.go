package physical

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// attachFilters gives each scan the filters that operators downstream of it may apply early.
func (in *Instance) attachFilters() {
	consumers := in.plan.Consumers()
	for _, n := range in.plan.Nodes() {
		if fetch, ok := n.Op.(Fetch); ok {
			consumers[fetch.Stream]++
		}
	}
	for _, n := range in.plan.Nodes() {
		if calc, ok := n.Op.(Calc); ok {
			for _, f := range termFilters(calc.Filter) {
				traceColumns(n.Parents[0], f.Columns, consumers, func(scan *Node, columns []int) { in.inputs[scan.Input()].AddFilter(f, columns) })
			}
		}
		producer, ok := in.streams[n].Operator.(engine.FilterProducer)
		if !ok {
			continue
		}
		for _, f := range producer.RuntimeFilters() {
			traceColumns(n.Parents[f.Parent], f.Columns, consumers, func(scan *Node, columns []int) {
				if input := in.inputs[scan.Input()]; !input.AddFilter(f, columns) {
					input.FilterOutput(f, columns)
				}
			})
		}
	}
}

// traceColumns follows some of a node's columns to the scans at which a filter on them hides no error, and no row from another consumer.
func traceColumns(n *Node, columns []int, consumers map[*Node]int, found func(scan *Node, columns []int)) {
	if consumers[n] > 1 {
		return
	}
	if n.Input() != nil && !n.Updating { // a filter may drop an addition and pass its removal
		found(n, columns)
	}
	for i, parent := range n.Parents {
		if !n.passesFilters(i) {
			continue
		}
		if copied := xslices.Map(columns, func(c int) int { return n.copiedFrom(i, c) }); !slices.Contains(copied, -1) {
			traceColumns(parent, copied, consumers, found)
		}
	}
}

// passesFilters reports whether leaving out a row of a parent only leaves out the rows that have its values.
func (n *Node) passesFilters(parent int) bool {
	switch op := n.Op.(type) {
	case Calc:
		return mayBeSkipped(op.Filter) && xslices.Every(op.Exprs, mayBeSkipped)
	case Position, Union:
		return true
	case LookupJoin:
		return parent == 0 && !op.Left.Updating && mayBeSkipped(op.Residual)
	case Join: // under a checkpoint, a later run may have a use for the rows
		padsOther := [...]bool{op.Kind.KeepsUnmatchedRight(), op.Kind.KeepsUnmatchedLeft()}[parent]
		return n.Signature.State == "" && !padsOther && mayBeSkipped(op.Residual)
	case Aggregate: // a checkpoint's groups must be whole, since a later run may have a use for them
		return n.Signature.State == "" && op.Panes == nil && op.Sets == nil && len(op.Keys) > 0
	}
	return false
}

// copiedFrom returns the column of a parent that one of the node's is a copy of, or -1. It applies only where passesFilters.
func (n *Node) copiedFrom(parent, c int) int {
	switch op := n.Op.(type) {
	case Calc:
		if op.Exprs[c].Op == expr.Column {
			return op.Exprs[c].Index
		}
	case Aggregate:
		if c < len(op.Keys) {
			return op.Keys[c]
		}
	case LookupJoin:
		return n.joinedFrom(parent, c, op.Kind, [2][]int{op.Left.Keys, op.Right.Keys})
	case Join:
		return n.joinedFrom(parent, c, op.Kind, op.AllKeys)
	default:
		if c < len(n.Parents[parent].Columns) {
			return c
		}
	}
	return -1
}

// joinedFrom is copiedFrom for a join. Where every row of the output is a match, the other side's key is as good as a copy.
func (n *Node) joinedFrom(parent, c int, kind algebra.JoinKind, keys [2][]int) int {
	side := 0
	if lefts := len(n.Parents[0].Columns); c >= lefts {
		side, c = 1, c-lefts
	}
	if side == parent {
		return c
	}
	t, k := n.Parents[side].Columns[c].Type, slices.Index(keys[side], c)
	if k < 0 || kind != algebra.InnerJoin && kind != algebra.SemiJoin || !t.Equal(n.Parents[parent].Columns[keys[parent][k]].Type) ||
		t.Kind.Layout() == column.Floats || len(t.Fields) > 0 { // 0.0 equals -0.0
		return -1
	}
	return keys[parent][k]
}

// mayBeSkipped reports whether nothing shows if an expression, which may be nil, is computed for fewer rows.
func mayBeSkipped(e *expr.Expr) bool { return !e.CanFail() && e.Volatility() == expr.Immutable }

// termFilters returns a filter for each set of columns that a condition's terms read, up to the first term that must see all its rows.
func termFilters(condition *expr.Expr) (filters []*engine.RuntimeFilter) {
	var tests []*expr.Expr
	for _, term := range condition.Terms(expr.And) {
		if !mayBeSkipped(term) {
			break
		}
		columns := term.Columns()
		i := slices.IndexFunc(filters, func(f *engine.RuntimeFilter) bool { return slices.Equal(f.Columns, columns) })
		if i < 0 {
			i, filters, tests = len(filters), append(filters, &engine.RuntimeFilter{Columns: columns}), append(tests, nil)
		}
		tests[i] = expr.NewAnd(tests[i], term.Rewrite(func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.Column {
				return expr.NewColumn(slices.Index(columns, e.Index), e.Name, e.Type)
			}
			return e
		}))
	}
	for i, test := range tests {
		filters[i].Set(&engine.Condition{NewTest: func() engine.RowTest {
			program := expr.Compile(test)
			return func(c *column.Chunk, rows []int32) []int32 {
				program.Load(c)
				return program.Select(0, rows)
			}
		}})
	}
	return filters
}
