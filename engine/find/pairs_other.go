//go:build !amd64

package find

func pairs(s string, gap int, first, last byte) uint64 { return pairsWords(s, gap, first, last) }

func candidates(dst []int32, _ []string, rows []int32, _ string) []int32 {
	return append(dst[:0], rows...)
}
