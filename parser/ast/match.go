package ast

// Match is Input MATCH_RECOGNIZE (…).
type Match struct {
	Span
	Input       From
	PartitionBy []Expr
	OrderBy     []OrderItem
	Measures    []Definition
	AllRows     bool // ALL ROWS PER MATCH
	Skip        SkipKind
	SkipTo      Ident // the variable, for SkipToFirst and SkipToLast
	Pattern     *Pattern
	Within      *Interval // nil if there is none
	Define      []Definition
}

// Definition names an expression: a measure, or the condition of a pattern variable.
type Definition struct {
	Name Ident
	Expr Expr
}

// SkipKind says where matching resumes after a match.
type SkipKind uint8

// The forms of AFTER MATCH SKIP. The first is the default, as in Flink; SKIP TO v is SkipToLast.
const (
	SkipToNextRow SkipKind = iota
	SkipPastLastRow
	SkipToFirst
	SkipToLast
)

// PatternKind says what a Pattern repeats.
type PatternKind uint8

// The kinds of pattern.
const (
	PatternVariable    PatternKind = iota // one row that meets Variable's condition
	PatternSequence                       // each of Items in turn
	PatternAlternation                    // any one of Items
)

// Unbounded is the Max of a Pattern that may repeat without end.
const Unbounded = -1

// Pattern is a variable or a group that repeats from Min to Max times: 1 and 1 without a quantifier.
// The pattern of a Match is always a PatternSequence that occurs once.
type Pattern struct {
	Span
	Kind      PatternKind
	Variable  Ident
	Items     []*Pattern
	Min, Max  int
	Reluctant bool
}
