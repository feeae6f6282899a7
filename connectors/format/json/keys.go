package json

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format/scan"
)

// Most inputs repeat the same keys in the same order and with the same spacing. So an object caches each key's
// exact bytes, and which key came next: reading a key is then a comparison of two words. If the order varies, a
// hash of the bytes finds the key. Only a key that is not in the cache is parsed.

// key is the exact bytes between a comma or brace and a value, such as ` "price": `.
type key struct {
	words, masks [keyWords]uint64
	length       int
	next         *key   // the key that followed it last time
	field        *field // nil if the value is not wanted
	exact        bool   // unset if the field's name has another letter case
}

const (
	keyWords    = 6
	slotBits    = 9
	maxRehashes = 16
)

// noKey returns a key that matches no text.
func noKey() *key { return &key{words: [keyWords]uint64{1}} }

// startsAt compares the key's first 16 bytes, which for most keys is all.
func (k *key) startsAt(w scan.Segment, p int) bool {
	return (w.Word(p)&k.masks[0]^k.words[0])|(w.Word(p+8)&k.masks[1]^k.words[1]) == 0
}

// endsAt compares the rest.
func (k *key) endsAt(w scan.Segment, p int) bool {
	for i := 2; i*8 < k.length; i++ {
		if w.Word(p+i*8)&k.masks[i] != k.words[i] {
			return false
		}
	}
	return true
}

// keyCache finds the fields that an object's keys name.
type keyCache struct {
	slots [1 << slotBits][2]*key // by hash; the newer first
	none  *key
	// multiplier is the hash's seed. It changes after each of the first collisions, to give each key a slot to itself.
	multiplier uint64
	rehashes   int
	// Names map to nil if their column is declared but not wanted.
	exact, folded map[string]*field
	lowered       []byte
	unknown       func(name string)
	// rest, if it is wanted, is the field of every key that names no other.
	rest *field
}

func newKeyCache() keyCache {
	ks := keyCache{none: noKey(), exact: map[string]*field{}, folded: map[string]*field{}}
	ks.multiplier = 1
	ks.rehash()
	return ks
}

// rehash forgets all keys.
func (ks *keyCache) rehash() {
	ks.multiplier, ks.rehashes = ks.multiplier*0x9e3779b97f4a7c15, ks.rehashes+1
	for i := range ks.slots {
		ks.slots[i] = [2]*key{ks.none, ks.none}
	}
}

func (ks *keyCache) declare(name string, f *field) {
	ks.exact[name] = f
	lower := strings.ToLower(name)
	if _, taken := ks.folded[lower]; !taken {
		ks.folded[lower] = f
	}
}

// slotOf returns the slot for the key at p.
func (ks *keyCache) slotOf(w scan.Segment, p, length int) *[2]*key {
	// The first and last eight bytes, found without a branch, since the order of keys is unpredictable here.
	short := (length - 8) >> 63 & (length - 8)
	hash := (w.Word(p)*31 + w.Word(p+length-8-short)) << (-short * 8 & 63)
	return &ks.slots[hash*ks.multiplier>>(64-slotBits)]
}

// keyLength returns the distance from p to the key's closing quote. One space may come before the opening quote.
func keyLength(stops scan.Stops, p int) int { return stops.Next(p+2) - p }

// find returns the key at p. It is valid until the object's next key is looked for.
func (ks *keyCache) find(r *reader, p int) (*key, error) {
	slot := ks.slotOf(r.Segment, p, keyLength(r.stops, p))
	for _, k := range slot {
		if k.startsAt(r.Segment, p) && k.endsAt(r.Segment, p) {
			return k, nil
		}
	}
	name, end, err := r.key(r.space(p))
	if err != nil {
		return nil, err
	}
	if slot[0] != ks.none && ks.rehashes < maxRehashes {
		ks.rehash()
		slot = ks.slotOf(r.Segment, p, keyLength(r.stops, p))
	}
	k := slot[1] // a prediction is always compared before it is used, so the evicted key can be reused
	if k == ks.none {
		k = new(key)
	}
	slot[0], slot[1] = k, slot[0]
	*k = key{length: end - p, next: ks.none}
	k.field, k.exact = ks.lookUp(name)
	k.remember(r.Segment, p)
	return k, nil
}

func (k *key) remember(w scan.Segment, p int) {
	if k.length > 8*keyWords {
		k.words[0] = 1 // too long to remember: match nothing
		return
	}
	for i := 0; i*8 < k.length; i++ {
		k.masks[i] = ^uint64(0) >> (64 - 8*min(k.length-i*8, 8))
		k.words[i] = w.Word(p+i*8) & k.masks[i]
	}
}

func (ks *keyCache) lookUp(name string) (_ *field, exact bool) {
	if f, ok := ks.exact[name]; ok {
		return f, true
	} else if name == "" {
		name = unnamed
	}
	ks.lowered = ks.lowered[:0]
	for _, c := range name {
		ks.lowered = utf8.AppendRune(ks.lowered, unicode.ToLower(c))
	}
	f, ok := ks.folded[string(ks.lowered)]
	if !ok && ks.rest != nil {
		return ks.rest, true
	} else if !ok {
		ks.unknown(name)
	}
	return f, false
}
