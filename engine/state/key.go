package state

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Keys is a batch of keys to look up in a Table, each as a tuple.Short unless it is too long.
// Keys passed to Add must stay valid for as long as the batch is used.
type Keys struct {
	short []tuple.Short // as shortOrHash gives them
	// long is indexed like short, but only set for a key that is too long.
	long   [][]byte
	memory []byte // of the keys that were copied

	encoder  tuple.Encoder
	longRows []int32
}

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.short) }

// Reset empties the run.
func (k *Keys) Reset() { k.short, k.memory = k.short[:0], k.memory[:0] }

// Reserve makes room for some more keys.
func (k *Keys) Reserve(more int) { k.short = Reserved(k.short, more) }

// Add appends an encoded key.
func (k *Keys) Add(key []byte) {
	k.short = append(k.short, tuple.ShortOf(key))
	if len(key) > tuple.ShortBytes {
		k.setLong(len(k.short)-1, key)
	}
}

// AddShort appends a key that is not tuple.Long.
func (k *Keys) AddShort(key tuple.Short) { k.short = append(k.short, key) }

// AddPrefixed appends a key that is an integer and then a copy of rest.
func (k *Keys) AddPrefixed(n int64, rest []byte) {
	at := len(k.memory)
	k.memory = append(tuple.AppendInt(k.memory, n), rest...)
	k.addFromMemory(at)
}

// AddCopy appends a copy of an encoded key.
func (k *Keys) AddCopy(key []byte) {
	k.memory = append(k.memory, key...)
	k.addFromMemory(len(k.memory) - len(key))
}

func (k *Keys) addFromMemory(start int) {
	k.Add(k.memory[start:])
	if len(k.memory)-start <= tuple.ShortBytes { // only a long key refers to its bytes
		k.memory = k.memory[:start]
	}
}

// AddFrom appends the keys that a table holds under some ids.
func (k *Keys) AddFrom(t *Table, ids []int32) {
	had := len(k.short)
	t.Prefetch(ids)
	for _, id := range ids {
		k.short = append(k.short, t.keys.blobs.cells[id].short())
	}
	for i, id := range ids {
		if k.short[had+i].Len() > tuple.ShortBytes {
			k.setLong(had+i, t.Key(id))
		}
	}
}

func (k *Keys) setLong(i int, key []byte) {
	k.long = Grown(k.long, i+1)
	k.short[i], k.long[i] = shortOrHash(key), key
}

// Encode makes the run hold a tuple of the columns for each of rows.
func (k *Keys) Encode(columns []*column.Vector, rows []int32) {
	k.short, k.longRows = k.encoder.EncodeShort(columns, rows), k.longRows[:0]
	if !hasLong(k.short) {
		return
	}
	for i, key := range k.short {
		if key.Len() > tuple.ShortBytes {
			k.longRows = append(k.longRows, rows[i])
		}
	}
	long := k.encoder.Encode(columns, k.longRows)
	for i, key := range k.short {
		if key.Len() > tuple.ShortBytes {
			k.setLong(i, long[0])
			long = long[1:]
		}
	}
}

func hasLong(keys []tuple.Short) bool {
	var lengths uint64
	for _, key := range keys {
		lengths |= key.Hi
	}
	return lengths>>56 > tuple.ShortBytes
}

// Set replaces a key by a short one.
func (k *Keys) Set(i int, key []byte) { k.short[i] = tuple.ShortOf(key) }

// Hashes appends each key's hash, from which GroupOf takes its key group. The low half is its Code.
func (k *Keys) Hashes(hashes []uint64) []uint64 {
	hashes = Extended(hashes, k.Len())
	hashAll(hashes[len(hashes)-k.Len():], k.short)
	return hashes
}

// Groups appends each key's KeyGroup.
func (k *Keys) Groups(groups []int32) []int32 {
	var hashes [lookupBatch]uint64
	for start := 0; start < k.Len(); start += lookupBatch {
		shorts := k.short[start:min(start+lookupBatch, k.Len())]
		hashAll(hashes[:], shorts)
		for _, hash := range hashes[:len(shorts)] {
			groups = append(groups, int32(GroupOf(hash)))
		}
	}
	return groups
}

// KeyGroups is the number of key groups, and so the most workers that state can keep busy.
const KeyGroups = 64

// KeyGroup returns the group that a key belongs to. It uses the high half of the hash, and tables the low.
func KeyGroup(key []byte) int { return GroupOf(hashOf(shortOrHash(key))) }

// GroupOf returns the key group of a key's hash.
func GroupOf(hash uint64) int { return int(hash >> 32 % KeyGroups) }

// shortOrHash returns a key's Short or, if it is too long, tuple.Long with its hash as Lo. So a long key is hashed once, while it is in the cache.
func shortOrHash(key []byte) tuple.Short {
	if len(key) > tuple.ShortBytes {
		return tuple.Short{Lo: xxh3.Hash(key), Hi: tuple.Long.Hi}
	}
	return tuple.ShortOf(key)
}

// hashOf takes what shortOrHash returns. It is the same in every process, since it decides a key's group.
func hashOf(key tuple.Short) uint64 {
	hash := hashShort(key)
	if key.Hi == tuple.Long.Hi {
		hash = key.Lo
	}
	return hash
}

func hashShort(key tuple.Short) uint64 {
	return fold(fold(key.Lo^0xA0761D6478BD642F, key.Hi^0xE7037ED1A0B428DB), 0x9E3779B97F4A7C15)
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}
