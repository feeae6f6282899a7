package state

import (
	"unsafe"

	"github.com/streamsql/streamsql/engine/memlimit"
)

// Grown returns s with at least n elements, of which the new ones are zero. Capacity doubles, because
// append's smaller steps would copy five times as often. From largeBytes on it grows by a third, to save memory.
func Grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return grow(s, n) // apart, so that the test above is inlined
}

// largeBytes is the size from which a structure grows in smaller steps. It is low because each key group has its own.
const largeBytes = 512 << 10

func grow[T any](s []T, n int) []T {
	if n > cap(s) {
		room := max(n, 2*cap(s), 8)
		if SliceBytes(s) >= largeBytes {
			room = max(n, cap(s)+cap(s)/3)
		}
		grown := memlimit.Make[T](n, room)
		clear(grown[copy(grown, s):]) // a fresh page that is read before it is written faults twice
		return grown
	}
	clear(s[len(s):n])
	return s[:n]
}

// Extended returns s with n more elements, which are unspecified. Capacity grows as in Grown.
func Extended[T any](s []T, n int) []T {
	n += len(s)
	if n > cap(s) {
		return grow(s, n)
	}
	return s[:n]
}

// Reserved returns s with the capacity for n more elements.
func Reserved[T any](s []T, n int) []T { return Extended(s, n)[:len(s)] }

// SliceBytes returns the memory that a slice holds.
func SliceBytes[T any](s []T) int64 {
	var element T
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}
