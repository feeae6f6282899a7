package column

import (
	"slices"
	"strings"
	"testing"
)

func TestCloneOutlivesItsSource(t *testing.T) {
	buffer := []byte("abc")
	lists := NewVector(ArrayOf(String.Type()), 2)
	lists.Children[0] = VectorOf(String.Type(), AsString(buffer[:1]), AsString(buffer[1:]))
	lists.Spans[1] = Span{0, 2}
	lists.SetNull(0)
	clone := (&Chunk{Len: 2, Columns: []*Vector{lists}, Weights: []int64{1, -1}}).Clone()
	copy(buffer, "xyz")

	got := clone.Columns[0]
	span := got.Spans[1]
	if elements := got.Children[0].Strings[span.Start:span.End]; !got.IsNull(0) || !slices.Equal(elements, []string{"a", "bc"}) || clone.Weight(1) != -1 {
		t.Errorf("the clone has nulls %v, elements %q and weights %v", got.Nulls, elements, clone.Weights)
	}
}

func TestArenaKeepsEveryString(t *testing.T) {
	var (
		arena Arena
		kept  []string
	)
	want := func(i int) string { return strings.Repeat(string(rune('a'+i%26)), i*i%5000) }
	for i := range 2000 {
		kept = append(kept, arena.Copy(want(i)))
	}
	for i, got := range kept {
		if got != want(i) {
			t.Fatalf("string %d was overwritten", i)
		}
	}
}
