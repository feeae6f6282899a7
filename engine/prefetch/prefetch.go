// Package prefetch brings memory into the cache before it is needed, so that the waits for it overlap.
package prefetch

import "unsafe"

// All reads a byte of each cache line of s, which is several times faster than missing them at random.
//
//go:noinline
func All[T any](s []T) (sum byte) {
	const lineBytes = 64
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	for i := 0; i < len(bytes); i += lineBytes {
		sum += bytes[i]
	}
	return sum
}

// Ends reads the first and last bytes of some strings. It returns their sum, so that the compiler keeps the reads.
//
//go:noinline
func Ends(strings [][]byte) (sum byte) {
	for _, s := range strings {
		if len(s) > 0 {
			sum += s[0] + s[len(s)-1]
		}
	}
	return sum
}
