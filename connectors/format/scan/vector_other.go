//go:build !amd64

package scan

// mark sets a bit for each byte of a class in so many blocks.
func mark(bitmap []byte, w Window, blocks int, c Class) { markWords(bitmap, w, blocks, c) }

func split(ends []int32, w Window, n int, delimiter, quote byte) Split {
	return splitWords(ends, w, n, delimiter, quote)
}
