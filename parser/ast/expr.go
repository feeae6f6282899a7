package ast

// Expr is an expression. The span of one written in parentheses includes them.
type Expr interface {
	Node
	Extend(Span)
	expr()
}

// LiteralKind says how to read a Literal's value.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral    LiteralKind = iota
	BoolLiteral                // "true" or "false"
	IntegerLiteral             // "42" or "-42", of any length
	DecimalLiteral             // "1.50" or "-0.5": digits on both sides of the point
	FloatLiteral               // "1e3": as written, with an exponent
	StringLiteral              // the text, with quotes and escapes resolved
	BytesLiteral               // the raw bytes
)

// Literal is a constant. A minus sign directly before a number is part of it.
// DATE '…', TIME '…' and TIMESTAMP '…' are a Cast of a string, with Cast.Literal set.
type Literal struct {
	Span
	Kind   LiteralKind
	Value  string
	Secret bool // the value came from the environment, and must never be shown
}

// Parameter is $1, whose Index is 0, or a later one. Only a client of the server can write one.
type Parameter struct {
	Span
	Index int
}

// Interval is a constant length of time, in months or in microseconds.
// INTERVAL (x) DAY is the Call x * INTERVAL '1' DAY.
type Interval struct {
	Span
	YearMonth bool // whether Months holds the length; otherwise Micros does
	Months    int64
	Micros    int64
}

// Name is a dotted name such as a or t.a.b, with one part or more.
// Which parts are a table, a column and fields is for the planner to say.
type Name struct {
	Span
	Parts []Ident
}

// Field selects a field of something other than a Name: f(x).y or a[1].y.
type Field struct {
	Span
	X    Expr
	Name Ident
}

// Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	Span
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one branch of a Case. With an operand, Cond is the value to compare it with.
type When struct {
	Cond, Result Expr
}

// Cast is CAST(X AS Type), X::Type, TRY_CAST or a typed literal.
type Cast struct {
	Span
	X    Expr
	Type *Type
	Try  bool
	// Literal marks DATE '…', TIME '…' and TIMESTAMP '…'. Unless a precision was written,
	// Type.Precision is the number of digits in the text's fraction of a second.
	Literal bool
}

// Call applies a function, an aggregate or an operator.
//
// Operators and special syntax have these names and arguments. A quoted argument below is a
// StringLiteral in lower case; units are singular.
//
//	"+" "-" "*" "/" "%" "div" "||"     two arguments; "-" also one. Unary plus is dropped
//	"=" "<>" "<" "<=" ">" ">="         two
//	"and" "or"                         two: long chains are balanced, keeping their order
//	"not"                              one; also wraps IS NOT …, NOT LIKE, NOT BETWEEN, NOT IN
//	"is null" "is true" "is false"     one; IS UNKNOWN is "is null"
//	"is distinct from"                 two
//	"between" "between symmetric"      x, low, high
//	"like" "ilike" "similar to"        x, pattern[, escape]
//	"regexp"                           x, pattern; also RLIKE
//	"overlaps"                         start, end, start, end
//	"[]"                               x, index
//	"list_slice"                       x, from, to, for x[from:to]
//	"~" "~*" "&" "|" "<<" ">>" "@>"    two, as are "?" and the functions that other operators stand for
//	"any of" "all of"                  x, list, 'operator'
//	"timezone"                         zone, x, for x AT TIME ZONE zone
//	"named_struct" "struct_pack"       names and values in turn
//	"array" "map" "row"                elements; keys and values in turn; fields, also for (a, b)
//	"extract"                          'unit', x
//	"floor" "ceil"                     x[, 'unit']; also CEILING
//	"timestampadd" "timestampdiff"     'unit', a, b
//	"trim" "ltrim" "rtrim"             x[, characters]
//	"substring"                        x, from[, for]
//	"position"                         needle, haystack[, from]
//	"overlay"                          x, y, from[, for]
//	"current_date" "current_time" "current_timestamp" "localtime" "localtimestamp"
//	"is json"                          x, 'value|scalar|array|object'
//	"json_value"                       x, path, 'null|error|default' on empty, its default or NULL, the same two on error;
//	                                   RETURNING wraps the call in a Cast, with Try unless ERROR ON ERROR
//	"json_query"                       x, path, 'without|conditional|unconditional',
//	                                   'null|error|empty array|empty object' on empty, the same on error
//	"json_exists"                      x, path, 'true|false|unknown|error'
//	"json_object" "json_objectagg"     'null|absent', then keys and values in turn
//	"json_array" "json_arrayagg"       'null|absent', then values
type Call struct {
	Span
	Name        string // in lower case
	NameSpan    Span   // the function's name or the operator
	Args        []Expr
	Named       []NamedArg
	Distinct    bool
	Star        bool        // f(*), with no Args
	Filter      Expr        // FILTER (WHERE …), or nil
	OrderBy     []OrderItem // f(x ORDER BY …) or WITHIN GROUP (ORDER BY …)
	WithinGroup bool        // whether OrderBy was written as WITHIN GROUP
	IgnoreNulls bool
	Over        *WindowSpec
}

// Lambda is x -> Body or LAMBDA x: Body, as an argument of a Call.
type Lambda struct {
	Span
	Params []Ident
	Body   Expr
}

// NamedArg is name => value.
type NamedArg struct {
	Name  Ident
	Value Expr
}

// In is X IN (List) or, if Query is not nil, X IN (Query).
type In struct {
	Span
	X     Expr
	List  []Expr
	Query *Query
}

// Exists is EXISTS (Query).
type Exists struct {
	Span
	Query *Query
}

// Subquery is a query used as one value.
type Subquery struct {
	Span
	Query *Query
}

// Quantified is X Op ALL (Query) or X Op ANY (Query), where Op names a comparison.
type Quantified struct {
	Span
	X     Expr
	Op    string
	All   bool
	Query *Query
}

func (*Literal) expr()    {}
func (*Parameter) expr()  {}
func (*Interval) expr()   {}
func (*Name) expr()       {}
func (*Field) expr()      {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Call) expr()       {}
func (*Lambda) expr()     {}
func (*In) expr()         {}
func (*Exists) expr()     {}
func (*Subquery) expr()   {}
func (*Quantified) expr() {}
