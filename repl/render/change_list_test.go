package render

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestChangeListSortsAndNets(t *testing.T) {
	for _, c := range []struct{ changes, longest, shared int }{{20, 3, 0}, {500, 2, 7}, {5000, 30, 20}, {3 * shortList, 8, 5}} {
		random := rand.New(rand.NewPCG(1, uint64(c.changes)))
		var list changeList
		want := map[string]int64{}
		for i := range c.changes {
			key := []byte(strings.Repeat("=", c.shared))
			for range random.IntN(c.longest + 1) {
				key = append(key, "\x00a\xff"[random.IntN(3)])
			}
			count := int64(1 - 2*random.IntN(2))
			list.add(key, count)
			if want[string(key)] += count; i%1000 == 0 {
				list.compact(3)
			}
		}
		if list.changes > shortList+1000 {
			t.Errorf("%+v: %d changes are held for %d keys", c, list.changes, len(want))
		}
		maps.DeleteFunc(want, func(_ string, count int64) bool { return count == 0 })
		var keys []string
		for key, count := range list.net(3) {
			if keys = append(keys, string(key)); count != want[string(key)] {
				t.Fatalf("%+v: %q has the count %d, want %d", c, key, count, want[string(key)])
			}
		}
		if !slices.Equal(keys, slices.Sorted(maps.Keys(want))) {
			t.Errorf("%+v: got %d keys, of %d, or not in order", c, len(keys), len(want))
		}
	}
}

func TestLongResultPrintsInOrder(t *testing.T) {
	rows := numbered(5*partRows, "k")
	want := newQuery(t, Result{Order: AsTheyCome}, Options{Format: CSV, Emit: Auto}).batch(rows...).close()
	slices.Reverse(rows)
	if got := newQuery(t, Result{Updating: true}, Options{Format: CSV, Emit: Final}).batch(rows...).close(); got != want {
		t.Errorf("got %d bytes that begin %.40q", len(got), got)
	}
}
