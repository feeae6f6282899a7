package aggregate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
)

func TestOrderedDistinctKeepsTheFirstOfEachValue(t *testing.T) {
	const rows, letters = 600, "abcdefgh"
	f, _ := Lookup("listagg")
	bound, err := f.Bind(function.Env{}, []*expr.Expr{expr.NewColumn(0, "s", column.String.Type())})
	if err != nil {
		t.Fatal(err)
	}
	calls := []Call{{Function: bound, Args: []int{0}, Distinct: true, Filter: NoFilter, Order: []tuple.SortKey{{Column: 1}}}}
	random, both := rand.New(rand.NewPCG(1, 0)), []int32{0, 1}
	partial := NewGroups(calls, Mode{Partial: true})
	for round := range 10 {
		c, groups := column.NewChunk([]column.Type{column.String.Type(), column.BigInt.Type()}), make([]int32, rows)
		c.Reset(rows)
		var want [2][]string
		for place, row := range random.Perm(rows) {
			s, group := string(letters[random.IntN(len(letters))]), random.Int32N(2)
			c.Columns[0].Strings[row], c.Columns[1].Ints[row], groups[row] = s, int64(place), group
			if !slices.Contains(want[group], s) {
				want[group] = append(want[group], s)
			}
		}
		partial.Grow(2)
		for part := range slices.Chunk(column.AllRows(rows), 100) {
			partial.Add(c, part, groups)
		}
		total, out := NewGroups(calls, Mode{}), column.NewVector(bound.Type, 0)
		total.Grow(2)
		total.Merge(both, partial, both)
		if err := total.Result(both, []*column.Vector{out}); err != nil || out.Strings[0] != strings.Join(want[0], ",") || out.Strings[1] != strings.Join(want[1], ",") {
			t.Fatalf("round %d: got %q, %v; want %q", round, out.Strings, err, want)
		}
		if round%2 == 1 {
			partial.Clear(both)
			continue
		}
		if kept := partial.BufferedValues(); kept > rows/2 {
			t.Errorf("round %d: %d of %d rows were kept", round, kept, rows)
		}
		partial.Reset()
	}
}
