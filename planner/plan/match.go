package plan

import "github.com/streamsql/streamsql/engine/expr"

// Match finds runs of rows that fit a pattern, and yields a row for each: the partition's keys,
// which keep their IDs, then the measures. Conditions and measures read only References.
type Match struct {
	Input     Node
	Partition []int
	Order     []SortKey // the first is a timestamp, rising
	// Pattern is a sequence of variables, each of which occurs once. It never matches no rows.
	Pattern    []Variable
	Skip       SkipKind
	SkipTo     int   // an index of Pattern, for SkipToFirst and SkipToLast
	Within     int64 // microseconds, or zero for no bound
	References []Reference
	Measures   []Output
}

// Variable takes from Min to Max rows, one after another, that meet its condition.
type Variable struct {
	Name string
	// Condition sees the match so far, with the row in question as this variable's last.
	Condition *expr.Expr
	Min, Max  int // Max may be Unlimited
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
	Last       ReferenceKind = iota // Args[0] of the row Offset before the last
	First                           // Args[0] of the row Offset after the first
	Summary                         // Function of all the rows
	Classifier                      // the name of the last row's variable
)

// AllVariables is the Variable of a Reference to the whole match.
const AllVariables = -1

// Reference is a value taken from the rows that one variable has matched.
// Unless it is a Summary, its Call has only Output and Args.
type Reference struct {
	Call
	Kind     ReferenceKind
	Variable int // an index of Pattern, or AllVariables
	Offset   int
}

func (n *Match) Inputs() []Node { return []Node{n.Input} }

func (n *Match) Columns() []Column {
	return append(pick(n.Input, n.Partition), columnsOf(n.Measures)...)
}

func (n *Match) with(m *mapper) Node {
	c := *n
	c.Input, c.Partition, c.Order = m.input(n.Input), mapped(n.Partition, m.id), mapped(n.Order, m.key)
	c.Pattern = mapped(n.Pattern, func(v Variable) Variable { v.Condition = m.expr(v.Condition); return v })
	c.References = mapped(n.References, func(r Reference) Reference { r.Call = m.call(r.Call); return r })
	c.Measures = mapped(n.Measures, m.output)
	return &c
}
