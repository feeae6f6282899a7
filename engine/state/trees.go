package state

import (
	"bytes"
	"iter"
)

// Trees holds a sorted multiset of byte strings for each owner's id. An entry is a distinct
// string with its count, which may be negative while a batch is being applied. Each set
// is a treap whose priorities are hashes of the entries' ids.
type Trees struct {
	entries Slab
	// Links hold an id plus one. nodes[0] stands for none, and stays zero.
	roots []int32
	nodes []node
}

type node struct {
	children     [2]int32
	count, total int64 // total sums the counts of the subtree
}

const left, right = 0, 1

func priority(n int32) uint64 { return fold(uint64(n)+0x2545F4914F6CDD1D, 0x9E3779B97F4A7C15) }

// Add changes the count of value in an owner's set. It returns the entry's id,
// or None if the count is now zero and the entry gone.
func (t *Trees) Add(owner int32, value []byte, count int64) (entry int32) {
	if count == 0 {
		return None
	}
	t.roots = Grown(t.roots, int(owner)+1)
	t.roots[owner], entry = t.add(t.roots[owner], value, count)
	return entry
}

func (t *Trees) add(n int32, value []byte, count int64) (root, entry int32) {
	if n == 0 {
		entry = t.entries.Add(value)
		t.nodes = Grown(t.nodes, int(entry)+2)
		t.nodes[entry+1] = node{count: count, total: count}
		return entry + 1, entry
	}
	t.nodes[n].total += count
	order := bytes.Compare(value, t.Value(n-1))
	if order == 0 {
		if t.nodes[n].count += count; t.nodes[n].count != 0 {
			return n, n - 1
		}
		t.entries.Remove(n - 1)
		return t.join(t.nodes[n].children[left], t.nodes[n].children[right]), None
	}
	side := (order + 1) / 2
	child, entry := t.add(t.nodes[n].children[side], value, count)
	t.nodes[n].children[side] = child
	if child == 0 || child != entry+1 || priority(child) <= priority(n) {
		return n, entry
	}
	t.nodes[n].children[side], t.nodes[child].children[1-side] = t.nodes[child].children[1-side], n
	t.sum(n)
	t.sum(child)
	return child, entry
}

// join returns one tree of two, where all of a sorts before all of b.
func (t *Trees) join(a, b int32) int32 {
	if a == 0 || b == 0 {
		return a + b
	}
	if priority(a) > priority(b) {
		t.nodes[a].children[right] = t.join(t.nodes[a].children[right], b)
		return t.sum(a)
	}
	t.nodes[b].children[left] = t.join(a, t.nodes[b].children[left])
	return t.sum(b)
}

func (t *Trees) sum(n int32) int32 {
	at := &t.nodes[n]
	at.total = at.count + t.nodes[at.children[left]].total + t.nodes[at.children[right]].total
	return n
}

func (t *Trees) root(owner int32) int32 {
	if int(owner) >= len(t.roots) {
		return 0
	}
	return t.roots[owner]
}

// Value returns an entry's bytes, which are valid until it is gone and must not be changed.
func (t *Trees) Value(entry int32) []byte { return t.entries.Get(entry) }

// Count returns an entry's count.
func (t *Trees) Count(entry int32) int64 { return t.nodes[entry+1].count }

// Total returns the sum of the counts in an owner's set.
func (t *Trees) Total(owner int32) int64 {
	if root := t.root(owner); root != 0 {
		return t.nodes[root].total
	}
	return 0
}

// First returns an owner's least entry, or None.
func (t *Trees) First(owner int32) int32 { return t.outermost(owner, left) }

// Last returns an owner's greatest entry, or None.
func (t *Trees) Last(owner int32) int32 { return t.outermost(owner, right) }

func (t *Trees) outermost(owner int32, side int) int32 {
	n := t.root(owner)
	for n != 0 && t.nodes[n].children[side] != 0 {
		n = t.nodes[n].children[side]
	}
	return n - 1
}

// At returns the entry that holds the place, from zero, in an owner's order, or None.
func (t *Trees) At(owner int32, place int64) int32 {
	n := t.root(owner)
	for n != 0 {
		at := t.nodes[n]
		switch before := t.nodes[at.children[left]].total; {
		case place < before:
			n = at.children[left]
		case place < before+at.count:
			return n - 1
		default:
			n, place = at.children[right], place-before-at.count
		}
	}
	return None
}

// Ascend yields an owner's entries from the first that is not less than from.
// The sets must not change meanwhile.
func (t *Trees) Ascend(owner int32, from []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) { t.walk(t.root(owner), from, left, yield) }
}

// Descend yields an owner's entries backwards from the last that is less than
// below, or from the very last if that is nil. The sets must not change meanwhile.
func (t *Trees) Descend(owner int32, below []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) { t.walk(t.root(owner), below, right, yield) }
}

// walk visits a subtree from one side, skipping what lies on that side of bound.
func (t *Trees) walk(n int32, bound []byte, side int, yield func(int32) bool) bool {
	for ; n != 0; n = t.nodes[n].children[1-side] {
		if bound != nil && (bytes.Compare(t.Value(n-1), bound) < 0) == (side == left) {
			continue
		}
		if !t.walk(t.nodes[n].children[side], bound, side, yield) || !yield(n-1) {
			return false
		}
		bound = nil
	}
	return true
}

// Clear empties an owner's set.
func (t *Trees) Clear(owner int32) {
	if root := t.root(owner); root != 0 {
		t.walk(root, nil, left, func(entry int32) bool {
			t.entries.Remove(entry)
			return true
		})
		t.roots[owner] = 0
	}
}

// Len returns the number of entries in all sets.
func (t *Trees) Len() int { return t.entries.Len() }

// IDs returns a number above the id of every entry.
func (t *Trees) IDs() int { return t.entries.IDs() }

// Reset empties every set, and keeps memory for reuse.
func (t *Trees) Reset() {
	t.entries.Reset()
	t.roots, t.nodes = t.roots[:0], t.nodes[:0]
}

// Bytes returns the memory in use.
func (t *Trees) Bytes() int64 { return t.entries.Bytes() + SliceBytes(t.roots) + SliceBytes(t.nodes) }
