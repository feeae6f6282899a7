package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/streamsql/streamsql/engine/column"
)

// denseNumbers is how many field numbers index a slice. The rare higher ones are in a map.
const denseNumbers = 512

// slot is a field, and the vector that it is decoded into.
type slot struct {
	field
	vector *column.Vector // nil if the field is not wanted
	// members are the slots of a ROW's fields, or of a map's key and value.
	members *layout
}

// layout is the slots of a message's fields.
type layout struct {
	shortcuts [256]shortcut // by a tag's first byte
	dense     []*slot       // by number
	sparse    map[protowire.Number]*slot
	wanted    []*slot
	// maps are those of wanted whose keys have to be distinct.
	maps []*slot
}

// newLayout takes a vector, or nil, for each field.
func newLayout(fields []*field, vectors []*column.Vector) *layout {
	l := &layout{sparse: map[protowire.Number]*slot{}}
	for i, f := range fields {
		s := &slot{field: *f, vector: vectors[i]}
		if number := f.number; number < denseNumbers {
			l.dense = append(l.dense, make([]*slot, max(0, int(number)+1-len(l.dense)))...)
			l.dense[number] = s
		} else {
			l.sparse[number] = s
		}
		if l.addShortcut(s); s.vector == nil {
			continue
		}
		switch l.wanted = append(l.wanted, s); {
		case f.kind == kindMapEntry:
			s.members, l.maps = newLayout(f.parts, s.vector.Children), append(l.maps, s)
		case f.kind == kindRow && f.repeated:
			s.members = newLayout(f.parts, s.vector.Children[0].Children)
		case f.kind == kindRow:
			s.members = newLayout(f.parts, s.vector.Children)
		}
	}
	return l
}

// slotOf returns nil for a number that the schema lacks, as a newer writer may send.
func (l *layout) slotOf(number protowire.Number) *slot {
	if int(number) < len(l.dense) {
		return l.dense[number]
	}
	return l.sparse[number]
}

func fill[T any](values []T, with T) {
	for i := range values {
		values[i] = with
	}
}

// blank gives some rows the values of a message with no fields or, if null is set, those of no message.
func (d *decoder) blank(l *layout, from, to int, null bool) {
	for _, s := range l.wanted {
		v := s.vector
		switch {
		case s.repeated:
			clear(v.Spans[from:to])
		case s.kind == kindRow:
			d.blank(s.members, from, to, true)
		case !s.nullable:
			_ = d.setScalar(&s.field, v, from, s.absent) // a default is valid
			repeatFirst(v, from, to)
		}
		if null || s.nullable {
			v.SetNull(from)
			fill(v.Nulls[from:to], true)
		}
	}
}

func repeatFirst(v *column.Vector, from, to int) {
	switch v.Type.Kind.Layout() {
	case column.Ints:
		fill(v.Ints[from:to], v.Ints[from])
	case column.Floats:
		fill(v.Floats[from:to], v.Floats[from])
	case column.Strings:
		fill(v.Strings[from:to], v.Strings[from])
	case column.Bools:
		fill(v.Bools[from:to], v.Bools[from])
	case column.Decimals:
		fill(v.Decimals[from:to], v.Decimals[from])
	}
}

// reveal turns the blank values of no message into those of one with no fields.
func (l *layout) reveal(row int) {
	for _, s := range l.wanted {
		if !s.nullable {
			s.vector.Nulls[row] = false
		}
	}
}

// extend adds an element of unspecified value to a row's list or map, and returns its index.
func (s *slot) extend(row int) (at int) {
	for _, child := range s.vector.Children {
		at = child.Extend()
	}
	span := &s.vector.Spans[row]
	if span.Len() == 0 {
		span.Start = int32(at)
	}
	span.End = int32(at + 1)
	return at
}

// orderSpans moves each empty span to the end of the one before, so that they ascend.
func orderSpans(v *column.Vector) {
	if v.Type.Kind.Layout() == column.Lists {
		var end int32
		for i, span := range v.Spans {
			if span.Len() == 0 {
				v.Spans[i] = column.Span{Start: end, End: end}
			}
			end = v.Spans[i].End
		}
	}
	for _, child := range v.Children {
		orderSpans(child)
	}
}
