package plan

import "slices"

// Over computes, for each row, functions of the rows around it in its partition.
// It yields the input's columns, then one for each call.
type Over struct {
	Input     Node
	Partition []int
	Order     []SortKey
	Calls     []OverCall
	// Ties is the input's order, which sorts the rows that Order finds equal but leaves them peers.
	// Package rewrite fills it in.
	Ties []SortKey
}

// OverKind says what an OverCall computes.
type OverKind uint8

// The kinds of call. Only the last three have a frame.
const (
	RowNumber OverKind = iota // a BIGINT, as are the next three
	Rank
	DenseRank
	Ntile       // which of N buckets the row is in
	PercentRank // a DOUBLE, as is the next
	CumeDist
	Lag        // Args[0] of the row N before or, if there is none, this row's Args[1], if given
	Lead       // likewise, of the row N after
	FirstValue // the frame's first Args[0] that is not NULL
	LastValue  // its last
	Aggregated // Function of the frame's rows
)

func (k OverKind) String() string {
	return [...]string{"row_number", "rank", "dense_rank", "ntile", "percent_rank", "cume_dist",
		"lag", "lead", "first_value", "last_value", "aggregate"}[k]
}

// OverCall is one function of an Over. Unless it is Aggregated, its Call has only Output and Args.
type OverCall struct {
	Call
	Kind  OverKind
	N     int64 // never negative
	Frame Frame
}

// Frame is the rows from one distance to another, both included, where the current row is at zero
// and earlier rows are below it. A distance counts rows or, with Range, the first order key's
// difference in the unit in which that key is stored. A Range frame holds all peers of its rows, and
// has a distance other than zero or an unbounded one only over one key whose layout is Ints.
type Frame struct {
	Range    bool
	From, To int64
}

// The distances of a frame that has no end.
const (
	UnboundedPreceding = -1 << 63
	UnboundedFollowing = 1<<63 - 1
)

func (n *Over) Inputs() []Node { return []Node{n.Input} }

func (n *Over) Columns() []Column {
	return slices.Concat(n.Input.Columns(), mapped(n.Calls, func(c OverCall) Column { return c.Output }))
}

func (n *Over) with(m *mapper) Node {
	calls := mapped(n.Calls, func(c OverCall) OverCall { c.Call = m.call(c.Call); return c })
	return &Over{m.input(n.Input), mapped(n.Partition, m.id), mapped(n.Order, m.key), calls, mapped(n.Ties, m.key)}
}
