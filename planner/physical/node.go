package physical

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Node applies an operator to the output of its parents. It becomes one engine.DStream in each run.
type Node struct {
	Op      Op
	Parents []*Node
	Columns []column.Field
	// Updating is set if it may remove rows.
	Updating bool
	// SortsInput is set if the operator reads each batch in an order that is the same after a restart.
	SortsInput bool
	// Loaded indexes the finite parents that it must have read whole, as a join reads its build side.
	Loaded []int
	// HoldUntil, if set, is the end of its input. Until then it may put off batches whose output is deferred: see spill.New.
	HoldUntil Frontier
	// OnClock is set if it is part of a filter on NOW(), and AfterCopy if that filter reads a ResultCopy.
	OnClock, AfterCopy bool
	// Signature is empty unless the plan is for a checkpoint.
	Signature Signature

	// Label says what it does, and Keeps what state it has and what bounds that. Both are only for people.
	Label, Keeps string
	// RemovalCause says why it removes rows, if a reader of the query might not see that it does.
	RemovalCause string
	// LosesWatermark is set if a parent has a column with a watermark, and it has none.
	LosesWatermark bool
}

// Signature says what a node computes, whatever the query calls things and wherever its columns stand.
// Each string is a digest, which package stateid computes once, when the node is made.
type Signature struct {
	// Rows says which rows there are, and Values what each column holds.
	Rows   string
	Values []string
	// State is the fingerprint of what the node stores, or of the input whose position it holds.
	State string
	// Filters covers the conditions on append-only rows, up to this node. Rows and State leave
	// those out, since an edit of one affects only rows to come. Filtered is set if there are any.
	Filters  string
	Filtered bool
}

// Role is what a checkpoint holds of a node.
type Role uint8

// The roles.
const (
	NoState        Role = iota
	SourcePosition      // how far an input has been read
	OperatorState
	CopyState    // a copy of a result, for a sink that begins each run empty
	DerivedState // that of a filter on the clock downstream of such a copy, which can fill it again
)

// Role says what a restart needs of the node. It does not need a RemovalCheck's state, which is saved but may be lost.
func (n *Node) Role() Role {
	switch op := n.Op.(type) {
	case Calc, CurrentWatermark, DropLate, NoteCheck, Position, RemovalCheck, Union, Unnest, WholeRowCheck, Window:
		return NoState
	case Sort:
		if op.InputEnd == nil {
			return NoState
		}
	case Scan:
		return SourcePosition
	case ResultCopy:
		return CopyState
	}
	if n.AfterCopy {
		return DerivedState
	}
	return OperatorState
}

// Input returns what a Scan reads, and nil for any other node.
func (n *Node) Input() *Input {
	scan, _ := n.Op.(Scan)
	return scan.Input
}

// Tables returns the parents that are Loaded.
func (n *Node) Tables() []*Node { return xslices.Pick(n.Parents, n.Loaded) }

// Upstream returns some nodes and all that they draw on, each once and after its parents.
func Upstream(last ...*Node) []*Node {
	return xslices.PostOrder(last, func(n *Node) []*Node { return n.Parents })
}
