package expr

import (
	"iter"
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Nodes yields e and all its subexpressions, parents first and a shared node once. A nil e has none.
func (e *Expr) Nodes() iter.Seq[*Expr] {
	return xslices.PreOrder(e, func(e *Expr) []*Expr { return e.Args })
}

// Columns returns the indexes of the columns that e reads, in ascending order.
func (e *Expr) Columns() []int {
	var columns []int
	for n := range e.Nodes() {
		if n.Op == Column {
			columns = append(columns, n.Index)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Volatility returns that of the most volatile function in e.
func (e *Expr) Volatility() Volatility {
	most := Immutable
	for n := range e.Nodes() {
		if n.Op == Call {
			most = max(most, n.Impl.Volatility)
		}
	}
	return most
}

// CanFail reports whether e may raise an error for some row, as 1 / x does. The planner must not move such an expression
// upstream of a filter or join, where it would see rows that the query as written keeps from it.
func (e *Expr) CanFail() bool {
	for n := range e.Nodes() {
		if n.Op == Call && !n.Lenient && !n.Impl.Total {
			return true
		}
	}
	return false
}

// Rewrite returns e with f applied to each node, from the leaves up. f must keep a node's type.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	return transformer(func(*Expr) *Expr { return nil }, f)(e)
}

// RewriteAll is Rewrite for several expressions, which visits what they share only once.
func RewriteAll(exprs []*Expr, f func(*Expr) *Expr) []*Expr {
	return xslices.Map(exprs, transformer(func(*Expr) *Expr { return nil }, f))
}

// Replace returns e with by(part) in place of each outermost part for which that is not nil.
func (e *Expr) Replace(by func(*Expr) *Expr) *Expr {
	return transformer(by, func(e *Expr) *Expr { return e })(e)
}

// transformer returns a function that visits each node once. If down returns nil for a node, its arguments are transformed and the result goes through up.
func transformer(down, up func(*Expr) *Expr) func(*Expr) *Expr {
	done := map[*Expr]*Expr{nil: nil}
	var visit func(*Expr) *Expr
	visit = func(e *Expr) *Expr {
		result, ok := done[e]
		if !ok {
			if result = down(e); result == nil {
				result = up(e.WithArgs(xslices.Map(e.Args, visit)))
			}
			done[e] = result
		}
		return result
	}
	return visit
}

// WithArgs returns e over other arguments of the same types.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	if slices.Equal(args, e.Args) {
		return e
	}
	changed := *e
	changed.Args = args
	return &changed
}

// Equal reports whether two expressions always have the same value.
func (e *Expr) Equal(other *Expr) bool {
	var ids Identities
	if e == nil || other == nil || e == other {
		return e == other
	}
	return e.Op == other.Op && (e.Op != Column || e.Index == other.Index) && ids.Of(e) == ids.Of(other)
}

// Identities numbers expressions so that equal ones get the same number (hash-consing). Its zero value is ready to use.
type Identities struct {
	byNode  map[*Expr]int
	byShape map[shape]int
}

// shape is a node with its arguments replaced by their numbers.
type shape struct {
	op        Op
	index     int
	lenient   bool
	name, typ string
	variant   string
	zone      string
	content   string
	unique    *Expr
}

// Of returns e's number.
func (ids *Identities) Of(e *Expr) int {
	if ids.byNode == nil {
		ids.byNode, ids.byShape = map[*Expr]int{}, map[shape]int{}
	}
	id, ok := ids.byNode[e]
	if !ok {
		s := ids.shapeOf(e)
		if id, ok = ids.byShape[s]; !ok {
			id = len(ids.byShape)
			ids.byShape[s] = id
		}
		ids.byNode[e] = id
	}
	return id
}

func (ids *Identities) shapeOf(e *Expr) shape {
	s := shape{op: e.Op, index: e.Index, lenient: e.Lenient, variant: e.Variant, typ: e.Type.Key()}
	var content []byte
	switch e.Op {
	case Literal:
		content = appendLiteral(nil, e)
	case Call:
		s.name, s.zone = e.Name, e.Zone.String()
		if e.Impl.Volatility == PerRow { // two calls of RAND differ
			s.unique = e
		}
		if e.Lambda != nil {
			s.index, content = len(e.Lambda.Params), tuple.AppendInt(content, int64(ids.Of(e.Lambda.Body)))
		}
	}
	for _, arg := range e.Args {
		if arg.Op == Literal { // spelled out, so that a long list does not take a number for each
			content = appendLiteral(append(append(tuple.AppendInt(content, -1), arg.Type.Key()...), 0), arg)
		} else {
			content = tuple.AppendInt(content, int64(ids.Of(arg)))
		}
	}
	s.content = column.AsString(content)
	return s
}

func appendLiteral(dst []byte, e *Expr) []byte {
	sign := byte('+')
	if e.Type.Kind.Layout() == column.Floats && !e.IsNull() && math.Signbit(e.Value.Floats[0]) {
		sign = '-' // a tuple does not tell -0.0 from 0.0
	}
	return append(tuple.AppendValue(dst, e.Value, 0), sign)
}
