package operator

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Match emits matches(old+Δ) - matches(old), from the first attempt that saw a changed row, and
// keeps every row until it is removed. With a Frontier it emits each match once, when no row to
// come can alter it, and frees the rows before the earliest attempt that is still undecided.
// The output has the partition's columns, then the measures.
//
// As in Flink, the match that starts first wins, of those the one that ends first, and of those the
// one whose earlier variables take the most rows. An attempt that is undecided at the end of
// the input holds back all later ones, unless Within ends it.
type Match struct {
	Input     []column.Type
	Partition []int
	Order     []tuple.SortKey // the first is a time, rising
	// Pattern is a sequence of variables. It never matches no rows.
	Pattern []Variable
	Skip    SkipKind
	SkipTo  int // an index of Pattern, for SkipToFirst and SkipToLast
	// Within, unless zero, is more than the time from a match's first row to its last.
	Within int64
	// Conditions and measures read References as their columns.
	References []Reference
	Measures   []*expr.Expr
	// Frontier, if set, is that of Order[0].
	Frontier engine.Frontier
	// TTL forgets a partition that has had no input for this long.
	TTL time.Duration
}

// Variable takes from Min to Max rows, one after another, that meet its condition. Unless it is
// Reluctant, optional (0 to 1) or of one length, no later variable gets a row that it could take.
type Variable struct {
	Name string
	// Condition sees the match so far, with the row in question as this variable's last.
	Condition *expr.Expr
	Min, Max  int // Max is negative if there is no limit
	Reluctant bool
}

// SkipKind says where matching resumes after a match.
type SkipKind uint8

// The forms of AFTER MATCH SKIP.
const (
	SkipToNextRow SkipKind = iota
	SkipPastLastRow
	SkipToFirst
	SkipToLast
)

// ReferenceKind says what a Reference takes from its rows.
type ReferenceKind uint8

// The kinds of reference. Where there is no such row, the value is NULL.
const (
	ReferLast       ReferenceKind = iota // Args[0] of the row Offset before the last
	ReferFirst                           // Args[0] of the row Offset after the first
	ReferSummary                         // Function of all the rows
	ReferClassifier                      // the name of the last row's variable
)

// AllVariables is the Variable of a Reference to the whole match.
const AllVariables = -1

// Reference is a value taken from the rows that one variable has matched. Unless it is
// a ReferSummary, its Call has only Args. The Call's Order is its own ORDER BY alone.
type Reference struct {
	aggregate.Call
	Kind     ReferenceKind
	Variable int // an index of Pattern, or AllVariables
	Offset   int
}

// NewMatch returns the operator that spec describes.
func NewMatch(spec Match) engine.Operator {
	p := newMatchPlan(spec)
	matches := newTimelineOperator(1, slices.Concat(p.keys, p.references), Retention{Frontier: spec.Frontier, TTL: spec.TTL}, p.newState, p.newReader)
	return append(chain{matches}, p.measure()...)
}
