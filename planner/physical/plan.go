// Package physical is the planner's result: a graph of operators as plain data.
//
// A Plan holds no operator, source or running state, and never changes once the planner has returned it.
// Instantiate makes those for one run, and may be called any number of times.
package physical

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// Plan is one query, or those of a statement set.
type Plan struct {
	Outputs []Output
	// Untimed is set if no result depends on when a batch runs.
	Untimed bool
	// Defers is set if some step relies on engine.Batch.DeferOutput, to emit each row only once.
	Defers bool
	// WaitsForTime is set if some rows come or go only as a watermark or the clock moves, as a window's do.
	WaitsForTime bool
}

// Output says what a query's sink will receive. Columns are known by their index in Types.
type Output struct {
	// Node computes the rows.
	Node *Node
	// Columns are those of the result.
	Columns []column.Field
	// Types are those of a chunk: the result's, then any that only Sort reads, which are not shown.
	// Only a query with an Order has such columns.
	Types []column.Type
	// Updating is set if rows may be removed, and Finite if all input ends.
	Updating, Finite bool
	// Revisers say what removes rows, where a reader of the query might not see it.
	Revisers []string
	// AtEnd is set if no row comes until then.
	AtEnd bool
	// Deferred is set if it counts as Updating, but is planned to give only its final rows.
	Deferred bool
	// Keys are sets of Columns in which no two rows agree, the smallest first.
	// An empty set means that there is at most one row.
	Keys [][]int
	// Order says what is known of the order of the rows.
	Order Order
	// Sort is the query's ORDER BY or, for Unordered rows, a window's time if the result has one.
	// Rows that tie under it are best sorted by all Columns in turn.
	Sort []tuple.SortKey
}

// Order says what a printer must do to show rows in order.
type Order uint8

// The orders.
const (
	Unordered     Order = iota // rows come out of hashed state: sort each batch
	InputOrder                 // rows come in their order: print them as they are
	SortedByBatch              // ORDER BY time: each batch, once sorted, follows the one before
	SortedWhole                // ORDER BY anything else: a later row may belong anywhere
)

// Input is the one reading of a table that all its scans share.
type Input struct {
	Table *plan.Table
	Name  string
	// ID is a digest of where its rows come from. It is the same in every run.
	ID string
	// Fields are the columns of the table that are read, in rising order.
	Fields []int
	// Watermark and After are as in engine.InputStream.
	Watermark *expr.Expr
	After     []*Input
	// Pruning is what the source is given, if it is an engine.Pruner.
	Pruning []engine.Comparison
	// NonReplayable and Pushed are set if its sources are an engine.NonReplayable and an engine.PushSource.
	NonReplayable, Pushed bool
}

// Nodes returns each node once, after its parents.
func (p *Plan) Nodes() []*Node {
	return Upstream(xslices.Map(p.Outputs, func(o Output) *Node { return o.Node })...)
}

// Consumers counts the nodes and outputs that read each node.
func (p *Plan) Consumers() map[*Node]int {
	counts := map[*Node]int{}
	for _, o := range p.Outputs {
		counts[o.Node]++
	}
	for _, n := range p.Nodes() {
		for _, parent := range n.Parents {
			counts[parent]++
		}
	}
	return counts
}

// FindInput returns the first input that passes a test, or nil.
func (p *Plan) FindInput(test func(*Input) bool) *Input {
	inputs := xslices.Map(p.Nodes(), (*Node).Input)
	if i := slices.IndexFunc(inputs, func(in *Input) bool { return in != nil && test(in) }); i >= 0 {
		return inputs[i]
	}
	return nil
}
