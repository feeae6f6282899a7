package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// fasterThanHashing is the length up to which a list of constants is searched in order.
const fasterThanHashing = 8

// elementFinder searches the elements of an ARRAY, or the keys of a MAP, for one worker.
type elementFinder struct {
	comparer
	constant bool             // all rows have the same collection
	index    map[string]int32 // of a long constant one: where each value first occurs, counted from 0
	key      []byte
}

// find is a selector of the first element or key that equals the second argument.
func (f *elementFinder) find(args []*column.Vector, row int) (int32, error) {
	elements, span := args[0].Children[0], args[0].Spans[row]
	if f.constant && span.Len() > fasterThanHashing {
		if f.index == nil {
			f.buildIndex(elements, span)
		}
		f.key = tuple.AppendValue(f.key[:0], args[1], row)
		offset, found := f.index[string(f.key)]
		return orNull(span.Start+offset, found)
	}
	for i := span.Start; i < span.End; i++ {
		if f.compare(elements, int(i), args[1], row) == 0 {
			return i, nil
		}
	}
	return 0, errNull
}

func (f *elementFinder) buildIndex(elements *column.Vector, span column.Span) {
	f.index = make(map[string]int32, span.Len())
	for i := span.End - 1; i >= span.Start; i-- {
		f.key = tuple.AppendValue(f.key[:0], elements, int(i))
		f.index[string(f.key)] = i - span.Start
	}
}
