package parquet

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// selection picks among the next few rows or values, by their ascending indexes.
type selection struct {
	of     int
	picked []int32
}

func every(n int) selection { return selection{n, column.AllRows(n)} }

func (s selection) picksAll() bool { return len(s.picked) == s.of }

// between returns the part of s from one index up to another, with indexes that count from the first, in the memory of dst.
func (s selection) between(dst *[]int32, from, to int) selection {
	switch {
	case to-from == s.of:
		return s
	case s.picksAll():
		return every(to - from)
	}
	start, _ := slices.BinarySearch(s.picked, int32(from))
	end, _ := slices.BinarySearch(s.picked, int32(to))
	*dst = (*dst)[:0]
	for _, index := range s.picked[start:end] {
		*dst = append(*dst, index-int32(from))
	}
	return selection{to - from, *dst}
}
