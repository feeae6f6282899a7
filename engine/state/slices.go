package state

import "unsafe"

// Grown returns s with at least n elements, of which the new ones are zero.
// Capacity doubles, where append would copy a large slice five times as often.
func Grown[T any](s []T, n int) []T {
	had := len(s)
	switch {
	case n <= had:
		return s
	case n > cap(s):
		grown := make([]T, n, max(n, 2*cap(s), 8))
		copy(grown, s)
		return grown
	}
	s = s[:n]
	clear(s[had:])
	return s
}

// SliceBytes returns the memory that a slice holds.
func SliceBytes[T any](s []T) int64 {
	var element T
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}
