package state

// RadixSort sorts words by the low bits of their upper halves, and keeps the order of ties. The result is in one of its two arguments.
func RadixSort(entries, spare []uint64, codeBits int) []uint64 {
	for shift := uint(32); shift < uint(32+codeBits); shift += 8 {
		var next [256]uint32
		for _, entry := range entries {
			next[uint8(entry>>(shift&63))]++
		}
		at := uint32(0)
		for digit, count := range next {
			next[digit], at = at, at+count
		}
		for _, entry := range entries {
			digit := uint8(entry >> (shift & 63))
			spare[next[digit]] = entry
			next[digit]++
		}
		entries, spare = spare, entries
	}
	return entries
}
