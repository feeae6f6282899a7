package state

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Table gives each distinct key a dense id: a Slab with an open-addressed index.
type Table struct {
	keys Slab
	// A slot is empty, or holds the low half of a hash above an id plus one.
	// Their number is a power of two: see roomIn.
	slots []uint64
}

func slotID(slot uint64) int32 { return int32(slot) - 1 }

// Find returns a key's id, or None.
func (t *Table) Find(key []byte) int32 {
	if len(t.slots) == 0 {
		return None
	}
	short := shortOrHash(key)
	return slotID(*t.seek(short, key, hashOf(short)))
}

// Intern returns a key's id, and reports whether it had to add the key.
func (t *Table) Intern(key []byte) (id int32, added bool) {
	t.reserve(1)
	short, had := shortOrHash(key), t.Len()
	id = t.intern(short, key, hashOf(short))
	if j := t.keys.tracker; j != nil {
		j.add(id)
	}
	return id, t.Len() > had
}

// InternAll appends to ids the id of each key, adding those that are new.
func (t *Table) InternAll(ids []int32, keys [][]byte) []int32 {
	var shorts [lookupBatch]tuple.Short
	for run := range slices.Chunk(keys, lookupBatch) {
		for i, key := range run {
			shorts[i] = shortOrHash(key)
		}
		ids = t.lookUp(ids, shorts[:len(run)], run, true)
	}
	return ids
}

// InternKeys is InternAll for a run of Keys.
func (t *Table) InternKeys(ids []int32, keys *Keys) []int32 { return t.lookUpKeys(ids, keys, true) }

// FindKeys appends to ids the id of each key, or None.
func (t *Table) FindKeys(ids []int32, keys *Keys) []int32 { return t.lookUpKeys(ids, keys, false) }

func (t *Table) lookUpKeys(ids []int32, keys *Keys, add bool) []int32 {
	for start := 0; start < keys.Len(); start += lookupBatch {
		ids = t.lookUp(ids, keys.short[start:min(start+lookupBatch, keys.Len())], keys.long[min(start, len(keys.long)):], add)
	}
	return ids
}

// lookupBatch is how many keys are looked up together, so that their cache misses overlap.
const lookupBatch = 128

// lookUp finds most keys in their first slots, in short loops without
// branches, so that their cache misses overlap. It reads long only for long keys.
func (t *Table) lookUp(ids []int32, shorts []tuple.Short, long [][]byte, add bool) []int32 {
	if add || len(t.slots) == 0 {
		t.reserve(len(shorts))
	}
	ids = column.Resized(ids, len(ids)+len(shorts))
	var (
		hashes [lookupBatch]uint64
		missed [lookupBatch]uint8
	)
	out := ids[len(ids)-len(shorts):]
	hashAll(hashes[:], shorts)
	guess(out, t.slots, hashes[:])
	unconfirmed := confirm(&missed, out, t.keys.blobs.cells, shorts)
	if add && len(t.keys.free) == 0 && len(unconfirmed) > 0 && !hasLong(shorts) {
		t.internShorts(out, unconfirmed, shorts, &hashes)
		unconfirmed = nil
	}
	t.prefetchGuesses(out, unconfirmed)
	for _, i := range unconfirmed {
		var key []byte
		if shorts[i].Len() > tuple.ShortBytes {
			if key = long[i]; out[i] != None && bytes.Equal(t.Key(out[i]), key) {
				continue
			}
		}
		if add {
			out[i] = t.intern(shorts[i], key, hashes[i])
		} else {
			out[i] = slotID(*t.seek(shorts[i], key, hashes[i]))
		}
	}
	if j := t.keys.tracker; j != nil && add {
		for _, id := range out {
			j.add(id)
		}
	}
	return ids
}

// These loops are kept out of line, where each has the registers to itself.

//go:noinline
func hashAll(hashes []uint64, shorts []tuple.Short) {
	hashes = hashes[:len(shorts)]
	for i, key := range shorts {
		hashes[i] = hashOf(key)
	}
}

// guess sets each id to that in its hash's first slot, or to None if the slot has another hash.
//
//go:noinline
func guess(ids []int32, slots, hashes []uint64) {
	hashes = hashes[:len(ids)]
	mask := uint64(len(slots) - 1)
	for i, hash := range hashes {
		slot := slots[hash&mask]
		differs := -int64(uint32(slot>>32^hash)) >> 63
		ids[i] = slotID(slot) | int32(differs)
	}
}

// confirm returns the indexes of the ids that do not hold their keys.
//
//go:noinline
func confirm(missed *[lookupBatch]uint8, ids []int32, cells []cell, shorts []tuple.Short) []uint8 {
	if len(cells) == 0 {
		cells = make([]cell, 1)
	}
	shorts = shorts[:len(ids)]
	var count uint64
	for i, id := range ids {
		none := id >> 31
		stored := cells[id&^none].short()
		difference := (stored.Lo ^ shorts[i].Lo) | (stored.Hi ^ shorts[i].Hi) | uint64(none)
		missed[count%lookupBatch] = uint8(i)
		count += (difference | -difference) >> 63
	}
	return missed[:count]
}

// internShorts is intern for some of a batch of short keys, where no id is free.
func (t *Table) internShorts(ids []int32, some []uint8, shorts []tuple.Short, hashes *[lookupBatch]uint64) {
	next, slots := t.IDs(), t.slots
	cells, mask := Extended(t.keys.blobs.cells, len(some)), uint64(len(slots)-1)
	for _, i := range some {
		key, hash := shorts[i], hashes[i%lookupBatch]
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				cells[next].set(key)
				ids[i], slots[at], next = int32(next), hash<<32|uint64(next+1), next+1
				break
			}
			if uint32(slot>>32) == uint32(hash) && cells[slotID(slot)].short() == key {
				ids[i] = slotID(slot)
				break
			}
		}
	}
	t.keys.blobs.cells = cells[:next]
}

func (t *Table) intern(short tuple.Short, long []byte, hash uint64) int32 {
	slot := t.seek(short, long, hash)
	if *slot == 0 {
		id := t.keys.newID()
		*slot = hash<<32 | uint64(id+1)
		if short.Len() > tuple.ShortBytes {
			t.keys.blobs.Set(id, long)
		} else {
			t.keys.blobs.cells[id].set(short)
		}
	}
	return slotID(*slot)
}

// seek returns the slot that holds a key, or the empty one where it would go.
func (t *Table) seek(short tuple.Short, long []byte, hash uint64) *uint64 {
	mask := uint64(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := &t.slots[i]
		if *slot == 0 {
			return slot
		}
		if uint32(*slot>>32) != uint32(hash) {
			continue
		}
		if id := slotID(*slot); t.keys.blobs.cells[id].short() == short || (short.Hi == tuple.Long.Hi && bytes.Equal(t.Key(id), long)) {
			return slot
		}
	}
}

// roomIn returns how many of this many slots may be full. In a large table, a longer probe costs less than more memory.
func roomIn(slots int) int {
	if slots*8 > largeBytes {
		return slots / 4 * 3
	}
	return slots / 2
}

// Reserve makes room at once for some more keys, which saves growing by steps.
func (t *Table) Reserve(more int) {
	t.reserve(more)
	t.keys.blobs.cells = Reserved(t.keys.blobs.cells, more)
}

func (t *Table) reserve(more int) {
	size := max(len(t.slots), 8)
	for roomIn(size) < t.Len()+more {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	old, mask := t.slots, uint64(size-1)
	t.slots = Grown[uint64](nil, size)
	full := 0
	for _, slot := range old { // packed first, since a test for an empty slot would be mispredicted
		old[full] = slot
		full += int((slot | -slot) >> 63)
	}
	slots := t.slots
	for _, slot := range old[:full] {
		i := slot >> 32 & mask
		for slots[i] != 0 {
			i = (i + 1) & mask
		}
		slots[i] = slot
	}
}

// Remove frees an id and forgets its key.
func (t *Table) Remove(id int32) {
	mask := uint64(len(t.slots) - 1)
	hole := hashOf(shortOrHash(t.Key(id))) & mask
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
