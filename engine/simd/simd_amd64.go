package simd

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

// setBits has, for each byte, the indexes of its bits that are set.
var setBits = func() (table [256][8]uint8) {
	for b := range table {
		for i, left := 0, uint8(b); left != 0; i, left = i+1, left&(left-1) {
			table[b][i] = uint8(bits.TrailingZeros8(left))
		}
	}
	return table
}()

func where(dst []int32, flags []bool, value bool) (done, count int) {
	if done = len(flags) &^ 31; done == 0 || !cpu.X86.HasAVX2 {
		return 0, 0
	}
	return done, whereAVX2(&dst[0], &flags[0], done, value, &setBits)
}

func compare(flags []bool, a, b []int64, less, negated bool) (done int) {
	if done = len(flags) &^ 15; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	compareAVX2(&flags[0], &a[0], &b[0], done, less, negated)
	return done
}

//go:noescape
func whereAVX2(dst *int32, flags *bool, n int, value bool, table *[256][8]uint8) (count int)

//go:noescape
func compareAVX2(flags *bool, a, b *int64, n int, less, negated bool)
