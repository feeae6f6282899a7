// Package infer infers SQL types from sample values. A format records each value in a Shape,
// resolves the table's Locale from the shapes, and then asks that for the Columns.
package infer

import "strings"

// Shape summarizes the values of one column, field or array element. Its zero value has seen none.
type Shape struct {
	seen traits
	// whole and scale are the most digits that a number has had before and after its decimal mark.
	whole, scale int
	// numbers and words count the numbers and the values that are only text. Counting stops after many words.
	numbers, words int
	firstWord      string
	// ambiguous is the first value whose meaning depends on the locale.
	ambiguous string

	element *Shape // of arrays
	objects int
	fields  []*Field
	byName  map[string]*Field
	last    *Field
	first   *Field
	// overflow has the values of the keys that came too late to be fields.
	overflow *Shape
	// The outermost shape counts in nested the shapes within its members. In all others, shapes points to that.
	nested int
	shapes *int
}

// Field is a named member of objects.
type Field struct {
	Name string
	Shape
	count int    // how many objects had the field
	next  *Field // the field that followed it in the last object, which predicts the next key
}

const (
	// maxFields bounds the columns of a table. A nested object with over maxRowFields keys is a MAP.
	maxFields, maxRowFields = 4096, 200
	// maxShapes bounds the memory of inference. Past it, a nested value that shows anything new is only text.
	maxShapes = 1 << 16
)

// newChild returns a shape for values within those of s, and whether there was room for it.
func (s *Shape) newChild() (Shape, bool) {
	if s.shapes == nil {
		return Shape{shapes: &s.nested}, true
	} else if *s.shapes == maxShapes {
		s.Opaque()
		return Shape{}, false
	}
	*s.shapes++
	return Shape{shapes: s.shapes}, true
}

// child returns the shape that is in a place, or a new one. If there is no room, s itself takes the values.
func (s *Shape) child(place **Shape) *Shape {
	if *place == nil {
		child, ok := s.newChild()
		if !ok {
			return s
		}
		*place = &child
	}
	return *place
}

// Element notes an array, and returns the shape of the elements.
func (s *Shape) Element() *Shape {
	s.seen |= array
	return s.child(&s.element)
}

// Object notes an object, whose members are then passed to Member.
func (s *Shape) Object() {
	s.seen |= object
	s.objects++
	s.last = nil
}

// Member returns the shape of the values under a key.
func (s *Shape) Member(key string) *Shape {
	link := &s.first
	if s.last != nil {
		link = &s.last.next
	}
	f := *link
	if f == nil || f.Name != key {
		if f = s.field(key); f == nil {
			return s.child(&s.overflow)
		}
	}
	f.count++
	*link, s.last = f, f
	return &f.Shape
}

// field returns the field for a key, or nil if it is new and there is no room for it.
func (s *Shape) field(key string) *Field {
	if f := s.byName[key]; f != nil {
		return f
	} else if len(s.fields) == maxFields || s.shapes != nil && len(s.fields) > maxRowFields {
		return nil
	}
	shape, ok := s.newChild()
	if !ok {
		return nil
	} else if s.byName == nil {
		s.byName = map[string]*Field{}
	}
	f := &Field{Name: strings.Clone(key), Shape: shape}
	s.fields, s.byName[f.Name] = append(s.fields, f), f
	return f
}

// Fields returns the members of objects, in the order in which they first came.
func (s *Shape) Fields() []*Field { return s.fields }

// Merge adds what another shape has seen. other may be nil.
func (s *Shape) Merge(other *Shape) {
	if other == nil {
		return
	}
	s.seen, s.whole, s.scale = s.seen|other.seen, max(s.whole, other.whole), max(s.scale, other.scale)
	if s.ambiguous == "" {
		s.ambiguous = other.ambiguous
	}
	if other.element != nil {
		s.Element().Merge(other.element)
	}
	s.objects += other.objects
	for _, theirs := range other.fields {
		if ours := s.field(theirs.Name); ours != nil {
			ours.count += theirs.count
			ours.Merge(&theirs.Shape)
		} else {
			s.child(&s.overflow).Merge(&theirs.Shape)
		}
	}
	if other.overflow != nil {
		s.child(&s.overflow).Merge(other.overflow)
	}
}

// isMap reports whether objects are better typed as a MAP than a ROW: they have very many keys, or many that seldom repeat.
func (s *Shape) isMap() bool {
	const many, seldom = 40, 10
	members := 0
	for _, f := range s.fields {
		members += f.count
	}
	n := len(s.fields)
	return n == 0 || n > maxRowFields || n > many && members*seldom < n*s.objects
}

// walk visits the shape and all that lie within it.
func (s *Shape) walk(name string, visit func(name string, s *Shape)) {
	visit(name, s)
	if s.element != nil {
		s.element.walk(name, visit)
	}
	for _, f := range s.fields {
		f.walk(name, visit)
	}
	if s.overflow != nil {
		s.overflow.walk(name, visit)
	}
}
