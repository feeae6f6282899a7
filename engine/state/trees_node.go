package state

import (
	"math/bits"
	"unsafe"

	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/tuple"
)

// item is an entry, or a node of two or more items in order. So a set of one entry needs no
// node, and a node left with one item is replaced by it. Only the root's split adds height.
type item struct {
	// prefix is the start of the least entry, which settles most comparisons without reading that.
	prefix prefix
	total  int64
	least  int32 // an entry plus one, or zero if there is no item

	// Of a node: where its items are, how many there are, and the logarithm of how many fit.
	at          int32
	size, class uint8
}

func (it *item) absent() bool { return it.least == 0 }
func (it *item) entry() int32 { return it.least - 1 }

type prefix struct{ high, low uint64 }

func (p prefix) compare(q prefix) int {
	if p == q {
		return 0
	}
	_, borrow := bits.Sub64(p.low, q.low, 0)
	_, borrow = bits.Sub64(p.high, q.high, borrow)
	return 1 - 2*int(borrow)
}

// searchKey is a string to search for.
type searchKey struct {
	prefix prefix
	value  []byte
}

func newSearchKey(value []byte) searchKey {
	return searchKey{prefix{tuple.Head(value), tuple.Head(value[min(8, len(value)):])}, value}
}

// treeChange is one call of Trees.Add, on its way down a tree and up again.
type treeChange struct {
	searchKey
	count int64
	entry int32
	// overflow is an item that must follow the one just changed.
	overflow item
}

func (t *Trees) newEntry(c *treeChange) item {
	c.entry = t.entries.Add(c.value)
	t.counts = Grown(t.counts, int(c.entry)+1)
	t.counts[c.entry] = c.count
	return item{prefix: c.prefix, total: c.count, least: c.entry + 1}
}

// add applies a change to an item, which may vanish or overflow.
func (t *Trees) add(it *item, c *treeChange) {
	if it.size == 0 {
		t.addAtEntry(it, c)
		return
	}
	children := t.nodes.children(it)
	i := t.search(children, &c.searchKey)
	t.add(&children[i], c)
	it.total += c.count
	switch {
	case children[i].absent():
		copy(children[i:], children[i+1:])
		it.size--
	case !c.overflow.absent():
		c.overflow = t.nodes.insert(it, i+1, c.overflow)
	}
	children = t.nodes.children(it)
	it.prefix, it.least = children[0].prefix, children[0].least
	if len(children) == 1 || len(children) <= 1<<it.class/4 {
		t.nodes.move(it, children)
	}
}

func (t *Trees) addAtEntry(it *item, c *treeChange) {
	switch order := t.compare(&c.searchKey, it); {
	case order > 0:
		c.overflow = t.newEntry(c)
	case order < 0:
		c.overflow, *it = *it, t.newEntry(c)
	case it.total+c.count == 0:
		t.entries.Remove(it.entry())
		c.entry, *it = None, item{}
	default:
		it.total += c.count
		c.entry, t.counts[it.entry()] = it.entry(), it.total
	}
}

const (
	largestClass = 5 // a node has up to 32 items
	pageItems    = 1 << 8
)

// nodePool holds the items of nodes, in pages that never move.
type nodePool struct {
	pages []*[pageItems]item
	used  int32
	free  [largestClass + 1][]int32
}

func (p *nodePool) children(node *item) []item {
	return p.pages[uint32(node.at)/pageItems][uint32(node.at)%pageItems:][:node.size]
}

// newNode returns an item that stands for a copy of some others.
func (p *nodePool) newNode(items []item) item {
	if len(items) == 1 {
		return items[0]
	}
	node := item{prefix: items[0].prefix, least: items[0].least, size: uint8(len(items)), class: uint8(bits.Len(uint(len(items) - 1)))}
	node.at = p.allocate(node.class)
	copy(p.children(&node), items)
	for i := range items {
		node.total += items[i].total
	}
	return node
}

func (p *nodePool) allocate(class uint8) (at int32) {
	if free := p.free[class]; len(free) > 0 {
		at, p.free[class] = free[len(free)-1], free[:len(free)-1]
		return at
	}
	if p.used%pageItems+1<<class > pageItems {
		p.used += pageItems - p.used%pageItems
	}
	if int(p.used/pageItems) == len(p.pages) {
		p.pages = append(p.pages, (*[pageItems]item)(memlimit.Make[item](pageItems, pageItems)))
	}
	at, p.used = p.used, p.used+1<<class
	return at
}

func (p *nodePool) release(node *item) { p.free[node.class] = append(p.free[node.class], node.at) }

// move makes a node hold the given items, in room of the right size.
func (p *nodePool) move(node *item, items []item) {
	old := *node
	*node = p.newNode(items)
	p.release(&old)
}

// insert puts an item at index i of a node. If that splits, it returns the second half.
func (p *nodePool) insert(node *item, i int, it item) (overflow item) {
	if node.size < 1<<node.class {
		node.size++
		items := p.children(node)
		copy(items[i+1:], items[i:])
		items[i] = it
		return item{}
	}
	var room [1<<largestClass + 1]item
	old := p.children(node)
	items := append(append(append(room[:0], old[:i]...), it), old[i:]...)
	if node.class == largestClass {
		half := len(items) / 2
		items, overflow = items[:half], p.newNode(items[half:])
	}
	p.move(node, items)
	return overflow
}

func (p *nodePool) reset() {
	p.used = 0
	for class := range p.free {
		p.free[class] = p.free[class][:0]
	}
}

func (p *nodePool) bytes() int64 { return int64(len(p.pages)) * int64(unsafe.Sizeof(*p.pages[0])) }
