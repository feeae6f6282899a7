package expr

import (
	"cmp"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Evaluate returns, as a literal, the value of an expression that reads no column and is Immutable.
func Evaluate(e *Expr) (*Expr, error) { return EvaluateAt(e, 0, 0) }

// EvaluateAt is Evaluate for any volatility, given the time of NOW() and a seed for RAND().
func EvaluateAt(e *Expr, now int64, seed uint64) (*Expr, error) {
	if e.Op == Literal {
		return e, nil
	}
	p := Compile(e)
	p.Seed(now, seed, 0)
	p.Load(&column.Chunk{Len: 1})
	value := p.Eval(0, column.AllRows(1))
	if faults := p.Faults(); len(faults) > 0 {
		return nil, faults[0].Err
	}
	return newLiteral(value), nil
}

// Fold returns e as a literal if all its arguments are literals and it is Immutable. An e that fails is
// returned unchanged, because the error should be raised only if a row reaches it.
func Fold(e *Expr) *Expr {
	if e.Op == Column || e.Op == Literal || !AllLiterals(e.Args) || e.Volatility() != Immutable {
		return e
	}
	value, err := Evaluate(e)
	if err != nil {
		return e
	}
	for _, arg := range e.Args { // a value computed from a secret is secret too, and is shown under the same name
		value.Name = cmp.Or(value.Name, arg.Name)
	}
	return value
}

// ValueAt returns one row of a vector as a literal.
func ValueAt(v *column.Vector, row int) *Expr {
	value := column.NewVector(v.Type, 0)
	value.Gather(v, []int32{int32(row)})
	return newLiteral(value)
}

// AllLiterals reports whether each of exprs is a literal.
func AllLiterals(exprs []*Expr) bool {
	return xslices.Every(exprs, func(e *Expr) bool { return e.Op == Literal })
}
