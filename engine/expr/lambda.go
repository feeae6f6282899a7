package expr

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// Lambda is an expression that a Call's kernel evaluates for itself, as LIST_TRANSFORM does for each element.
//
// Its body is closed: its columns are the parameters and then the values that it captured, which are the call's last
// arguments. So the planner sees all that the call reads, and rewrites it like any other.
type Lambda struct {
	Params   []column.Field
	Captured int
	Body     *Expr
}

// NewLambda closes a body over its parameters, which are columns, and returns the values that it captures.
func NewLambda(params []*Expr, body *Expr) (l *Lambda, captured []*Expr) {
	paramOf := func(e *Expr) int {
		return slices.IndexFunc(params, func(p *Expr) bool { return e.Op == Column && e.Index == p.Index })
	}
	// What reads no parameter is computed once a row, unless that could raise an error in a branch that is never taken.
	staysInside := map[*Expr]bool{}
	body = body.Rewrite(func(e *Expr) *Expr {
		staysInside[e] = paramOf(e) >= 0 || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return staysInside[arg] }) ||
			e.Op == Call && (e.Impl.Volatility == PerRow || e.Impl.Volatility == Immutable && !e.Impl.Total && !e.Lenient)
		return e
	})
	l = &Lambda{}
	var ids Identities
	places := map[int]int{}
	l.Body = body.Replace(func(e *Expr) *Expr {
		if i := paramOf(e); i >= 0 {
			return NewColumn(i, e.Name, e.Type)
		} else if staysInside[e] || e.Op == Literal && e.Name == "" { // a secret is captured, so that folding keeps the result secret
			return nil
		}
		if _, ok := places[ids.Of(e)]; !ok {
			places[ids.Of(e)], captured = len(params)+len(captured), append(captured, e)
		}
		return NewColumn(places[ids.Of(e)], "", e.Type)
	})
	for _, p := range params {
		l.Params = append(l.Params, column.Field{Name: p.Name, Type: p.Type})
	}
	l.Captured = len(captured)
	return l, captured
}

// OpenLambda returns the arguments of a call as they were written, and its lambda's body with what it captured put back.
func (e *Expr) OpenLambda() (args []*Expr, body *Expr) {
	l := e.Lambda
	written := len(e.Args) - l.Captured
	return e.Args[:written], l.Body.Replace(func(part *Expr) *Expr {
		if part.Op == Column && part.Index >= len(l.Params) {
			return e.Args[written+part.Index-len(l.Params)]
		}
		return nil
	})
}

// EvalWithin evaluates the first expression for some rows of a chunk, on behalf of a kernel. It uses the kernel's clock, random
// numbers and arena, so the strings of the result outlive the next call, although the vector does not.
func (p *Program) EvalWithin(c *Context, in *column.Chunk, rows []int32) (*column.Vector, []Fault) {
	p.Load(in)
	p.context.Arena, p.context.Now, p.context.Rand = c.Arena, c.Now, c.Rand
	result := p.Eval(0, rows)
	c.Arena, p.context.Arena = p.context.Arena, column.Arena{}
	return result, p.Faults()
}
