package tuple_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

func drawKeys(t *rapid.T, c *column.Chunk) (keys []tuple.SortKey) {
	for _, i := range rapid.Permutation(column.AllRows(len(c.Columns))).Draw(t, "columns") {
		keys = append(keys, tuple.SortKey{Column: int(i), Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls first")})
	}
	return keys
}

func TestDecodeOrderUndoesEncodeOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, rows := drawChunk(t, 3), column.AllRows(3)
		keys, decoded := drawKeys(t, c), column.NewChunk(c.Types())
		tuples := new(tuple.Encoder).EncodeOrder(c.Columns, keys, rows)
		tuple.DecodeOrder(decoded.Columns, keys, tuples, new(column.Arena))
		if !slices.EqualFunc(new(tuple.Encoder).Encode(decoded.Columns, rows), new(tuple.Encoder).Encode(c.Columns, rows), bytes.Equal) {
			t.Fatal("the rows differ")
		}
		if rest := slices.Concat(tuples...); len(rest) > 0 {
			t.Fatalf("%x is left", rest)
		}
	})
}

func TestAGreaterHeadSortsLater(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawChunk(t, 2)
		keys := drawKeys(t, c)
		heads, orders := tuple.Heads(nil, c.Columns, keys[0], 2), new(tuple.Encoder).EncodeOrder(c.Columns, keys, column.AllRows(2))
		if (heads[0] > heads[1] || heads[0] > tuple.Head(orders[1])) && bytes.Compare(orders[0], orders[1]) <= 0 {
			t.Fatalf("the heads are %x for %x", heads, orders)
		}
	})
}

func TestSorterPutsTheLeastFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := bytes.Repeat([]byte{7}, rapid.IntRange(0, 12).Draw(t, "prefix"))
		var strings [][]byte
		var entries []tuple.SortEntry
		for i := range rapid.IntRange(0, 300).Draw(t, "count") {
			s := slices.Concat(prefix, rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0xFF}), 0, 10).Draw(t, "string"))
			strings, entries = append(strings, s), append(entries, tuple.SortEntry{Head: tuple.Head(s), Ref: uint64(i)})
		}
		n := rapid.IntRange(0, len(strings)).Draw(t, "first")
		scratch := rapid.SampledFrom([]*tuple.SortScratch{nil, {}}).Draw(t, "scratch")
		tuple.Sorter{Bytes: func(ref uint64) []byte { return strings[ref] }, Scratch: scratch}.SortFirst(entries, n)
		for i, want := range slices.SortedFunc(slices.Values(strings), bytes.Compare)[:n] {
			if got := strings[entries[i].Ref]; !bytes.Equal(got, want) {
				t.Fatalf("place %d has %x, want %x", i, got, want)
			}
		}
	})
}
