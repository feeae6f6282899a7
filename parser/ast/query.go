package ast

// Query is a body with the clauses that apply to the whole of it.
type Query struct {
	Span
	With    []CTE
	Body    Body
	OrderBy []OrderItem
	Limit   *int64 // from LIMIT or FETCH; nil if there is none
	Offset  int64
	// LimitBy and OffsetBy, if set, give those numbers instead.
	LimitBy, OffsetBy *Parameter
}

// CTE is one query named by WITH.
type CTE struct {
	Name    Ident
	Columns []Ident
	Query   *Query
}

// Body is a *Select, a *Values, a *SetOp, or a parenthesised *Query with clauses of its own.
type Body interface {
	Node
	body()
}

// Select is a SELECT. Both FROM t alone and TABLE t become SELECT * FROM t.
type Select struct {
	Span
	Distinct bool
	// DistinctOn has the keys of DISTINCT ON, with which Distinct is not set. A position is an IntegerLiteral.
	DistinctOn []Expr
	Items      []SelectItem
	From       From     // nil if there is none
	Where      Expr     // nil if there is none, as are Having and Qualify
	GroupBy    *GroupBy // nil if there is none
	Having     Expr
	Windows    []NamedWindow
	Qualify    Expr
}

// SelectItem is an expression or a star. Without an alias, Expr.Pos().Text() is its exact text.
type SelectItem struct {
	Span
	Expr  Expr // nil if Star is not
	Alias Ident
	Star  *Star
}

// Star is *, or Qualifier.*, less the columns after EXCLUDE.
type Star struct {
	Span
	Qualifier []Ident
	Exclude   []Ident
	Replace   []Replacement
	Rename    []Renaming
}

// Replacement gives a column of a Star another value.
type Replacement struct {
	Column Ident
	Value  Expr
}

// Renaming gives a column of a Star another name.
type Renaming struct{ Column, To Ident }

// GroupBy is a GROUP BY clause, with ROLLUP, CUBE and GROUPING SETS expanded.
type GroupBy struct {
	Span
	All  bool
	Keys []Expr // every key as written, so one may repeat; a position is an IntegerLiteral
	// Sets holds the grouping sets, as indexes into Keys. It is nil if the one set is all of Keys,
	// which for GROUP BY () are none.
	Sets [][]int
}

// Values is VALUES (…), (…). Its rows are equally long.
type Values struct {
	Span
	Rows [][]Expr
}

// SetOpKind is UNION, INTERSECT or EXCEPT.
type SetOpKind uint8

// The set operations.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

// SetOp combines two bodies. Long chains of one kind of UNION are balanced, keeping their order.
type SetOp struct {
	Span
	Op          SetOpKind
	All         bool
	ByName      bool // of a UNION
	Left, Right Body
}

func (*Query) body()  {}
func (*Select) body() {}
func (*Values) body() {}
func (*SetOp) body()  {}
