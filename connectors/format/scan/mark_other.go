//go:build !amd64

package scan

// mark sets a bit for each byte of a class in so many blocks.
func mark(bitmap []byte, w Window, blocks int, c Class) { markWords(bitmap, w, blocks, c) }
