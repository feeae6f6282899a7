package expr

import (
	"errors"
	"slices"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
)

var bigint = column.BigInt.Type()

// hundredOver returns 100 / x, and counts the rows that it is asked for.
func hundredOver(x *Expr, calls *int) *Expr {
	return NewCall("100/", bigint, &Impl{New: func() Kernel {
		return func(c *Context, args []*column.Vector, rows []int32, out *column.Vector) {
			*calls += len(rows)
			for _, row := range rows {
				if args[0].Ints[row] == 0 {
					c.Fail(row, errors.New("division by zero"))
				} else {
					out.Ints[row] = 100 / args[0].Ints[row]
				}
			}
		}
	}}, x)
}

func load(p *Program) []int32 {
	x := column.VectorOf[int64](bigint, 0, 5, 0, 20)
	x.SetNull(2)
	p.Load(&column.Chunk{Len: 4, Columns: []*column.Vector{x, column.VectorOf(column.Boolean.Type(), false, true, true, false)}})
	return column.AllRows(4)
}

var x, guard = NewColumn(0, "x", bigint), NewColumn(1, "guard", column.Boolean.Type())

func TestBranchesNotTakenAreNotComputed(t *testing.T) {
	var calls int
	p := Compile(NewCoalesce(NewCase(guard, hundredOver(x, &calls), Const[int64](bigint, -1)), Const[int64](bigint, 7)))
	got := p.Eval(0, load(p))
	if want := []int64{-1, 20, 7, -1}; !slices.Equal(got.Ints, want) || calls != 1 || len(p.Faults()) > 0 {
		t.Errorf("got %v after %d calls, with faults %v; want %v after 1", got.Ints, calls, p.Faults(), want)
	}
}

func TestEqualSubexpressionsAreComputedOnce(t *testing.T) {
	var calls int
	p := Compile(NewCase(guard, hundredOver(x, &calls), Null(bigint)), hundredOver(x, &calls))
	rows := load(p)
	p.Eval(0, rows)
	got := p.Eval(1, rows)
	if faults := p.Faults(); calls != 3 || got.Ints[1] != 20 || got.Ints[3] != 5 || !got.IsNull(2) || len(faults) != 1 || faults[0].Row != 0 {
		t.Errorf("got %v with nulls %v after %d calls, and faults %v", got.Ints, got.Nulls, calls, faults)
	}
}

func TestLenientCallHidesOnlyItsOwnFaults(t *testing.T) {
	var calls int
	lenient := *hundredOver(x, &calls)
	lenient.Lenient = true
	p := Compile(&lenient, hundredOver(x, &calls))
	rows := load(p)
	if got := p.Eval(0, rows); !got.IsNull(0) || len(p.Faults()) > 0 {
		t.Errorf("the lenient call gave nulls %v and faults %v", got.Nulls, p.Faults())
	}
	if p.Eval(1, rows); len(p.Faults()) != 1 {
		t.Errorf("the strict call gave faults %v, want one", p.Faults())
	}
}

func TestAConditionIsComputedOnceForEachCode(t *testing.T) {
	var calls int
	isA := NewCall("is a", column.Boolean.Type(), &Impl{New: func() Kernel {
		return func(c *Context, args []*column.Vector, rows []int32, out *column.Vector) {
			for _, row := range rows {
				out.Bools[row] = args[0].Strings[row] == "a"
				if args[0].Strings[row] == "bad" {
					c.Fail(row, errors.New("bad"))
				} else {
					calls++
				}
			}
		}
	}}, NewColumn(0, "s", column.String.Type()))
	p := Compile(isA)
	selects := func(d *column.Dictionary, codes []int32, values ...string) []int32 {
		v := column.VectorOf(column.String.Type(), values...)
		v.Dictionary, v.Codes = d, codes
		p.Load(&column.Chunk{Len: v.Len, Columns: []*column.Vector{v}})
		return p.Select(0, column.AllRows(v.Len))
	}
	first := &column.Dictionary{Len: 3}
	for range 2 {
		got := selects(first, []int32{0, 1, 2, 0, 2}, "a", "b", "bad", "a", "bad")
		if !slices.Equal(got, []int32{0, 3}) || calls != 2 || len(p.Faults()) != 2 {
			t.Fatalf("selected %v after %d calls, with faults %v", got, calls, p.Faults())
		}
	}
	if got := selects(&column.Dictionary{Len: 3}, []int32{0, 1}, "b", "a"); !slices.Equal(got, []int32{1}) {
		t.Errorf("under another dictionary, selected %v", got)
	}
}
