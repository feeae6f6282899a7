package algebra

import "github.com/streamsql/streamsql/engine/expr"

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

// ReferenceKind says what a reference takes from its rows.
type ReferenceKind uint8

// The kinds of reference. Where there is no such row, the value is NULL.
const (
	ReferLast       ReferenceKind = iota // Args[0] of the row Offset before the last
	ReferFirst                           // Args[0] of the row Offset after the first
	ReferSummary                         // Function of all the rows
	ReferClassifier                      // the name of the last row's variable
)

// AllVariables is the Variable of a reference to the whole match.
const AllVariables = -1
