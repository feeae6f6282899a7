package ast

// From is an item of a FROM clause.
type From interface {
	Node
	from()
}

// Table is a table, a view or a CTE, by name.
type Table struct {
	Span
	Name Ident
	// Options, from a hint, override those of the table's WITH.
	Options []Option
}

// Path is a file, folder or pattern written as a string.
type Path struct {
	Span
	Path   string
	Secret bool // as in Literal
}

// TableFunc is a call in FROM, bare or within TABLE(…), with or without LATERAL.
//
// The short form of a window arrives as the long one: in TUMBLE, HOP, CUMULATE and SESSION, the first
// positional argument is always a table and the second a descriptor, as are DATA and TIMECOL.
type TableFunc struct {
	Span
	Name Ident
	Args []TableArg
}

// TableArg is one argument of a TableFunc. Exactly one of Expr, Table and Descriptor is set.
type TableArg struct {
	Span
	Name        Ident // from name => value; named arguments come last
	Expr        Expr
	Table       From
	PartitionBy []Expr // with Table
	Descriptor  []Ident
}

// Unnest is UNNEST(Args) [WITH ORDINALITY]. Its arguments may read the items to its left.
type Unnest struct {
	Span
	Args       []Expr
	Ordinality bool
}

// Derived is a query in parentheses.
type Derived struct {
	Span
	Query   *Query
	Lateral bool
}

// Aliased is Input AS Alias (Columns). It is outermost, around any AsOf or Match.
type Aliased struct {
	Span
	Input   From
	Alias   Ident
	Columns []Ident
}

// AsOf is Input FOR SYSTEM_TIME AS OF Time.
type AsOf struct {
	Span
	Input From
	Time  Expr
}

// Sample is a random choice of the rows of Input: Rows of them or, if that is nil, about a Share of them.
type Sample struct {
	Span
	Input From
	Rows  *int64
	Share float64
	Seed  Expr // or nil
}

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds of join. A comma is a CrossJoin.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
	SemiJoin
	AntiJoin
)

// Join combines two items. Unless it is a CrossJoin, it has exactly one of Natural, On and Using.
type Join struct {
	Span
	Kind        JoinKind
	Left, Right From
	Natural     bool
	Nearest     bool // it is an ASOF JOIN, which is an inner or a left one
	On          Expr
	Using       []Ident
}

func (*Table) from()     {}
func (*Path) from()      {}
func (*TableFunc) from() {}
func (*Unnest) from()    {}
func (*Derived) from()   {}
func (*Aliased) from()   {}
func (*AsOf) from()      {}
func (*Sample) from()    {}
func (*Join) from()      {}
func (*Match) from()     {}
