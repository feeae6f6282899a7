package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Each test does the same random operations to a structure and to a map.
const steps = 30_000

// randomKey returns one of a few hundred keys, both short and long.
func randomKey(r *rand.Rand) string {
	n := r.IntN(400)
	return strings.Repeat("k", n%40) + fmt.Sprint(n)[1:]
}

func TestTableAgreesWithMap(t *testing.T) {
	r, model := rand.New(rand.NewPCG(1, 1)), map[string]int32{}
	var table Table
	for step := range steps {
		key := randomKey(r)
		id, known := model[key]
		if got := table.Find([]byte(key)); known && got != id || !known && got != None {
			t.Fatalf("step %d: %q has id %d, want %d (known: %v)", step, key, got, id, known)
		}
		switch {
		case step%10_000 == 0:
			table.Reset()
			clear(model)
		case known && r.IntN(4) > 0:
			table.Remove(id)
			delete(model, key)
		default:
			keys := [][]byte{[]byte(key), []byte(randomKey(r)), []byte(key)}
			for i, id := range table.InternAll(nil, keys) {
				if was, ok := model[string(keys[i])]; ok && was != id || string(table.Key(id)) != string(keys[i]) {
					t.Fatalf("step %d: %q was given id %d, which holds %q", step, keys[i], id, table.Key(id))
				}
				model[string(keys[i])] = id
			}
		}
		if table.Len() != len(model) {
			t.Fatalf("step %d: %d keys, want %d", step, table.Len(), len(model))
		}
	}
	if table.Bytes() > 100_000 {
		t.Errorf("%d keys take %d bytes: the arena is not compacted", table.Len(), table.Bytes())
	}
}

func TestTreesAgreeWithSortedMap(t *testing.T) {
	r, models := rand.New(rand.NewPCG(2, 2)), [3]map[string]int64{{}, {}, {}}
	var trees Trees
	values := func(entries func(func(int32) bool)) (all []string) {
		for entry := range entries {
			all = append(all, string(trees.Value(entry)))
		}
		return all
	}
	for step := range steps / 10 {
		owner, key := int32(r.IntN(len(models))), randomKey(r)
		model, count := models[owner], int64(1+r.IntN(3))
		if model[key] > 0 && r.IntN(2) == 0 {
			count = -model[key]
		}
		trees.Add(owner, []byte(key), count)
		if model[key] += count; model[key] == 0 {
			delete(model, key)
		}
		if step%1000 == 999 {
			trees.Clear(owner)
			clear(model)
		}
		sorted := slices.Sorted(maps.Keys(model))
		split, _ := slices.BinarySearch(sorted, key)
		below := values(trees.Descend(owner, []byte(key)))
		slices.Reverse(below)
		if !slices.Equal(values(trees.Ascend(owner, []byte(key))), sorted[split:]) || key != "" && !slices.Equal(below, sorted[:split]) {
			t.Fatalf("step %d: walking from %q does not give %q", step, key, sorted)
		}
		var place int64
		for _, want := range sorted {
			if got := string(trees.Value(trees.At(owner, place))); got != want {
				t.Fatalf("step %d: place %d holds %q, want %q", step, place, got, want)
			}
			place += model[want]
		}
		if trees.Total(owner) != place {
			t.Fatalf("step %d: the total is %d, want %d", step, trees.Total(owner), place)
		}
	}
}

func TestALargeTreeGrowsAndShrinks(t *testing.T) {
	const n = 20_000
	value := func(i int) []byte { return fmt.Appendf(nil, "a long shared prefix %06d", i) }
	r := rand.New(rand.NewPCG(5, 5))
	var trees Trees
	for _, i := range r.Perm(n) {
		trees.Add(0, value(i), 1)
	}
	for _, i := range r.Perm(n) {
		if i%100 != 0 {
			trees.Add(0, value(i), -1)
		}
	}
	for place := range n / 100 {
		if got, want := trees.Value(trees.At(0, int64(place))), value(100*place); !slices.Equal(got, want) {
			t.Fatalf("place %d holds %q, want %q", place, got, want)
		}
	}
	if first, last := trees.Value(trees.First(0)), trees.Value(trees.Last(0)); !slices.Equal(first, value(0)) || !slices.Equal(last, value(n-100)) {
		t.Errorf("the set runs from %q to %q", first, last)
	}
}

func TestTimersAgreeWithScan(t *testing.T) {
	r, model := rand.New(rand.NewPCG(3, 3)), map[int32]int64{}
	var timers Timers
	frontier := int64(-50_000) // it crosses zero, where the highest bit changes
	for step := range steps {
		switch id := int32(r.IntN(50)); r.IntN(5) {
		case 0:
			timers.Cancel(id)
			delete(model, id)
		case 1:
			frontier += int64(r.IntN(30))
			var want []int32
			for id, at := range model {
				if at < frontier {
					want = append(want, id)
					delete(model, id)
				}
			}
			mayBeDue, got := timers.MayBeDue(frontier), timers.Expire(nil, frontier)
			slices.Sort(want)
			if slices.Sort(got); !slices.Equal(got, want) || len(want) > 0 && !mayBeDue {
				t.Fatalf("step %d: due at %d are %v (foreseen: %v), want %v", step, frontier, got, mayBeDue, want)
			}
		default:
			model[id] = frontier - 20 + int64(r.IntN(500))
			timers.Set(id, model[id])
		}
	}
	if timers.waiting > 1000 {
		t.Errorf("%d entries wait for %d timers", timers.waiting, len(model))
	}
}

func TestListsKeepTheirOrder(t *testing.T) {
	r, models := rand.New(rand.NewPCG(4, 4)), [3][]int32{}
	var lists Lists
	for step := range steps {
		member := int32(r.IntN(30))
		owner := member % int32(len(models))
		if i := slices.Index(models[owner], member); i >= 0 {
			lists.Remove(owner, member)
			models[owner] = slices.Delete(models[owner], i, i+1)
		} else {
			lists.Add(owner, member)
			models[owner] = append(models[owner], member)
		}
		if got := slices.Collect(lists.Members(owner)); !slices.Equal(got, models[owner]) {
			t.Fatalf("step %d: the list is %v, want %v", step, got, models[owner])
		}
	}
}
