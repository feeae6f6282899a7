package state

import (
	"bytes"
	"iter"
)

// Trees holds a sorted multiset of byte strings for each owner's id. An entry is a distinct
// string with its count, which may be negative while a batch is being applied.
// Each set is a B-tree: see trees_node.go.
type Trees struct {
	entries Slab
	counts  []int64 // by entry
	roots   []item  // by owner
	nodes   nodePool
}

// Add changes the count of value in an owner's set. It returns the entry's id,
// or None if the count is now zero and the entry gone.
func (t *Trees) Add(owner int32, value []byte, count int64) (entry int32) {
	if count == 0 {
		return None
	}
	t.roots = Grown(t.roots, int(owner)+1)
	root, c := &t.roots[owner], treeChange{searchKey: newSearchKey(value), count: count}
	if root.absent() {
		*root = t.newEntry(&c)
	} else if t.add(root, &c); !c.overflow.absent() {
		*root = t.nodes.newNode([]item{*root, c.overflow})
	}
	t.noteAdded(owner, c.entry)
	return c.entry
}

// AddClamped is Add for a count that must not fall below zero. It reports whether it would have.
func (t *Trees) AddClamped(owner int32, value []byte, count int64) (underflow bool) {
	entry := t.Add(owner, value, count)
	if underflow = entry != None && t.Count(entry) < 0; underflow {
		t.Add(owner, value, -t.Count(entry))
	}
	return underflow
}

func (t *Trees) noteAdded(owner, entry int32) {
	if j := t.entries.tracker; j != nil && entry != None {
		j.add(entry)
		j.setOwner(entry, owner)
	}
}

// Touch notes that an entry's fields change: see Field.
func (t *Trees) Touch(entry int32) { t.entries.tracker.touch(entry) }

// noItem is never written.
var noItem item

func (t *Trees) root(owner int32) *item {
	if int(owner) >= len(t.roots) {
		return &noItem
	}
	return &t.roots[owner]
}

// Value returns an entry's bytes, which are valid until it is gone and must not be changed.
func (t *Trees) Value(entry int32) []byte { return t.entries.Get(entry) }

// Count returns an entry's count.
func (t *Trees) Count(entry int32) int64 { return t.counts[entry] }

// Total returns the sum of the counts in an owner's set.
func (t *Trees) Total(owner int32) int64 { return t.root(owner).total }

// First returns an owner's least entry, or None.
func (t *Trees) First(owner int32) int32 { return t.root(owner).entry() }

// Last returns an owner's greatest entry, or None.
func (t *Trees) Last(owner int32) int32 {
	it := t.root(owner)
	for it.size > 0 {
		it = &t.nodes.children(it)[it.size-1]
	}
	return it.entry()
}

// At returns the entry at an index in an owner's order, counting each copy, or None.
func (t *Trees) At(owner int32, place int64) int32 {
	it := t.root(owner)
	if place < 0 || place >= it.total {
		return None
	}
	for it.size > 0 {
		children := t.nodes.children(it)
		for ; place >= children[0].total; children = children[1:] {
			place -= children[0].total
		}
		it = &children[0]
	}
	return it.entry()
}

// Ascend yields an owner's entries from the first that is not less than from.
// That owner's set must not change meanwhile.
func (t *Trees) Ascend(owner int32, from []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if root, n := t.root(owner), newSearchKey(from); !root.absent() {
			t.ascend(root, &n, len(from) > 0, yield)
		}
	}
}

func (t *Trees) ascend(it *item, from *searchKey, bounded bool, yield func(int32) bool) bool {
	if it.size == 0 {
		return (bounded && t.compare(from, it) > 0) || yield(it.entry())
	}
	children := t.nodes.children(it)
	if bounded {
		children = children[t.search(children, from):]
	}
	for i := range children {
		if !t.ascend(&children[i], from, bounded && i == 0, yield) {
			return false
		}
	}
	return true
}

// Descend yields an owner's entries backwards from the last that is less than below,
// or from the very last if that is nil. That owner's set must not change meanwhile.
func (t *Trees) Descend(owner int32, below []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if root, n := t.root(owner), newSearchKey(below); !root.absent() {
			t.descend(root, &n, below != nil, yield)
		}
	}
}

func (t *Trees) descend(it *item, below *searchKey, bounded bool, yield func(int32) bool) bool {
	if it.size == 0 {
		return (bounded && t.compare(below, it) <= 0) || yield(it.entry())
	}
	children := t.nodes.children(it)
	last := len(children) - 1
	if bounded {
		last = t.search(children, below)
	}
	for i := last; i >= 0; i-- {
		if !t.descend(&children[i], below, bounded && i == last, yield) {
			return false
		}
	}
	return true
}

// compare orders a search key against the least entry of an item.
func (t *Trees) compare(n *searchKey, it *item) int {
	if order := n.prefix.compare(it.prefix); order != 0 {
		return order
	}
	return bytes.Compare(n.value, t.Value(it.entry()))
}

// search returns the last of items that does not start after a search key, or else the first.
func (t *Trees) search(items []item, n *searchKey) int {
	low, high := 0, len(items)
	for high-low > 1 {
		middle := int(uint(low+high) / 2)
		order := n.prefix.compare(items[middle].prefix)
		if order == 0 {
			order = t.compare(n, &items[middle])
		}
		if order < 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// Clear empties an owner's set.
func (t *Trees) Clear(owner int32) {
	if root := t.root(owner); !root.absent() {
		t.free(root)
		t.roots[owner] = item{}
	}
}

func (t *Trees) free(it *item) {
	if it.size == 0 {
		t.entries.Remove(it.entry())
		return
	}
	children := t.nodes.children(it)
	for i := range children {
		t.free(&children[i])
	}
	t.nodes.release(it)
}

// Len returns the number of entries in all sets.
func (t *Trees) Len() int { return t.entries.Len() }

// IDs returns a number above the id of every entry.
func (t *Trees) IDs() int { return t.entries.IDs() }

// Reset empties every set, and keeps memory for reuse.
func (t *Trees) Reset() {
	t.entries.Reset()
	t.nodes.reset()
	t.roots, t.counts = t.roots[:0], t.counts[:0]
}

// Bytes returns the memory in use.
func (t *Trees) Bytes() int64 {
	return t.entries.Bytes() + SliceBytes(t.counts) + SliceBytes(t.roots) + t.nodes.bytes()
}
