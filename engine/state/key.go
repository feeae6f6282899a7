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
	short []tuple.Short
	// long is indexed like short, but only set where that is tuple.Long.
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
func (k *Keys) Reserve(more int) { k.short = Extended(k.short, more)[:len(k.short)] }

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
	for _, id := range ids {
		k.short = append(k.short, t.keys.blobs.cells[id].short())
	}
	for i, id := range ids {
		if k.short[had+i].Len() > tuple.ShortBytes {
			k.short[had+i] = tuple.Long
			k.setLong(had+i, t.Key(id))
		}
	}
}

func (k *Keys) setLong(i int, key []byte) {
	k.long = Grown(k.long, i+1)
	k.long[i] = key
}

// Encode makes the run hold a tuple of the columns for each of rows.
func (k *Keys) Encode(columns []*column.Vector, rows []int32) {
	k.short, k.longRows = k.encoder.EncodeShort(columns, rows), k.longRows[:0]
	for i, key := range k.short {
		if key.Len() > tuple.ShortBytes {
			k.longRows = append(k.longRows, rows[i])
		}
	}
	if len(k.longRows) == 0 {
		return
	}
	long := k.encoder.Encode(columns, k.longRows)
	for i, key := range k.short {
		if key.Len() > tuple.ShortBytes {
			k.setLong(i, long[0])
			long = long[1:]
		}
	}
}

// Set replaces a key by a short one.
func (k *Keys) Set(i int, key []byte) { k.short[i] = tuple.ShortOf(key) }

// Hashes appends each key's hash, from which GroupOf takes its key group. The low half is its Code.
func (k *Keys) Hashes(hashes []uint64) []uint64 {
	hashes = Extended(hashes, k.Len())
	hashAll(hashes[len(hashes)-k.Len():], k.short, k.long)
	return hashes
}

// Groups appends each key's KeyGroup.
func (k *Keys) Groups(groups []int32) []int32 {
	var hashes [lookupBatch]uint64
	for start := 0; start < k.Len(); start += lookupBatch {
		shorts := k.short[start:min(start+lookupBatch, k.Len())]
		hashAll(hashes[:], shorts, k.long[min(start, len(k.long)):])
		for _, hash := range hashes[:len(shorts)] {
			groups = append(groups, int32(GroupOf(hash)))
		}
	}
	return groups
}

// KeyGroups is the number of key groups, and so the most workers that state can keep busy.
const KeyGroups = 64

// KeyGroup returns the group that a key belongs to. It uses the high half of the hash, and tables the low.
func KeyGroup(key []byte) int { return GroupOf(hashOf(tuple.ShortOf(key), key)) }

// GroupOf returns the key group of a key's hash.
func GroupOf(hash uint64) int { return int(hash >> 32 % KeyGroups) }

// hashOf is the same in every process, since it decides a key's group. It reads key only if that is long.
func hashOf(short tuple.Short, key []byte) uint64 {
	if short.Len() > tuple.ShortBytes {
		return xxh3.Hash(key)
	}
	return hashShort(short)
}

func hashShort(key tuple.Short) uint64 {
	return fold(fold(key.Lo^0xA0761D6478BD642F, key.Hi^0xE7037ED1A0B428DB), 0x9E3779B97F4A7C15)
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}
