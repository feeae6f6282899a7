package state

import "unsafe"

// Grown returns s with at least n elements, of which the new ones are zero.
// Capacity doubles, where append would copy a large slice five times as often.
func Grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return grow(s, n) // apart, so that the test above is inlined
}

func grow[T any](s []T, n int) []T {
	if n > cap(s) {
		grown := make([]T, n, max(n, 2*cap(s), 8))
		copy(grown, s)
		return grown
	}
	clear(s[len(s):n])
	return s[:n]
}

// Appended is append with Grown's doubling.
func Appended[T any](s []T, element T) []T {
	if len(s) == cap(s) {
		s = Grown(s, len(s)+1)[:len(s)]
	}
	return append(s, element)
}

// SliceBytes returns the memory that a slice holds.
func SliceBytes[T any](s []T) int64 {
	var element T
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}
