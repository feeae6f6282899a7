package column

import (
	"slices"
	"unsafe"

	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/simd"
)

// Vector is a run of values of one type, in the one slice that the type's Layout names.
// What that slice holds at a NULL row is unspecified.
//
// Strings usually point into a buffer that their producer reuses, such as the bytes
// being decoded. Whoever keeps one beyond the life of its chunk must copy it.
type Vector struct {
	Type Type
	Len  int
	// Nulls marks the NULL rows. It may be empty when there are none.
	Nulls []bool

	Bools    []bool
	Ints     []int64
	Floats   []float64
	Decimals []Int128
	Strings  []string
	Spans    []Span
	// Children has one vector for each of Type.Fields.
	Children []*Vector

	// Dictionary, if set, says that Codes has a code for each row, and that none is NULL.
	// It is only a shortcut: the values are in their slice all the same.
	Dictionary *Dictionary
	Codes      []int32
}

// Span is the range of its children that one ARRAY or MAP holds.
type Span struct{ Start, End int32 }

// Len returns the number of elements.
func (s Span) Len() int { return int(s.End - s.Start) }

// Scalar is the Go type of any flat layout.
type Scalar interface {
	bool | int64 | float64 | Int128 | string
}

// NewVector returns a vector of n rows, with unspecified values and no NULLs.
func NewVector(t Type, n int) *Vector {
	v := &Vector{Type: t}
	for _, f := range t.Fields {
		v.Children = append(v.Children, NewVector(f.Type, 0))
	}
	v.Resize(n)
	return v
}

// VectorOf returns a vector that holds the given values.
func VectorOf[T Scalar](t Type, values ...T) *Vector {
	v := NewVector(t, len(values))
	copy(Values[T](v), values)
	return v
}

// Values returns v's slice of T, for kernels that are generic in it.
func Values[T Scalar](v *Vector) (values []T) {
	switch p := any(&values).(type) {
	case *[]bool:
		*p = v.Bools
	case *[]int64:
		*p = v.Ints
	case *[]float64:
		*p = v.Floats
	case *[]Int128:
		*p = v.Decimals
	case *[]string:
		*p = v.Strings
	}
	return values
}

// Reset makes v a vector of n unspecified values with no NULLs, reusing its memory.
func (v *Vector) Reset(n int) {
	v.Nulls = v.Nulls[:0]
	for _, child := range v.Children {
		child.Reset(0)
	}
	v.Resize(n)
}

// Resize sets the number of rows. Those that remain keep their values; new ones are not NULL.
func (v *Vector) Resize(n int) {
	if had := len(v.Nulls); had > 0 {
		v.Nulls = Resized(v.Nulls, n)
		clear(v.Nulls[min(had, n):])
	}
	v.Len, v.Dictionary = n, nil
	switch v.Type.Kind.Layout() {
	case Bools:
		v.Bools = Resized(v.Bools, n)
	case Ints:
		v.Ints = Resized(v.Ints, n)
	case Floats:
		v.Floats = Resized(v.Floats, n)
	case Decimals:
		v.Decimals = Resized(v.Decimals, n)
	case Strings:
		v.Strings = Resized(v.Strings, n)
	case Lists:
		v.Spans = Resized(v.Spans, n)
	case Structs:
		for _, child := range v.Children {
			child.Resize(n)
		}
	}
}

// Extend adds a row of unspecified value and returns its index.
func (v *Vector) Extend() int {
	v.Resize(v.Len + 1)
	return v.Len - 1
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return len(v.Nulls) > 0 && v.Nulls[row] }

// SetNull makes a row NULL, and with it the fields of a ROW.
func (v *Vector) SetNull(row int) {
	if len(v.Nulls) == 0 {
		v.Nulls = Resized(v.Nulls, v.Len)
		clear(v.Nulls)
	}
	v.Nulls[row], v.Dictionary = true, nil
	if v.Type.Kind == Row {
		for _, child := range v.Children {
			child.SetNull(row)
		}
	}
}

// SetNulls is SetNull for each of some rows.
func (v *Vector) SetNulls(rows []int32) {
	if len(rows) == 0 {
		return
	}
	v.SetNull(int(rows[0]))
	for _, row := range rows {
		v.Nulls[row] = true
	}
	if v.Type.Kind == Row {
		for _, child := range v.Children {
			child.SetNulls(rows)
		}
	}
}

// NotNull appends to dst those of rows that are not NULL. dst may be rows[:0].
func (v *Vector) NotNull(dst, rows []int32) []int32 {
	if len(v.Nulls) == 0 {
		return append(dst, rows...)
	}
	dst = slices.Grow(dst, len(rows))
	return dst[:len(dst)+len(Where(dst[len(dst):], rows, v.Nulls, false))]
}

// True returns those of rows at which a BOOLEAN is TRUE, in the memory of dst, which may be rows.
func (v *Vector) True(dst, rows []int32) []int32 {
	if dst = Where(dst, rows, v.Bools, true); len(v.Nulls) > 0 {
		return Where(dst, dst, v.Nulls, false)
	}
	return dst
}

// Where returns those of rows whose flag has some value, in the memory of dst, which may be rows.
func Where(dst, rows []int32, flags []bool, value bool) []int32 {
	dst = Resized(dst, len(rows))
	if IsAllRows(rows) {
		return dst[:simd.Where(dst, flags[:len(rows)], value)]
	}
	count := 0
	for _, row := range rows {
		dst[count] = row // written either way, so that the loop has no branch to mispredict
		count += asInt(flags[row] == value)
	}
	return dst[:count]
}

func asInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Resized returns s with length n, keeping its elements. New ones are unspecified.
func Resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return grown(s, n)
}

// grown stops the query if a huge slice would not fit, as when one long value is repeated for each row of a chunk.
func grown[T any](s []T, n int) []T {
	const hugeBytes = 256 << 20
	if bytes := int64(n) * int64(unsafe.Sizeof(s[0])); bytes >= hugeBytes {
		memlimit.MustReserve(bytes)
	}
	return slices.Grow(s, n-len(s))[:n]
}
