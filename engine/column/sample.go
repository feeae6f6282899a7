package column

import (
	"slices"
	"strconv"
)

// VariantOf returns the VARIANT for values of which a sample had the given type, which is Null if it had none.
func VariantOf(sample Type) Type {
	if sample.Kind == Null {
		return Variant.Type()
	}
	return Type{Kind: Variant, Sample: &sample}
}

// restName is one that no query or schema gives a field.
const restName = "\x00"

// Rest returns the field that holds, as a JSON object, the members of a record or a ROW which have no field of their own.
// It is NULL if there are none. JSON output writes them in its place. If the input had no object for a ROW, it holds what was there.
func Rest() Field { return Field{Name: restName, Type: String.Type()} }

// IsRest reports whether a column, or a field of a ROW, is a Rest.
func (f Field) IsRest() bool { return f.Name == restName }

// IsLoose reports whether a value takes its type from each use: it is a VARIANT, or a STRING that was inferred.
func (t Type) IsLoose() bool { return t.Kind == Variant || t.Kind == String && t.Sample != nil }

// Usual returns the type to expect of a VARIANT's values, which is STRING if nothing is known. Any other type is its own.
func (t Type) Usual() Type {
	switch {
	case t.Kind != Variant:
		return t
	case t.Sample == nil:
		return String.Type()
	}
	return *t.Sample
}

// Finest returns a time's type with microseconds, which are printed only where a value has more digits than t.
func (t Type) Finest() Type {
	if t.Precision == MaxFractionDigits {
		return t
	}
	return Type{Kind: t.Kind, Precision: MaxFractionDigits, Sample: &Type{Kind: t.Kind, Precision: t.Precision}}
}

// WithKind returns a time's type as another kind of time, with the same digits.
func (t Type) WithKind(k Kind) Type {
	t.Kind = k
	return t
}

// ShownPrecision returns how many digits of a second every value of a time is printed with.
func (t Type) ShownPrecision() int {
	if t.Sample != nil && t.Kind.Layout() == Ints {
		return t.Sample.Precision
	}
	return t.Precision
}

// HoldsVariant reports whether a type is a VARIANT, or has one within it.
func (t Type) HoldsVariant() bool {
	return t.Kind == Variant || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.HoldsVariant() })
}

// ReplaceVariants returns the type with each VARIANT in it replaced.
func (t Type) ReplaceVariants(replace func(Type) Type) Type {
	return t.ReplaceLeaves(func(leaf Type) Type {
		if leaf.Kind == Variant {
			return replace(leaf)
		}
		return leaf
	})
}

// ReplaceLeaves returns the type with each flat type in it replaced, except the keys of maps.
func (t Type) ReplaceLeaves(replace func(Type) Type) Type {
	if len(t.Fields) == 0 {
		return replace(t)
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		if t.Kind != Map || i > 0 {
			t.Fields[i].Type = f.Type.ReplaceLeaves(replace)
		}
	}
	return t
}

// Key returns a text that two types share only if they are Equal.
func (t Type) Key() string {
	key := strconv.Itoa(int(t.Kind)) + " " + strconv.Itoa(t.Precision) + " " + strconv.Itoa(t.Scale)
	if t.Sample != nil && t.Kind != String {
		key += " as " + t.Sample.Key()
	}
	for _, f := range t.Fields {
		key += " " + strconv.Quote(f.Name) + "(" + f.Type.Key() + ")"
	}
	return key
}

// printsAlike reports whether two types of one kind print their values in the same way.
func (t Type) printsAlike(u Type) bool {
	if t.Kind == Variant {
		return (t.Sample == nil) == (u.Sample == nil) && t.Usual().Equal(u.Usual())
	}
	return t.ShownPrecision() == u.ShownPrecision()
}
