package algebra

import "math"

// OverKind says what a window function computes.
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
	UnboundedPreceding = math.MinInt64
	UnboundedFollowing = math.MaxInt64
)

// HasFrame reports whether a call reads the rows of a Frame.
func (k OverKind) HasFrame() bool { return k >= FirstValue }

// IsRanking reports whether a call is RowNumber, Rank or DenseRank.
func (k OverKind) IsRanking() bool { return k <= DenseRank }
