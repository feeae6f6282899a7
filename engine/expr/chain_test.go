package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
)

func integer(n int) *Expr { return Const(column.Int.Type(), int64(n)) }

// compared returns a = b, a <> b or a < b, and counts the rows that it is computed for.
func compared(name string, a, b *Expr, computed *int) *Expr {
	return NewCall(name, column.Boolean.Type(), &Impl{Total: true, New: func() Kernel {
		return func(_ *Context, args []*column.Vector, rows []int32, out *column.Vector) {
			*computed += len(rows)
			for _, row := range rows {
				x, y := args[0].Ints[row], args[1].Ints[row]
				out.Bools[row] = name == "=" && x == y || name == "<>" && x != y || name == "<" && x < y
			}
		}
	}}, a, b)
}

// nonZero fails for zero.
func nonZero(x *Expr) *Expr {
	return NewCall("non-zero", x.Type, &Impl{New: func() Kernel {
		return func(c *Context, args []*column.Vector, rows []int32, out *column.Vector) {
			for _, row := range rows {
				if out.Ints[row] = args[0].Ints[row]; out.Ints[row] == 0 {
					c.Fail(row, errors.New("zero"))
				}
			}
		}
	}}, x)
}

// nested returns a chain as short ones within each other.
func nested(e *Expr) *Expr {
	if len(e.Args) <= 11 {
		return e
	}
	return e.WithArgs(append(slices.Clone(e.Args[:10]), nested(e.WithArgs(e.Args[10:]))))
}

func TestLongChainsEqualShortOnes(t *testing.T) {
	a, b := NewColumn(0, "a", column.Int.Type()), NewColumn(1, "b", column.Int.Type())
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		op, name, within := []Op{And, Or, Case}[seed%3], "=", NewAnd
		if op == And {
			name, within = "<>", NewOr
		}
		test := func(name string, key *Expr) *Expr { return compared(name, key, integer(r.IntN(300)), new(int)) }
		shapes := []func() *Expr{
			func() *Expr { return test(name, a) },
			func() *Expr { return test(name, nonZero(a)) },
			func() *Expr { return within(test(name, a), compared(name, integer(r.IntN(3)), b, new(int))) },
			func() *Expr { return within(test(name, a), test(name, nonZero(b))) },
			func() *Expr { return within(test("<", a), test(name, NewCoalesce(b, integer(r.IntN(300))))) },
		}
		var args []*Expr
		for range 3 {
			shape := shapes[r.IntN(len(shapes))]
			for range r.IntN(2*longChain) + 1 {
				if args = append(args, shape()); op == Case {
					args = append(args, []*Expr{integer(r.IntN(9)), nonZero(b), Null(a.Type)}[r.IntN(3)])
				}
			}
		}
		chain := &Expr{Op: op, Type: column.Boolean.Type(), Args: args}
		if op == Case {
			chain = NewCase(append(args, a)...)
		}
		long, short := Compile(chain), Compile(nested(chain))
		for range 4 {
			c := column.NewChunk([]column.Type{a.Type, b.Type})
			c.Len = 1 + r.IntN(200)
			for i, v := range c.Columns {
				v.Reset(c.Len)
				for row := range c.Len {
					if v.Ints[row] = r.Int64N([]int64{300, 3}[i]); r.IntN(10) == 0 {
						v.SetNull(row)
					}
				}
			}
			filters := op != Case && r.IntN(2) == 0
			if got, want := outcome(long, c, filters), outcome(short, c, filters); got != want {
				t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got, want)
			}
		}
	}
}

func outcome(p *Program, c *column.Chunk, filters bool) (shown string) {
	if p.Load(c); filters {
		return fmt.Sprint(p.Select(0, column.AllRows(c.Len)), p.Faults())
	}
	out := p.Eval(0, column.AllRows(c.Len))
	for row := range c.Len {
		switch {
		case out.IsNull(row):
			shown += "NULL "
		case out.Type.Kind == column.Boolean:
			shown += fmt.Sprint(out.Bools[row], " ")
		default:
			shown += fmt.Sprint(out.Ints[row], " ")
		}
	}
	return shown + fmt.Sprint(p.Faults())
}

func TestLongChainCostsLittleATerm(t *testing.T) {
	const terms = 1000
	c := &column.Chunk{Len: column.ChunkRows, Columns: []*column.Vector{column.NewVector(column.Int.Type(), column.ChunkRows)}}
	for row := range c.Len {
		c.Columns[0].Ints[row] = int64(row)
	}
	for name, mostComputed := range map[string]int{"=": c.Len, "<": terms * c.Len} {
		var chain []*Expr
		computed := 0
		for i := range terms {
			chain = append(chain, compared(name, NewColumn(0, "a", column.Int.Type()), integer(i), &computed))
		}
		p := Compile(NewOr(chain...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		p.Load(c)
		p.Eval(0, column.AllRows(c.Len))
		runtime.ReadMemStats(&after)
		if bytes := (after.TotalAlloc - before.TotalAlloc) / terms; bytes > 500 || computed > mostComputed {
			t.Errorf("a chain of %s took %d bytes a term and %d comparisons", name, bytes, computed)
		}
	}
}
