package tuple

import (
	"bytes"

	"github.com/streamsql/streamsql/engine/column"
)

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Column     int
	Descending bool
	// NullsFirst puts NULL before all values, whichever way they run.
	NullsFirst bool
}

// Encoder encodes many rows at once, a column at a time, in memory that it reuses.
// Its results are valid until its next call. Its zero value is ready to use.
type Encoder struct {
	memory []byte
	// Each row's room in memory begins at its start, and is filled up to its end. One more start follows the last.
	starts, ends []int
	tuples       [][]byte
	plain        []SortKey

	shorts, pieces []Short
	value          []byte
	ints           column.Vector
}

// slack is the spare capacity behind each tuple, which lets whole words be written and read.
const slack = 16

// Encode returns a tuple of the columns for each of rows.
func (e *Encoder) Encode(columns []*column.Vector, rows []int32) [][]byte {
	for len(e.plain) < len(columns) {
		e.plain = append(e.plain, SortKey{Column: len(e.plain), NullsFirst: true})
	}
	return e.EncodeOrder(columns, e.plain[:len(columns)], rows)
}

// EncodeOrder returns for each of rows a tuple that sorts as the keys say. Decode it with DecodeOrder.
func (e *Encoder) EncodeOrder(columns []*column.Vector, keys []SortKey, rows []int32) [][]byte {
	e.reserve(columns, keys, rows)
	for len(keys) > 0 && e.putColumn(columns[keys[0].Column], keys[0], rows) {
		keys = keys[1:]
	}
	e.tuples = column.Resized(e.tuples, len(rows))
	for i, end := range e.ends {
		e.tuples[i] = e.memory[e.starts[i]:end:e.starts[i+1]]
	}
	for _, key := range keys { // these may outgrow their room
		for i, t := range e.tuples {
			e.tuples[i] = reorder(AppendValue(t, columns[key.Column], int(rows[i])), len(t), key)
		}
	}
	return e.tuples
}

// reorder changes the value at t[start:] to sort as key says.
func reorder(t []byte, start int, key SortKey) []byte {
	if t[start] == tagNull {
		t[start] = key.nullTag()
		return t
	}
	if !key.Descending {
		return t
	}
	for i := start; i < len(t); i++ {
		t[i] = ^t[i]
	}
	return append(t, tagValue) // sorts a string's end behind an inverted escape
}

// reserve gives each row room for the usual encoding of its values.
func (e *Encoder) reserve(columns []*column.Vector, keys []SortKey, rows []int32) {
	const fixed, decimal, nested = 10, 19, 64
	e.starts, e.ends = column.Resized(e.starts, len(rows)+1), column.Resized(e.ends, len(rows))
	texts, each := e.ends, slack
	clear(texts)
	for _, key := range keys {
		switch v := columns[key.Column]; v.Type.Kind.Layout() {
		case column.Strings:
			each += 3
			for i, row := range rows {
				if !v.IsNull(int(row)) {
					texts[i] += len(v.Strings[row])
				}
			}
		case column.Decimals:
			each += decimal
		case column.Lists, column.Structs:
			each += nested
		default:
			each += fixed
		}
	}
	starts, start := e.starts, 0
	for i, text := range texts {
		starts[i], start = start, start+text+each
	}
	starts[len(rows)] = start
	copy(e.ends, starts)
	column.Poison(e.memory)
	e.memory = column.Resized(e.memory[:0], start)
}

// Nulls returns the tuple of n NULLs.
func Nulls(n int) []byte { return bytes.Repeat([]byte{tagNull}, n) }
