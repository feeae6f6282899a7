package state

import "github.com/streamsql/streamsql/engine/tuple"

// KeyList holds copies of keys that are to be looked up later. Its zero value is empty.
type KeyList struct {
	short []tuple.Short // with the length in the Hi of a long one
	text  []byte        // the long keys, back to back
}

// Reset empties the list, and makes room for some keys that are as long as those of another.
func (l *KeyList) Reset(keys int, like *KeyList) {
	l.short, l.text = Extended(l.short[:0], keys)[:0], Extended(l.text[:0], len(like.text)+len(like.text)/8)[:0]
}

// Append adds the keys at some indexes.
func (l *KeyList) Append(keys *Keys, indexes []int32) {
	l.short = Extended(l.short, len(indexes))
	added := l.short[len(l.short)-len(indexes):]
	for i, index := range indexes {
		if added[i] = keys.short[index]; added[i].Len() > tuple.ShortBytes {
			added[i].Hi, l.text = tuple.Long.Hi|uint64(len(keys.long[index])), append(l.text, keys.long[index]...)
		}
	}
}

// Load makes keys hold the list's, for as long as that does not change.
func (l *KeyList) Load(keys *Keys) {
	keys.short = append(keys.short[:0], l.short...)
	if len(l.text) == 0 {
		return
	}
	keys.long = Grown(keys.long, len(l.short))
	text := l.text
	for i, key := range l.short {
		if key.Len() > tuple.ShortBytes {
			length := key.Hi &^ tuple.Long.Hi
			keys.short[i].Hi, keys.long[i], text = tuple.Long.Hi, text[:length], text[length:]
		}
	}
}

// Bytes returns the memory in use.
func (l *KeyList) Bytes() int64 { return SliceBytes(l.short) + SliceBytes(l.text) }
