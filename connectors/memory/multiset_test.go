package memory

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestMultisetCountsAsAMapDoes(t *testing.T) {
	for seed := range uint64(10) {
		r, keys := rand.New(rand.NewPCG(seed, 0)), 2<<seed
		m, want := multiset{}, map[string]int{}
		for step := range 20_000 {
			key := strconv.Itoa(r.IntN(keys))
			if removes := r.IntN(10) < 3+step/2000%2*6; !removes { // it grows and shrinks by turns
				m.add(key, key)
				want[key]++
			} else if _, copies := m.find(key); copies != want[key] {
				t.Fatalf("seed %d, step %d: %d copies of %s, not %d", seed, step, copies, key, want[key])
			} else if copies > 0 {
				m.remove(key)
				want[key]--
			}
			m.compact()
		}
	}
}
