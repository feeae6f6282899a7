// Package expr holds typed scalar expressions and evaluates them a chunk at a time.
// The functions that they call are declared in package function.
package expr

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// Op says what an expression does. A Call evaluates all its arguments; And, Or, Case and Coalesce evaluate only those they need.
type Op uint8

// The operations.
const (
	Column   Op = iota // reads column Index
	Literal            // is Value
	Call               // applies Impl to Args
	And                // of any number of Args, from left to right
	Or                 // likewise
	Case               // Args are pairs of a condition and a result, then the ELSE result
	Coalesce           // is the first of Args that is not NULL
)

// Expr is a typed expression. It is never changed once built, so trees may share nodes.
type Expr struct {
	Op   Op
	Type column.Type
	Args []*Expr
	// Name identifies a Call's function: calls with the same name, variant, zone, type and
	// arguments are taken to be equal, so a kernel must depend on nothing else.
	// For a Column it is only a label, and
	// a Literal has one only if its value is a secret, to be shown in its place.
	Name  string
	Index int
	Value *column.Vector // of one row
	Impl  *Impl
	// Variant records anything else about how a Call was written that its kernel depends on, such as which arguments were marked
	// as JSON. The arguments cannot be relied on to show that, because a rewrite may replace them.
	Variant string
	// Zone is the session's time zone if a Call's kernel may read it, and otherwise nil.
	Zone *time.Location
	// Lambda is set for a Call that evaluates one.
	Lambda *Lambda
	// Lenient makes a Call give NULL where its own kernel fails, as TRY_CAST does.
	Lenient bool
}

// Impl is a function bound to its arguments' types.
type Impl struct {
	// New returns a kernel for one worker, which may keep scratch space and caches.
	New func() Kernel
	// SeesNulls gives the kernel rows with NULL arguments too. Otherwise the result of such a row is NULL.
	SeesNulls bool
	// BoundArgs counts the last arguments, which are constants that the kernel already holds. It is not given them.
	BoundArgs int
	// Total promises that the kernel never fails, which lets the planner move the call. It is always safe to leave it unset.
	Total      bool
	Volatility Volatility
}

// Volatility says when a function may give another result for the same arguments.
type Volatility uint8

// The volatilities, from the least to the most volatile.
const (
	Immutable Volatility = iota
	PerBatch             // NOW()
	PerRow               // RAND()
)

// NewColumn returns a reference to a column.
func NewColumn(index int, name string, t column.Type) *Expr {
	return &Expr{Op: Column, Type: t, Name: name, Index: index}
}

// newLiteral returns the constant that a vector of one row holds.
func newLiteral(value *column.Vector) *Expr {
	return &Expr{Op: Literal, Type: value.Type, Value: value}
}

// Const returns a constant of a flat type.
func Const[T column.Scalar](t column.Type, value T) *Expr {
	return newLiteral(column.VectorOf(t, value))
}

// Bool returns TRUE or FALSE.
func Bool(value bool) *Expr { return Const(column.Boolean.Type(), value) }

// Null returns a NULL of the given type.
func Null(t column.Type) *Expr {
	v := column.NewVector(t, 1)
	v.SetNull(0)
	return newLiteral(v)
}

// NewCall returns a call of impl.
func NewCall(name string, t column.Type, impl *Impl, args ...*Expr) *Expr {
	return &Expr{Op: Call, Type: t, Name: name, Impl: impl, Args: args}
}

// NewAnd returns the conjunction of terms: TRUE if there are none.
func NewAnd(terms ...*Expr) *Expr { return flatten(And, terms) }

// NewOr returns the disjunction of terms: FALSE if there are none.
func NewOr(terms ...*Expr) *Expr { return flatten(Or, terms) }

func flatten(op Op, terms []*Expr) *Expr {
	var flat []*Expr
	for _, term := range terms {
		flat = append(flat, term.Terms(op)...)
	}
	switch len(flat) {
	case 0:
		return Bool(op == And)
	case 1:
		return flat[0]
	}
	return &Expr{Op: op, Type: column.Boolean.Type(), Args: flat}
}

// Terms returns the conjuncts of e if op is And, or its disjuncts if op is Or. A nil e has none.
func (e *Expr) Terms(op Op) []*Expr {
	switch {
	case e == nil || e.IsBool(op == And):
		return nil
	case e.Op == op:
		return slices.Clip(e.Args)
	}
	return []*Expr{e}
}

// NewCase returns a CASE over conditions and results in turn, then the ELSE result.
// The results must have one type.
func NewCase(args ...*Expr) *Expr {
	return &Expr{Op: Case, Type: args[len(args)-1].Type, Args: args}
}

// NewCoalesce returns the first of args that is not NULL. They must have one type.
func NewCoalesce(args ...*Expr) *Expr { return &Expr{Op: Coalesce, Type: args[0].Type, Args: args} }

// IsNull reports whether e is the constant NULL.
func (e *Expr) IsNull() bool { return e.Op == Literal && e.Value.IsNull(0) }

// IsBool reports whether e is the given boolean constant.
func (e *Expr) IsBool(value bool) bool {
	return e.Op == Literal && e.Type.Kind == column.Boolean && !e.IsNull() && e.Value.Bools[0] == value
}

// IsCall reports whether e calls the named function.
func (e *Expr) IsCall(name string) bool { return e.Op == Call && e.Name == name }
