// Package planner turns bound queries into a graph that the engine can run.
//
// Package bind makes the logical plan and package rewrite improves it. This package then derives
// what holds of each step (whether it updates, its keys, its time columns), picks the cheapest
// operator that those facts allow, and shares the steps that are equal.
package planner

import (
	"errors"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/planner/plan"
)

// Settings are those that change what a plan computes.
type Settings struct {
	Env function.Env
	// StateTTL frees state that nothing else bounds, once it is unused for so long. Zero means never.
	StateTTL time.Duration
	// EarlyResults makes a window update its result while it is open.
	EarlyResults bool
	// IdleTimeout is how long a partition may be at its end before it stops holding watermarks back.
	IdleTimeout time.Duration
	// IdleAdvance makes event time follow the clock while all partitions are idle.
	IdleAdvance bool
}

// Plan is one query, or those of a statement set, ready to run once.
type Plan struct {
	// Outputs has an entry for each query, in order.
	Outputs []Output
}

// Output says what a query's sink will receive. Columns are known by their index in Types.
type Output struct {
	// Columns are those of the result.
	Columns []column.Field
	// Types are those of a chunk: the result's, then any that only Sort reads, which are not shown.
	// Only a query with an Order has such columns.
	Types []column.Type
	// Updating is set if rows may be removed, and Finite if all input ends.
	Updating, Finite bool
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

// New plans queries that were bound together. It opens their sources, but does not start them.
func New(settings Settings, queries ...*plan.Query) (*Plan, error) {
	return nil, errors.New("the planner is not written yet")
}

// Target is where an output goes.
type Target struct {
	Label string // names the sink to a person, without credentials
	Sink  engine.Sink
}

// Graph connects each output to its target. It may be called once.
func (p *Plan) Graph(targets ...Target) *engine.Graph { return nil }

// Explain draws the graph as a tree, with a label for each output. The text ends in a newline.
func (p *Plan) Explain(labels ...string) string { return "" }
