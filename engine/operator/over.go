package operator

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Over emits over(old+Δ) - over(old) for the stretch of each partition that a change can
// reach, and keeps every row until it is removed. With Release it emits each row once, when
// that frontier is past it, and keeps only what later rows need: an accumulator, and the rows
// of a frame or a LAG. The output has the input's columns, then one for each call.
type Over struct {
	Input     []column.Type
	Partition []int
	// Ties sorts the rows that Order finds equal, but leaves them peers.
	Order, Ties []tuple.SortKey
	Calls       []OverCall
	// Release, if set, is the frontier of Order[0], a rising time. It is of no use if a call LooksAhead.
	Release engine.Frontier
	// Retention frees partitions. Without Release, it also says when their rows are emitted.
	Retention Retention
}

// OverKind says what an OverCall computes.
type OverKind uint8

// The kinds of call. Only the last three have a frame.
const (
	OverRowNumber OverKind = iota // a BIGINT, as are the next three
	OverRank
	OverDenseRank
	OverNtile       // which of N buckets the row is in
	OverPercentRank // a DOUBLE, as is the next
	OverCumeDist
	OverLag        // Args[0] of the row N before or, if there is none, this row's Args[1], if given
	OverLead       // likewise, of the row N after
	OverFirstValue // the frame's first Args[0] that is not NULL
	OverLastValue  // its last
	OverAggregate  // Function of the frame's rows
)

// OverCall is one function of an Over. Unless it is an OverAggregate, its Call has only Args.
// The Call's Order is its own ORDER BY alone.
type OverCall struct {
	aggregate.Call
	Kind  OverKind
	N     int64
	Frame Frame
}

// Frame is the rows from one distance to another, both included, where earlier rows are below zero.
// A distance counts rows or, with Range, the difference in Order[0], which must then be stored as
// an integer unless the distance is zero or unbounded. A Range frame holds all peers of its rows.
type Frame struct {
	Range    bool
	From, To int64
}

// The distances of a frame that has no end.
const (
	UnboundedPreceding = math.MinInt64
	UnboundedFollowing = math.MaxInt64
)

// LooksAhead reports whether a row's value may depend on rows after its peers.
func (c OverCall) LooksAhead() bool { return c.reach().To > 0 }

// reach returns the rows that a row's value depends on.
func (c OverCall) reach() Frame {
	switch c.Kind {
	case OverRowNumber, OverRank, OverDenseRank:
		return Frame{From: UnboundedPreceding}
	case OverNtile, OverPercentRank, OverCumeDist:
		return Frame{From: UnboundedPreceding, To: UnboundedFollowing}
	case OverLag:
		return Frame{From: -c.N}
	case OverLead:
		return Frame{To: c.N}
	}
	return c.Frame
}

// NewOver returns the operator that spec describes.
func NewOver(spec Over) engine.Operator {
	if slices.ContainsFunc(spec.Calls, OverCall.LooksAhead) {
		spec.Release = nil
	}
	p := newOverPlan(spec)
	op := newTimelineOperator(1, p.output, Retention{Frontier: spec.Release}, p.newState, p.newReader)
	op.lifetime = spec.Retention
	return op
}
