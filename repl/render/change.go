package render

import (
	"encoding/binary"
	"iter"
)

// appendChange appends a key that is added or removed some number of times.
func appendChange(dst, key []byte, count int64) []byte {
	return append(binary.AppendUvarint(binary.AppendVarint(dst, count), uint64(len(key))), key...)
}

func readChange(src []byte) (key []byte, count int64, rest []byte) {
	count, n := binary.Varint(src)
	size, m := binary.Uvarint(src[n:])
	return src[n+m:][:size], count, src[n+m+int(size):]
}

// changesIn yields those that appendChange has written.
func changesIn(src []byte) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for rest := src; len(rest) > 0; {
			key, count, after := readChange(rest)
			if rest = after; !yield(key, count) {
				return
			}
		}
	}
}
