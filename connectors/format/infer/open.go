package infer

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// This file adapts inferred types to how far their sample can be trusted. A sample's own types are those of Locale.Columns.

// textOf returns the STRING that takes its type from each use, for text that has spelled values of some kind. That
// is Null if there were none, String if all were words, and Variant for a mix.
func textOf(spelled column.Kind) column.Type {
	return column.Type{Kind: column.String, Sample: new(spelled.Type())}
}

func hadNoValue(t column.Type) bool {
	return t.Kind == column.Variant && t.Sample == nil || t.Kind == column.String && t.Sample != nil && t.Sample.Kind == column.Null
}

// Strict returns an inferred type as it would be declared.
func Strict(t column.Type) column.Type {
	t.Sample = nil
	return t
}

// Final returns the type for a sample that was the whole input. Words that include no number are then plain text.
func Final(t column.Type) column.Type {
	if t.Kind == column.String && t.Sample != nil && t.Sample.Kind == column.String {
		return Strict(t)
	}
	return t
}

// Provisional returns the type for a statement that starts again if a value does not fit. What has had no value has no type yet.
func Provisional(t column.Type) column.Type {
	if hadNoValue(t) {
		return column.Variant.Type()
	}
	return t
}

// Open returns the type for a statement that cannot start again, which leaves room for what the sample did not show.
func Open(t column.Type) column.Type {
	switch t.Kind {
	case column.BigInt, column.Double, column.Boolean, column.Date:
		return column.VariantOf(t)
	case column.Time, column.Timestamp, column.TimestampLTZ:
		return t.Finest()
	}
	if spelled(t) == column.String && t.Sample != nil {
		return textOf(column.Variant)
	}
	return Provisional(t)
}

// Untyped returns a record of text in which a field that had no value in the sample is a VARIANT, if a number's type could rewrite
// its values. The few that were found do not show whether 1.10 is a version. An integer's type refuses such a value, unless it is open.
func Untyped(record, sampled column.Type, open bool) column.Type {
	record.Fields = slices.Clone(record.Fields)
	for i, f := range record.Fields {
		if !HasValueAt(sampled, []string{f.Name}) && (f.Type.Kind == column.Double || open && f.Type.Kind.IsNumeric()) {
			record.Fields[i].Type = column.Variant.Type()
		}
	}
	return record
}

// Extend returns t with the fields that only more has, and with its types for those that have had no value.
func Extend(t, more column.Type) column.Type {
	switch {
	case hadNoValue(t):
		return more
	case t.Kind != more.Kind || !t.Kind.IsNested():
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range more.Fields {
		if t.Kind == column.Row {
			i = fieldname.Find(t.Fields, f.Name)
		}
		if i >= 0 {
			t.Fields[i].Type = Extend(t.Fields[i].Type, f.Type)
		} else if len(t.Fields) < maxFields {
			t.Fields = append(t.Fields, f)
		}
	}
	return t
}

// At returns the type that some keys lead to, through any arrays and maps on the way.
func At(t column.Type, path []string) (_ column.Type, found bool) {
	if len(path) == 0 {
		return t, true
	} else if t.Kind == column.Array || t.Kind == column.Map {
		return At(t.Fields[len(t.Fields)-1].Type, path)
	} else if i := fieldname.Find(t.Fields, path[0]); i >= 0 {
		return At(t.Fields[i].Type, path[1:])
	}
	return column.Type{}, false
}

// HasValueAt reports whether there is a field at a path, and a value has given it a type.
func HasValueAt(t column.Type, path []string) bool {
	leaf, found := At(t, path)
	return found && !hadNoValue(leaf)
}

// WithField returns t with a field of the given type at a path, all but the last step of which it has.
func WithField(t column.Type, path []string, leaf column.Type) column.Type {
	t.Fields = slices.Clone(t.Fields)
	switch i := fieldname.Find(t.Fields, path[0]); {
	case t.Kind == column.Array || t.Kind == column.Map:
		last := &t.Fields[len(t.Fields)-1]
		last.Type = WithField(last.Type, path, leaf)
	case t.Kind != column.Row:
	case i >= 0 && len(path) > 1:
		t.Fields[i].Type = WithField(t.Fields[i].Type, path[1:], leaf)
	case i < 0 && len(path) == 1:
		t.Fields = append(t.Fields, column.Field{Name: path[0], Type: leaf})
	}
	return t
}

// WithRest returns t with a column.Rest in each ROW.
func WithRest(t column.Type) column.Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type = WithRest(f.Type)
	}
	if t.Kind == column.Row {
		t.Fields = append(t.Fields, column.Rest())
	}
	return t
}
