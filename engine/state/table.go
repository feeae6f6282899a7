package state

import (
	"bytes"

	"github.com/streamsql/streamsql/engine/column"
)

// Table gives each distinct key a dense id: a Slab with an open-addressed index.
type Table struct {
	keys Slab
	// A slot is empty, or holds the low half of a hash above an id plus one.
	// At most half are full, and their number is a power of two.
	slots []uint64
}

func slotID(slot uint64) int32 { return int32(slot) - 1 }

// Find returns a key's id, or None.
func (t *Table) Find(key []byte) int32 {
	if len(t.slots) == 0 {
		return None
	}
	return slotID(*t.seek(key, newProbe(key)))
}

// Intern returns a key's id, and reports whether it had to add the key.
func (t *Table) Intern(key []byte) (id int32, added bool) {
	t.reserve(1)
	return t.intern(key, newProbe(key))
}

// InternAll appends to ids the id of each key, adding those that are new.
func (t *Table) InternAll(ids []int32, keys [][]byte) []int32 {
	const stride = 64
	var (
		probes [stride]probe
		first  [stride]uint64
	)
	had := len(ids)
	ids = column.Resized(ids, had+len(keys))
	for out := ids[had:]; len(keys) > 0; {
		run := keys[:min(stride, len(keys))]
		t.reserve(len(run))
		// Short loops without branches let the cache misses of many keys overlap.
		for i, key := range run {
			probes[i] = newProbe(key)
		}
		for i := range run {
			first[i] = t.slots[probes[i].hash&uint64(len(t.slots)-1)]
		}
		if cells := t.keys.blobs.cells; len(cells) > 0 {
			for i := range run {
				id := max(slotID(first[i]), 0)
				lo, hi := cells[id].words()
				out[i], first[i] = id, (lo^probes[i].lo)|(hi^probes[i].hi)|(first[i]&(1<<32-1)-1)>>63
			}
		}
		empty := t.IDs() == 0
		for i, key := range run {
			if first[i] != 0 || empty {
				out[i], _ = t.intern(key, probes[i])
			}
		}
		keys, out = keys[len(run):], out[len(run):]
	}
	return ids
}

func (t *Table) intern(key []byte, p probe) (int32, bool) {
	slot := t.seek(key, p)
	if *slot != 0 {
		return slotID(*slot), false
	}
	id := t.keys.Add(key)
	*slot = p.hash<<32 | uint64(id+1)
	return id, true
}

// seek returns the slot that holds a key, or the empty one where it would go.
func (t *Table) seek(key []byte, p probe) *uint64 {
	mask := uint64(len(t.slots) - 1)
	for i := p.hash & mask; ; i = (i + 1) & mask {
		slot := &t.slots[i]
		if *slot == 0 {
			return slot
		}
		if uint32(*slot>>32) != uint32(p.hash) {
			continue
		}
		if len(key) > inlineBytes {
			if bytes.Equal(t.Key(slotID(*slot)), key) {
				return slot
			}
		} else if lo, hi := t.keys.blobs.cells[slotID(*slot)].words(); lo == p.lo && hi == p.hi {
			return slot
		}
	}
}

func (t *Table) reserve(more int) {
	size := max(len(t.slots), 8)
	for size < 2*(t.Len()+more) {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	old, mask := t.slots, uint64(size-1)
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> 32 & mask
			for t.slots[i] != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = slot
		}
	}
}

// Remove frees an id and forgets its key.
func (t *Table) Remove(id int32) {
	mask := uint64(len(t.slots) - 1)
	hole := newProbe(t.Key(id)).hash & mask
	for slotID(t.slots[hole]) != id {
		hole = (hole + 1) & mask
	}
	// Later slots move back into the hole if it lies on their path, so no tombstone is needed.
	for i := (hole + 1) & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if home := t.slots[i] >> 32; (i-home)&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = 0
	t.keys.Remove(id)
}

// Key returns an id's key, which is valid until it is removed and must not be changed.
func (t *Table) Key(id int32) []byte { return t.keys.Get(id) }

// Len returns the number of keys.
func (t *Table) Len() int { return t.keys.Len() }

// IDs returns a number above every id. Until one is removed, ids count up from zero.
func (t *Table) IDs() int { return t.keys.IDs() }

// Reset removes every key, at a cost in proportion to their number.
func (t *Table) Reset() {
	if len(t.slots) > 32*t.IDs()+1024 {
		t.slots = nil
	}
	clear(t.slots)
	t.keys.Reset()
}

// Bytes returns the memory in use.
func (t *Table) Bytes() int64 { return t.keys.Bytes() + SliceBytes(t.slots) }
