// Package simd has the loops over whole columns that gain most from vector instructions. Each
// does what it can with AVX2, and the rest with a portable loop, to which it is tested equal.
package simd

// Where writes the indexes of the flags that have some value to dst, which must be as long as flags, and returns their number.
func Where(dst []int32, flags []bool, value bool) int {
	dst = dst[:len(flags)]
	done, count := where(dst, flags, value)
	for i := done; i < len(flags); i++ {
		dst[count] = int32(i)
		if flags[i] == value {
			count++
		}
	}
	return count
}

// Equal sets each flag to whether a's value equals b's or, if negated, does not.
func Equal(flags []bool, a, b []int64, negated bool) {
	a, b = a[:len(flags)], b[:len(flags)]
	for i := compare(flags, a, b, false, negated); i < len(flags); i++ {
		flags[i] = (a[i] == b[i]) != negated
	}
}

// Less sets each flag to whether a's value is less than b's or, if negated, is not.
func Less(flags []bool, a, b []int64, negated bool) {
	a, b = a[:len(flags)], b[:len(flags)]
	for i := compare(flags, a, b, true, negated); i < len(flags); i++ {
		flags[i] = (a[i] < b[i]) != negated
	}
}
