package state

import "github.com/streamsql/streamsql/engine/tuple"

// Hit is a key that was found, with its key group and its id there.
type Hit struct {
	Index     int32 // in the run of keys
	Group, ID int32
}

// FindAcross appends a Hit for each key that is in its key group's table, which may be nil.
// It only reads the tables, so several workers may call it at once. It sets the hashes
// that a Filter takes, for which there must be room.
func (k *Keys) FindAcross(hits []Hit, filterHashes []uint32, tables *[KeyGroups]*Table) []Hit {
	var (
		hashes [lookupBatch]uint64
		likely [lookupBatch]uint8
		slots  [KeyGroups][]uint64
		empty  [1]uint64
	)
	for group, t := range tables {
		if slots[group] = empty[:]; t != nil && t.Len() > 0 {
			slots[group] = t.slots
		}
	}
	for start := 0; start < k.Len(); start += lookupBatch {
		shorts, long := k.short[start:min(start+lookupBatch, k.Len())], k.long[min(start, len(k.long)):]
		hashAll(hashes[:], shorts)
		for i, hash := range hashes[:len(shorts)] {
			filterHashes[start+i] = uint32(hash)
		}
		for _, i := range occupied(&likely, &slots, hashes[:len(shorts)]) {
			var key []byte
			if shorts[i].Len() > tuple.ShortBytes {
				key = long[i]
			}
			group := GroupOf(hashes[i])
			if id := slotID(*tables[group].seek(shorts[i], key, hashes[i])); id != None {
				hits = append(hits, Hit{int32(start + int(i)), int32(group), id})
			}
		}
	}
	return hits
}

// occupied returns the indexes of the hashes whose first slots are full. It has no branch, so that the cache misses overlap.
//
//go:noinline
func occupied(indexes *[lookupBatch]uint8, slots *[KeyGroups][]uint64, hashes []uint64) []uint8 {
	var count uint64
	for i, hash := range hashes {
		own := slots[GroupOf(hash)]
		slot := own[hash&uint64(len(own)-1)]
		indexes[count%lookupBatch] = uint8(i)
		count += (slot | -slot) >> 63
	}
	return indexes[:count]
}
