package column

import "slices"

// These copy values between distinct vectors of one layout. Strings still share their bytes.

// Gather makes v hold the given rows of src, in that order.
func (v *Vector) Gather(src *Vector, rows []int32) {
	v.Reset(len(rows))
	switch to := AllRows(len(rows)); v.Type.Kind.Layout() {
	case Ints:
		gather(v.Ints, src.Ints, rows)
		v.scatterNulls(to, src, rows)
	case Decimals:
		gather(v.Decimals, src.Decimals, rows)
		v.scatterNulls(to, src, rows)
	case Strings:
		gather(v.Strings, src.Strings, rows)
		v.scatterNulls(to, src, rows)
	default:
		v.Scatter(to, src, rows)
	}
	if v.Dictionary = src.Dictionary; v.Dictionary != nil {
		v.Codes = Resized(v.Codes, len(rows))
		gather(v.Codes, src.Codes, rows)
	}
}

// Borrow is Gather, except that v shares the elements of src's lists, so a list that many rows
// have is not copied for each. From then on, only Borrow may change v.
func (v *Vector) Borrow(src *Vector, rows []int32) {
	switch v.Type.Kind.Layout() {
	case Lists:
		v.Children, v.Spans = src.Children, Resized(v.Spans, len(rows))
		gather(v.Spans, src.Spans, rows)
	case Structs:
		for i, child := range v.Children {
			child.Borrow(src.Children[i], rows)
		}
	default:
		v.Gather(src, rows)
		return
	}
	if v.Len, v.Nulls = len(rows), v.Nulls[:0]; len(src.Nulls) > 0 {
		v.Nulls = Resized(v.Nulls, len(rows))
		gather(v.Nulls, src.Nulls, rows)
	}
}

//go:noinline
func gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Append adds the given rows of src to the end of v.
func (v *Vector) Append(src *Vector, rows []int32) {
	had := v.Len
	v.Resize(had + len(rows))
	switch plain := len(src.Nulls) == 0; {
	case plain && v.Type.Kind.Layout() == Ints:
		gather(v.Ints[had:], src.Ints, rows)
	case plain && v.Type.Kind.Layout() == Floats:
		gather(v.Floats[had:], src.Floats, rows)
	default:
		v.Scatter(AllRows(v.Len)[had:], src, rows)
	}
}

// AppendOwned is Append, with the bytes of the new strings copied into an arena.
func (v *Vector) AppendOwned(src *Vector, rows []int32, arena *Arena) {
	if len(v.Children) > 0 {
		copied := NewVector(v.Type, 0)
		copied.Gather(src, rows)
		copied.Own(arena)
		v.Append(copied, AllRows(len(rows)))
		return
	}
	v.Append(src, rows)
	for row := v.Len - len(rows); row < len(v.Strings); row++ {
		if !v.IsNull(row) {
			v.Strings[row] = arena.Copy(v.Strings[row])
		}
	}
}

// Set copies row from of src to row to of v.
func (v *Vector) Set(to int, src *Vector, from int) {
	v.Scatter([]int32{int32(to)}, src, []int32{int32(from)})
}

// Scatter copies row from[i] of src to row to[i] of v, for each i.
func (v *Vector) Scatter(to []int32, src *Vector, from []int32) {
	v.Dictionary = nil
	switch v.Type.Kind.Layout() {
	case Bools:
		scatter(v.Bools, to, src.Bools, from)
	case Ints:
		scatter(v.Ints, to, src.Ints, from)
	case Floats:
		scatter(v.Floats, to, src.Floats, from)
	case Decimals:
		scatter(v.Decimals, to, src.Decimals, from)
	case Strings:
		scatter(v.Strings, to, src.Strings, from)
	case Lists:
		v.scatterLists(to, src, from)
	case Structs:
		for i, child := range v.Children {
			child.Scatter(to, src.Children[i], from)
		}
	}
	v.scatterNulls(to, src, from)
}

// The loops are kept out of line, where each has the registers to itself.
//
//go:noinline
func scatter[T any](dst []T, to []int32, src []T, from []int32) {
	from = from[:len(to)]
	for i, row := range to {
		dst[row] = src[from[i]]
	}
}

func (v *Vector) scatterLists(to []int32, src *Vector, from []int32) {
	for i, row := range from {
		if src.IsNull(int(row)) {
			continue
		}
		span, start := src.Spans[row], int32(v.Children[0].Len)
		for c, child := range v.Children {
			child.Append(src.Children[c], AllRows(int(span.End))[span.Start:])
		}
		v.Spans[to[i]] = Span{start, start + int32(span.Len())}
	}
}

func (v *Vector) scatterNulls(to []int32, src *Vector, from []int32) {
	if len(v.Nulls) == 0 {
		if len(src.Nulls) == 0 {
			return
		}
		first := slices.IndexFunc(from[:len(to)], func(row int32) bool { return src.Nulls[row] })
		if first < 0 {
			return
		}
		v.SetNull(int(to[first]))
	}
	switch {
	case len(src.Nulls) == 0:
		for _, row := range to {
			v.Nulls[row] = false
		}
	case v.Type.Kind == Row: // whose fields must be NULL with it
		for i, row := range to {
			if v.Nulls[row] = false; src.Nulls[from[i]] {
				v.SetNull(int(row))
			}
		}
	default:
		scatter(v.Nulls, to, src.Nulls, from)
	}
}

// Own copies the bytes of v's strings into an arena, so that v outlives its producer's buffers.
func (v *Vector) Own(arena *Arena) {
	for i, s := range v.Strings {
		if v.IsNull(i) {
			s = ""
		}
		v.Strings[i] = arena.Copy(s)
	}
	for _, child := range v.Children {
		child.Own(arena)
	}
}
