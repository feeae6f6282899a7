package ast

// Pivot groups the rows of Input, and yields each of Aggregates for each combination of the values of On.
// It is both PIVOT t ON … and t PIVOT (… FOR …).
type Pivot struct {
	Span
	Input      From
	On         []PivotAxis
	Aggregates []SelectItem // COUNT(*) if there are none
	GroupBy    []Expr       // nil for all columns that On and Aggregates leave unread
}

// PivotAxis is Keys IN (Values).
type PivotAxis struct {
	Span
	Keys   []Expr
	Values []Labelled // nil if they are to be found in the input
}

// Labelled is one expression, or several in parentheses, with the name that AS gives them.
type Labelled struct {
	Span
	Exprs []Expr
	Alias Ident
}

// Unpivot repeats each row of Input for each entry of On, with the entry's name in
// the column Name and its expressions in the columns Values.
type Unpivot struct {
	Span
	Input        From
	On           []Labelled
	Except       []Ident // if On is nil, which stands for all other columns
	Name         Ident
	Values       []Ident
	IncludeNulls bool
}

// Summarize has a row for each column of Input: its name and type and, unless TypesOnly, statistics of its values.
type Summarize struct {
	Span
	Input     From
	TypesOnly bool // it is DESCRIBE, as a subquery
}

func (*Pivot) from()     {}
func (*Unpivot) from()   {}
func (*Summarize) from() {}
