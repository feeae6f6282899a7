package extsort

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
)

func TestSorterOrdersAndNets(t *testing.T) {
	const workers, batches = 3, 20
	for _, c := range []struct {
		changes, longest, shared int
		budget                   int64 // zero for no account
	}{
		{60, 3, 0, 0}, {600, 2, 7, 1}, {6000, 30, 20, 0}, {120, 9, 2 * diskBlockBytes, 1},
		{30_000, 30, 0, 1}, {30_000, 30, 0, 200 << 10}, {3 * leastCompacted, 8, 90, 0}, {3 * leastCompacted, 8, 5, 100 << 10},
	} {
		random, b := rand.New(rand.NewPCG(1, uint64(c.changes))), &engine.Batch{Workers: workers}
		var s Sorter
		if c.budget > 0 {
			s.UseAccount(&spill.Account{Config: spill.Config{Pool: new(spill.Pool), Budget: c.budget, Dir: t.TempDir()}})
		}
		inputs, want := []*Input{s.NewInput(), s.NewInput(), s.NewInput()}, map[string]int64{}
		for range batches {
			keys, counts := make([]string, c.changes/batches), make([]int64, c.changes/batches)
			for i := range keys {
				key := []byte(strings.Repeat("=", c.shared))
				for range random.IntN(c.longest + 1) {
					key = append(key, "\x00a\xff"[random.IntN(3)])
				}
				keys[i], counts[i] = string(key), int64(1-2*random.IntN(2))
				want[keys[i]] += counts[i]
			}
			must(t, b.Run(len(keys), func(t engine.Task) error { return inputs[t.Worker].Add([]byte(keys[t.Part]), counts[t.Part]) }))
			must(t, s.Compact(b))
		}
		size := s.StateSize()
		if c.changes > 600 && (size.Disk > 0) != (c.budget > 0) {
			t.Errorf("%+v: the size is %+v", c, size)
		} else if size.Rows > 2*leastCompacted {
			t.Errorf("%+v: %d changes are held for %d keys", c, size.Rows, len(want))
		}
		maps.DeleteFunc(want, func(_ string, count int64) bool { return count == 0 })
		sorted, err := s.Sort(b)
		must(t, err)
		for range 2 {
			var keys []string
			for key, count := range sorted.All(b) {
				if keys = append(keys, string(key)); count != want[string(key)] {
					t.Fatalf("%+v: %q has the count %d, want %d", c, key, count, want[string(key)])
				}
			}
			if !slices.Equal(keys, slices.Sorted(maps.Keys(want))) {
				t.Errorf("%+v: got %d keys, of %d, or not in order", c, len(keys), len(want))
			}
		}
		if must(t, cmp.Or(sorted.Err(), s.Clear())); s.StateSize() != (engine.StateSize{}) {
			t.Errorf("%+v: %+v is left", c, s.StateSize())
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
