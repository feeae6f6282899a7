package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/engine/xslices"
)

func TestMergedListEqualsASortedSliceAndLeavesOldListsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		padding := strings.Repeat("-", rapid.SampledFrom([]int{0, blockBytes / 8, 3 * blockBytes}).Draw(t, "padding"))
		lists, wants := []rowList{{}}, [][]string{nil}
		for batch := range 8 {
			changes := map[string]int64{}
			want := slices.Clone(wants[batch])
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 99), 0, 60).Draw(t, "keys") {
				key := fmt.Sprintf("%02d", n) + padding
				if at, held := slices.BinarySearch(want, key); held && rapid.Bool().Draw(t, "remove") {
					want = slices.Delete(want, at, at+1)
					changes[key]--
				} else {
					want = slices.Insert(want, at, key)
					changes[key]++
				}
			}
			list, _ := lists[batch].merged(func(yield func([]byte, int64) bool) {
				for _, key := range slices.Sorted(maps.Keys(changes)) {
					if changes[key] != 0 && !yield([]byte(key), changes[key]) {
						return
					}
				}
			})
			lists, wants = append(lists, list), append(wants, want)
		}
		for i, list := range lists {
			want := wants[i]
			from := rapid.IntRange(0, len(want)).Draw(t, "from")
			if got := xslices.Map(list.slice(int64(from), list.end()), func(row []byte) string { return string(row) }); !slices.Equal(got, want[from:]) {
				t.Fatalf("after batch %d, got %.2q, want %.2q", i, got, want[from:])
			}
			key := fmt.Sprintf("%02d", from)
			if before, _ := slices.BinarySearch(want, key); list.before([]byte(key)) != int64(before) {
				t.Fatalf("%d rows are before %s, want %d", list.before([]byte(key)), key, before)
			}
		}
	})
}
