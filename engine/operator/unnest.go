package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Unnest pairs each row with the elements of its lists, taken side by side; a shorter
// list is padded with NULL. The output has the kept columns, then for each list an ARRAY's
// element or a MAP's key and value, then the ordinality if asked for.
type Unnest struct {
	Input []column.Type
	Keep  []int
	// Lists may instead be one BIGINT column, whose value n stands for the list of 0 to n - 1.
	Lists []int
	// Ordinality adds an INT that counts each row's elements from 1.
	Ordinality bool
	// Outer keeps a row that has no elements, with NULLs.
	Outer bool
}

// NewUnnest returns the operator that spec describes.
func NewUnnest(spec Unnest) engine.Operator {
	var added []column.Type
	for _, list := range spec.Lists {
		added = append(added, column.TypesOf(spec.Input[list].Fields)...)
	}
	counts := spec.Input[spec.Lists[0]].Kind == column.BigInt
	if counts {
		added = append(added, column.BigInt.Type())
	}
	if spec.Ordinality {
		added = append(added, column.Int.Type())
	}
	return NewTransform(func() Step {
		u := &unnester{Unnest: spec}
		u.out, u.shared = newExpandedChunk(spec.Input, spec.Keep, added...), newExpandedChunk(spec.Input, spec.Keep, added...)
		if counts {
			return u.count
		}
		return u.step
	})
}

type unnester struct {
	Unnest
	out, shared *expandedChunk // the added columns of shared are borrowed
	// For each output row: its input row, and its index in that row's lists, or -1 if they are empty.
	rows, places []int32
	to, from     []int32
	numbers      []int64
}

func (u *unnester) step(_ *engine.Batch, _ engine.Task, in *column.Chunk, emit engine.Emit) error {
	if list := in.Columns[u.Lists[0]]; len(u.Lists) == 1 && !u.Ordinality && !u.Outer && packed(list, in.Len) {
		return u.share(in, list, emit)
	}
	for row := range in.Len {
		longest := 0
		for _, list := range u.Lists {
			if v := in.Columns[list]; !v.IsNull(row) {
				longest = max(longest, v.Spans[row].Len())
			}
		}
		for place := range int32(longest) {
			if len(u.rows) == 2*column.ChunkRows { // one long list is cut too
				if err := u.flush(in, emit); err != nil {
					return err
				}
			}
			u.rows, u.places = append(u.rows, int32(row)), append(u.places, place)
		}
		if longest == 0 && u.Outer {
			u.rows, u.places = append(u.rows, int32(row)), append(u.places, -1)
		}
		if len(u.rows) >= column.ChunkRows || row == in.Len-1 {
			if err := u.flush(in, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

// count is step for lists that are given by their lengths.
func (u *unnester) count(_ *engine.Batch, _ engine.Task, in *column.Chunk, emit engine.Emit) error {
	lengths, numbers := in.Columns[u.Lists[0]], u.numbers[:0]
	flush := func() error {
		for k, v := range u.out.added { // the second, if any, is the ordinality
			v.Reset(len(numbers))
			for i, n := range numbers {
				if v.Ints[i] = n + int64(k); n < 0 {
					v.SetNull(i)
				}
			}
		}
		rows := u.rows
		u.rows, u.numbers, numbers = u.rows[:0], numbers, numbers[:0]
		return u.out.emit(in, rows, emit)
	}
	for row, length := range lengths.Ints[:in.Len] {
		var first int64
		if lengths.IsNull(row) {
			length = 0
		}
		if length == 0 && u.Outer {
			first = -1
		}
		for n := first; n < length; n++ {
			if u.rows, numbers = append(u.rows, int32(row)), append(numbers, n); len(numbers) == column.ChunkRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

// maxSharedRows bounds a chunk that is emitted without being split, because downstream operators compute a whole chunk at once.
const maxSharedRows = 64 * column.ChunkRows

// packed reports whether the first n lists lie end to end from the start of their children, and are not too long.
func packed(list *column.Vector, n int) bool {
	var end int32
	for row, span := range list.Spans[:n] {
		if span.Start != end || list.IsNull(row) {
			return false
		}
		end = span.End
	}
	return end <= maxSharedRows
}

// share emits the children of packed lists as they are.
func (u *unnester) share(in *column.Chunk, list *column.Vector, emit engine.Emit) error {
	rows := column.Resized(u.rows, int(list.Spans[in.Len-1].End))
	for row, span := range list.Spans[:in.Len] {
		for i := range rows[span.Start:span.End] {
			rows[int(span.Start)+i] = int32(row)
		}
	}
	u.rows = rows[:0]
	copy(u.shared.added, list.Children)
	return u.shared.emit(in, rows, emit)
}

func (u *unnester) flush(in *column.Chunk, emit engine.Emit) error {
	added := u.out.added
	for _, v := range added {
		v.Reset(len(u.rows))
	}
	for _, list := range u.Lists {
		v := in.Columns[list]
		u.spread(v, added[:len(v.Children)])
		added = added[len(v.Children):]
	}
	if u.Ordinality {
		for i, place := range u.places {
			added[0].Ints[i] = int64(place) + 1
			if place < 0 {
				added[0].SetNull(i)
			}
		}
	}
	rows := u.rows
	u.rows, u.places = u.rows[:0], u.places[:0]
	return u.out.emit(in, rows, emit)
}

func (u *unnester) spread(list *column.Vector, out []*column.Vector) {
	to, from := u.to[:0], u.from[:0]
	for i, row := range u.rows {
		span, place := list.Spans[row], u.places[i]
		if uint32(place) < uint32(span.End-span.Start) && !list.IsNull(int(row)) {
			to, from = append(to, int32(i)), append(from, span.Start+place)
			continue
		}
		for _, v := range out {
			v.SetNull(i)
		}
	}
	for i, v := range out {
		v.Scatter(to, list.Children[i], from)
	}
	u.to, u.from = to, from
}
