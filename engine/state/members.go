package state

import (
	"bytes"
	"encoding/binary"

	"github.com/streamsql/streamsql/engine/tuple"
)

// members is the structure behind a Set, as saving and loading see it.
type members interface {
	store() *Slab
	// name is valid until the next call.
	name(id int32) []byte
	// lookUp sets q.ids, adding the members that are missing if asked to. It gives None for those that it cannot.
	lookUp(q *query, add bool)
	// first returns any member of an owner, or None.
	first(owner int32) int32
	// each visits all members, given all their owners. It is not for the keys.
	each(owners []int32, visit func(owner, id int32))
	remove(owner, id int32)
	bytes() int64
}

// query asks for members by their owners and names.
type query struct {
	owners, ids []int32
	names       [][]byte
	keys        Keys
}

func (q *query) lookUpKeys(t *Table, add bool) { q.ids = t.lookUpKeys(q.ids[:0], &q.keys, add) }

type tableMembers struct{ table *Table }

func (m tableMembers) store() *Slab         { return &m.table.keys }
func (m tableMembers) name(id int32) []byte { return m.table.Key(id) }
func (m tableMembers) first(int32) int32    { return None }
func (m tableMembers) remove(_, id int32)   { m.table.Remove(id) }
func (m tableMembers) bytes() int64         { return m.table.Bytes() }

func (tableMembers) each([]int32, func(owner, id int32)) {}

func (m tableMembers) lookUp(q *query, add bool) {
	q.keys.Reset()
	for _, name := range q.names {
		q.keys.Add(name)
	}
	q.lookUpKeys(m.table, add)
}

type treeMembers struct{ trees *Trees }

func (m treeMembers) store() *Slab            { return &m.trees.entries }
func (m treeMembers) name(id int32) []byte    { return m.trees.Value(id) }
func (m treeMembers) first(owner int32) int32 { return m.trees.Last(owner) }
func (m treeMembers) bytes() int64            { return m.trees.Bytes() }

func (m treeMembers) each(owners []int32, visit func(owner, id int32)) {
	for _, owner := range owners {
		for id := range m.trees.Ascend(owner, nil) {
			visit(owner, id)
		}
	}
}

func (m treeMembers) remove(owner, id int32) {
	m.trees.Add(owner, m.trees.Value(id), -m.trees.Count(id))
}

func (m treeMembers) lookUp(q *query, add bool) {
	q.ids = q.ids[:0]
	for i, name := range q.names {
		id := m.find(q.owners[i], name)
		if id == None && add {
			id = m.trees.Add(q.owners[i], name, 1)
		}
		q.ids = append(q.ids, id)
	}
}

func (m treeMembers) find(owner int32, value []byte) int32 {
	t, it, n := m.trees, m.trees.root(owner), newSearchKey(value)
	for it.size > 0 {
		children := t.nodes.children(it)
		it = &children[t.search(children, &n)]
	}
	if it.absent() || it.prefix != n.prefix || !bytes.Equal(value, t.Value(it.entry())) {
		return None
	}
	return it.entry()
}

// treeCounts is the first Field of every entry.
type treeCounts struct{ trees *Trees }

func (treeCounts) Grow(int)     {}
func (treeCounts) Bytes() int64 { return 0 }

func (f treeCounts) Code(c *Codec, id int32) {
	if c.mode == describing { // there is no entry to change
		c.Int("n", new(int64))
		return
	}
	count := f.trees.Count(id)
	if c.Int("n", &count); c.Require(count != 0) && count != f.trees.Count(id) {
		f.trees.Add(c.owner, f.trees.Value(id), count-f.trees.Count(id))
	}
}

type listedMembers struct {
	lists    *Lists
	table    *Table
	prefixed bool
}

func (m *listedMembers) store() *Slab            { return &m.table.keys }
func (m *listedMembers) first(owner int32) int32 { return m.lists.first(owner) }
func (m *listedMembers) bytes() int64            { return m.table.Bytes() + m.lists.Bytes() }

func (m *listedMembers) name(id int32) []byte {
	name := m.table.Key(id)
	if m.prefixed {
		_, name = tuple.ReadInt(name)
	}
	return name
}

func (m *listedMembers) each(owners []int32, visit func(owner, id int32)) {
	if !m.prefixed {
		m.lists.each(owners, visit)
		return
	}
	for id := range m.table.keys.all { // the lists may not be kept
		owner, _ := tuple.ReadInt(m.table.Key(id))
		visit(int32(owner), id)
	}
}

func (m *listedMembers) remove(owner, id int32) {
	m.lists.Remove(owner, id)
	m.table.Remove(id)
}

func (m *listedMembers) lookUp(q *query, add bool) {
	q.keys.Reset()
	for i, name := range q.names {
		if m.prefixed {
			q.keys.AddPrefixed(int64(q.owners[i]), name)
		} else {
			q.keys.Add(name)
		}
	}
	q.lookUpKeys(m.table, add)
	for i, id := range q.ids {
		if add && m.lists.tracker.owner(id) == None {
			m.lists.Add(q.owners[i], id)
		}
	}
}

// slabMembers may be equal to each other, so each is named by a sequence number, assigned when it is first saved.
type slabMembers struct {
	lists *Lists
	slab  *Slab

	numbers  []uint64 // by id
	next     uint64
	byNumber []int32 // only while loading
	memory   []byte
}

func (m *slabMembers) store() *Slab            { return m.slab }
func (m *slabMembers) first(owner int32) int32 { return m.lists.first(owner) }

func (m *slabMembers) bytes() int64 {
	return m.slab.Bytes() + m.lists.Bytes() + SliceBytes(m.numbers) + SliceBytes(m.byNumber)
}

// name numbers a member that is about to be saved for the first time.
func (m *slabMembers) name(id int32) []byte {
	if !m.slab.tracker.saved(id) {
		m.number(id)
	}
	m.memory = binary.AppendUvarint(m.memory[:0], m.numbers[id])
	return m.memory
}

func (m *slabMembers) number(id int32) {
	m.numbers = Grown(m.numbers, int(id)+1)
	m.numbers[id] = m.next
	m.next++
}

func (m *slabMembers) beginSave(whole bool) {
	if m.byNumber = nil; whole {
		m.next = 0
	}
}

func (m *slabMembers) each(owners []int32, visit func(owner, id int32)) { m.lists.each(owners, visit) }

func (m *slabMembers) remove(owner, id int32) {
	m.lists.Remove(owner, id)
	m.slab.Remove(id)
}

func (m *slabMembers) lookUp(q *query, add bool) {
	q.ids = q.ids[:0]
	for i, name := range q.names {
		id := None
		number, n := binary.Uvarint(name)
		if len(name) == 0 { // as in an Export
			number = m.next
		}
		switch {
		case n != len(name):
		case number == m.next && add:
			id = m.slab.Add(nil)
			m.number(id)
			m.lists.Add(q.owners[i], id)
			m.byNumber = append(m.byNumber, id)
		case number < uint64(len(m.byNumber)) && m.numbers[m.byNumber[number]] == number:
			id = m.byNumber[number]
		}
		q.ids = append(q.ids, id)
	}
}

// slabBytes is the first Field of every string of a Slab.
type slabBytes struct{ slab *Slab }

func (f slabBytes) Grow(n int)              { f.slab.blobs.Grow(n) }
func (slabBytes) Bytes() int64              { return 0 }
func (f slabBytes) Code(c *Codec, id int32) { f.slab.blobs.Code(c, id) }
