package join

import (
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/column"
)

// codedColumn gives a stored column of strings a dictionary, once more values have been read of it than it has. A dimension's
// few names are then read without missing the cache, and grouping by them costs one step a row. Workers may use it at once.
type codedColumn struct {
	read  atomic.Int64
	ready atomic.Pointer[stringCodes]
}

type stringCodes struct {
	column.Dictionary
	values []string
	codes  []uint16 // by id
}

const mostCodes = 1 << 14

// gather reports whether it has done what storedColumn.gather does.
func (c *codedColumn) gather(v *column.Vector, ids []int32, stored *storedColumn, end int32) bool {
	coded := c.ready.Load()
	if coded == nil {
		if read := c.read.Add(int64(len(ids))); read > int64(end) && read-int64(len(ids)) <= int64(end) {
			c.ready.Store(codesOf(stored, end))
		}
		return false
	} else if coded.codes == nil {
		return false
	}
	v.Reset(len(ids))
	v.Dictionary, v.Codes = &coded.Dictionary, column.Resized(v.Codes, len(ids))
	strings, codes := v.Strings[:len(ids)], v.Codes[:len(ids)]
	for i, id := range ids {
		codes[i] = int32(coded.codes[id])
	}
	for i, code := range codes {
		strings[i] = coded.values[code]
	}
	return true
}

// codesOf returns no codes if there are too many values.
func codesOf(stored *storedColumn, end int32) *stringCodes {
	coded, codeOf := &stringCodes{codes: make([]uint16, end)}, map[string]uint16{}
	for id := range end {
		page, value := stored.pageOf(id), ""
		if id%pageRows < int32(page.rows) {
			value = page.stringAt(id)
		}
		code, known := codeOf[value]
		if !known {
			if len(coded.values) == mostCodes {
				return new(stringCodes)
			}
			code, coded.values = uint16(len(coded.values)), append(coded.values, value)
			codeOf[value] = code
		}
		coded.codes[id] = code
	}
	coded.Len = len(coded.values)
	return coded
}
