package memory

import (
	"slices"
	"unsafe"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// indexBytes is about what a row takes in an index.
const indexBytes = 48

func (t *Table) size() engine.StateSize {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := &t.rows
	bytes := m.bytes + int64(m.entries.len)*entryBytes + state.SliceBytes(m.latest.slots) + int64(len(m.indexes.all())*m.entries.len)*indexBytes
	return engine.StateSize{Rows: int64(m.entries.len - m.removed), Bytes: bytes}
}

// bytesToApply estimates the memory that applying some changes takes.
func (t *Table) bytesToApply(changes []change, overwrite bool) int64 {
	m, n := &t.rows, len(changes)
	bytes := int64(n) * entryBytes
	if overwrite {
		n += m.entries.len
	}
	if overwrite || slices.ContainsFunc(changes, func(c change) bool { return c.removes }) {
		bytes += grownBytes([]change{}, n) + int64(m.entries.len-m.indexed)*indexBytes
	}
	if len(t.key) > 0 {
		bytes += int64(len(changes)) * indexBytes
	}
	for _, reader := range t.readers {
		bytes += grownBytes(reader.unread.changes, n)
	}
	return bytes
}

// grownBytes is what append allocates to add n elements to a long slice.
func grownBytes[T any](s []T, n int) int64 {
	if len(s)+n <= cap(s) {
		return 0
	}
	var element T
	return int64(max(len(s)+n, cap(s)*5/4)) * int64(unsafe.Sizeof(element))
}
