//go:build !amd64

package simd

func where([]int32, []bool, bool) (done, count int) { return 0, 0 }

func compare(_ []bool, _, _ []int64, _, _ bool) (done int) { return 0 }
