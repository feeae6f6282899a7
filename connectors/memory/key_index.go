package memory

import "github.com/zeebo/xxh3"

// keyIndex finds the place of the latest entry that has a key. It is an open-addressed table of places, and not a map of
// keys, so that a compaction can renumber it in one pass, and the collector has nothing to follow.
type keyIndex struct {
	slots []slot // a power of two of them
	used  int
}

type slot struct {
	hash uint32
	link uint32 // a place plus one, or zero if the slot is free
}

// find returns the slot that has a key, or else the free one where it belongs. The index must have room for one more.
func (x *keyIndex) find(entries entries, key string) (i int) {
	hash, mask := uint32(xxh3.HashString(key)), len(x.slots)-1
	for i = int(hash) & mask; x.slots[i].link != 0; i = (i + 1) & mask {
		if s := x.slots[i]; s.hash == hash && entries.at(int(s.link-1)).key == key {
			return i
		}
	}
	x.slots[i].hash = hash
	return i
}

// reserve makes room for so many more keys.
func (x *keyIndex) reserve(keys int) {
	size := max(len(x.slots), 8)
	for 3*size < 4*(x.used+keys+1) {
		size *= 2
	}
	if size == len(x.slots) {
		return
	}
	old := x.slots
	x.slots = make([]slot, size)
	for _, s := range old {
		if i := int(s.hash) & (size - 1); s.link != 0 {
			for x.slots[i].link != 0 {
				i = (i + 1) & (size - 1)
			}
			x.slots[i] = s
		}
	}
}

// free empties a slot, and moves back the later ones that a search would no longer reach.
func (x *keyIndex) free(hole int) {
	mask := len(x.slots) - 1
	for i := (hole + 1) & mask; x.slots[i].link != 0; i = (i + 1) & mask {
		if (i-int(x.slots[i].hash))&mask >= (i-hole)&mask {
			x.slots[hole], hole = x.slots[i], i
		}
	}
	x.slots[hole] = slot{}
	x.used--
}
