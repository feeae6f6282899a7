package join

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// page is rows that have been packed, and have yet to join a store.
type page struct {
	rows    int
	columns []packedColumn
	weights []int64 // nil if all are 1
	matches []int32 // nil if all are 0
}

// pageWriter copies rows into pages, for one worker.
type pageWriter struct {
	pages []page

	open    page // its columns are still in values
	values  []*column.Vector
	text    column.Arena
	scratch [pageRows + 1]int64
}

func newPageWriter(types []column.Type) *pageWriter {
	return &pageWriter{values: xslices.Map(types, func(t column.Type) *column.Vector {
		if len(t.Fields) > 0 || t.Kind == column.Row {
			t = column.Bytes.Type()
		}
		return column.NewVector(t, 0)
	})}
}

// write adds some rows of a chunk. matches is by row of the chunk, or nil.
func (w *pageWriter) write(c *column.Chunk, rows []int32, matches []int32) {
	for len(rows) > 0 {
		some := rows[:min(len(rows), pageRows-w.open.rows)]
		for i, v := range w.values {
			w.appendValues(v, c.Columns[i], some)
		}
		w.open.weights = appendOthers(w.open.weights, w.open.rows, c.Weights, some, 1)
		w.open.matches = appendOthers(w.open.matches, w.open.rows, matches, some, 0)
		if rows, w.open.rows = rows[len(some):], w.open.rows+len(some); w.open.rows == pageRows {
			w.closePage()
		}
	}
}

func (w *pageWriter) appendValues(v, from *column.Vector, rows []int32) {
	had := v.Len
	switch from.Type.Kind.Layout() {
	case column.Lists, column.Structs:
		v.Resize(had + len(rows))
		for i, row := range rows {
			v.Strings[had+i] = w.text.Keep(tuple.AppendValue(w.text.Tail(), from, int(row)))
		}
	case column.Strings:
		v.Append(from, rows)
		for i := had; i < v.Len; i++ {
			if v.IsNull(i) {
				v.Strings[i] = ""
			}
			v.Strings[i] = w.text.Copy(v.Strings[i])
		}
	default:
		v.Append(from, rows)
	}
}

// appendOthers appends some rows of src to dst, which has so many values. In each, no values at all stand for the usual one throughout.
func appendOthers[T int32 | int64](dst []T, had int, src []T, rows []int32, usual T) []T {
	if len(src) == 0 && dst == nil {
		return nil
	}
	for i, row := range rows {
		x := usual
		if len(src) > 0 {
			x = src[row]
		}
		if dst == nil && x != usual {
			dst = make([]T, had+i, had+len(rows))
			fill(dst, usual)
		}
		if dst != nil {
			dst = append(dst, x)
		}
	}
	return dst
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

func (w *pageWriter) closePage() {
	if w.open.rows == 0 {
		return
	}
	w.open.columns = make([]packedColumn, len(w.values))
	for i, v := range w.values {
		w.open.columns[i] = packColumn(v, w.scratch[:])
		v.Reset(0)
	}
	w.text.Reset()
	w.pages, w.open = append(w.pages, w.open), page{}
}

// take returns the pages of all that has been written since the last call.
func (w *pageWriter) take() (pages []page) {
	w.closePage()
	pages, w.pages = w.pages, nil
	return pages
}
