package aggregate

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// closeList makes a row of an ARRAY or a MAP hold the elements that were appended from start on.
func closeList(out *column.Vector, row, start int) {
	out.Spans[row] = column.Span{Start: int32(start), End: int32(out.Children[0].Len)}
}

// appendElement appends the first value of a tuple to the elements of an ARRAY, or to the keys of a MAP.
func appendElement(out *column.Vector, value []byte) {
	tuple.ReadValue(value, out.Children[0], out.Children[0].Extend())
}

// appendCount appends an entry to a MAP of counts.
func appendCount(out *column.Vector, value []byte, count int64) {
	appendElement(out, value)
	at := out.Children[1].Extend()
	out.Children[1].Ints[at] = count
}
