package payload

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// The parts of a message are kept in one buffer, each behind its length. A checkpoint's log holds them so too.

// AppendField appends bytes that may be nil.
func AppendField(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

// AppendString appends a field that is not nil.
func AppendString(dst []byte, s string) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}

// CutField reads what AppendField wrote.
func CutField(data []byte) (field, rest []byte) {
	length, size := binary.Varint(data)
	if length < 0 {
		return nil, data[size:]
	}
	end := size + int(length)
	return data[size:end:end], data[end:]
}

// AppendHeader appends a header as two fields.
func AppendHeader(dst []byte, name string, value []byte) []byte {
	return AppendField(AppendString(dst, name), value)
}

// Headers yields the name and value of each header.
func Headers(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for len(data) > 0 {
			var name, value []byte
			name, data = CutField(data)
			if value, data = CutField(data); !yield(name, value) {
				return
			}
		}
	}
}

// HeadersType returns the type of a column of headers.
func HeadersType() column.Type { return column.MapOf(column.String.Type(), column.Bytes.Type()) }

// SetHeaders sets a row of such a column. It keeps the last value of a name that repeats.
func SetHeaders(v *column.Vector, row int, headers []byte) {
	names, values := v.Children[0], v.Children[1]
	start := names.Len
	for raw, value := range Headers(headers) {
		name := Text(raw)
		at := start + slices.Index(names.Strings[start:names.Len], name)
		if at < start {
			at = names.Extend()
			values.Extend()
		}
		if names.Strings[at], values.Strings[at] = name, column.AsString(value); value == nil {
			values.SetNull(at)
		} else if values.IsNull(at) {
			values.Nulls[at] = false
		}
	}
	v.Spans[row] = column.Span{Start: int32(start), End: int32(names.Len)}
}
