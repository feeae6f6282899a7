package infer

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Columns returns the narrowest usual type of each field. One that was always NULL is a STRING.
func (l Locale) Columns(fields []*Field) []column.Field {
	return column.RowOf(l.typed(fields)...).ReplaceLeaves(nullAsText).Fields
}

func nullAsText(t column.Type) column.Type {
	if t.Kind == column.Null {
		return textOf(column.Null)
	}
	return t
}

func (l Locale) typed(fields []*Field) []column.Field {
	return xslices.Map(fields, func(f *Field) column.Field { return column.Field{Name: f.Name, Type: l.Type(&f.Shape)} })
}

// Type returns the type that holds a shape's values. It has the kind Null where there were none.
func (l Locale) Type(s *Shape) column.Type {
	switch s.seen & categories {
	case 0:
		return column.Null.Type()
	case boolean:
		return column.Boolean.Type()
	case number:
		return l.numberType(s)
	case timeOfDay:
		return column.Type{Kind: column.Time, Precision: s.precision()}
	case date, timestamp, date | timestamp:
		return l.dateType(s)
	case array:
		return column.ArrayOf(l.Type(s.element))
	case object:
		return l.objectType(s)
	}
	return l.textType(s)
}

// textType returns the type of a mix of values, which says whether they may be used as numbers.
func (l Locale) textType(s *Shape) column.Type {
	hasNumbers, onlyNumbers := s.seen&(number|numeral) != 0, s.seen&(categories|otherWord)&^(number|word) == 0
	switch {
	case !l.PlainPoints() && s.seen&(hasPoint|hasComma) != 0: // a query would not read these as the table means them
		return column.String.Type()
	case !onlyNumbers && !hasNumbers && s.seen&(object|boolean|quotedBoolean) == 0:
		return textOf(column.String)
	case !onlyNumbers || s.seen&hasComma != 0:
		return textOf(column.Variant)
	case s.seen&(fractionalNumeral|fractionWithPoint|scientific) != 0:
		return textOf(column.Double)
	}
	return textOf(column.BigInt)
}

func (l Locale) numberType(s *Shape) column.Type {
	mark := l.decimalMark(s)
	fraction := mark == '.' && s.seen&fractionWithPoint != 0 || mark == ',' && s.seen&fractionWithComma != 0
	exact, scale := s.seen&exceedsDouble != 0, 0
	if fraction {
		scale = s.scale
	}
	switch {
	case mark == 0 || exact && (s.seen&scientific != 0 || s.whole+scale > column.MaxDecimalDigits):
		return column.String.Type()
	case s.seen&exceedsBigInt != 0 || exact && fraction:
		return column.DecimalOf(column.MaxDecimalDigits, scale)
	case fraction || s.seen&scientific != 0:
		return column.Double.Type()
	}
	return column.BigInt.Type()
}

func (s *Shape) precision() int {
	switch {
	case s.seen&micros != 0:
		return column.MaxFractionDigits
	case s.seen&(millis|timestamp) != 0:
		return 3
	}
	return 0
}

func (l Locale) dateType(s *Shape) column.Type {
	switch {
	case !l.readsDates(s):
		return column.String.Type()
	case s.seen&zoned != 0:
		return column.Type{Kind: column.TimestampLTZ, Precision: s.precision()}
	case s.seen&timestamp != 0:
		return column.TimestampOf(s.precision())
	}
	return column.Date.Type()
}

func (l Locale) objectType(s *Shape) column.Type {
	if !s.isMap() {
		return column.RowOf(l.typed(s.fields)...)
	}
	var values Shape
	for _, f := range s.fields {
		values.Merge(&f.Shape)
	}
	values.Merge(s.overflow)
	return column.MapOf(column.String.Type(), l.Type(&values))
}

// NullAsString returns fields with STRING wherever a type is Null, because no value has shown what it should be.
func NullAsString(fields []column.Field) []column.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		if t := &fields[i].Type; t.Kind == column.Null {
			t.Kind = column.String
		} else {
			t.Fields = NullAsString(t.Fields)
		}
	}
	return fields
}

// Widen returns a type, always different from t, that holds both the values of t and a value of type found.
func Widen(t, found column.Type) column.Type {
	if joined := join(t, found).ReplaceLeaves(nullAsText); !joined.Equal(t) {
		return joined
	}
	return textOf(column.Variant)
}

func join(t, u column.Type) column.Type {
	switch {
	case u.Kind == column.Null:
		return t
	case hadNoValue(t):
		return u
	case t.Kind == column.Row && u.Kind == column.Row:
		return joinRows(t, u)
	case t.Kind == column.Row && u.Kind == column.Map && u.Fields[1].Type.Kind == column.Null: // {}
		return t
	case t.Kind == column.Array && u.Kind == column.Array:
		return column.ArrayOf(join(t.Fields[0].Type, u.Fields[0].Type))
	case t.Kind == column.Map && u.Kind == column.Map:
		return column.MapOf(t.Fields[0].Type, join(t.Fields[1].Type, u.Fields[1].Type))
	case t.Kind == column.Map && u.Kind == column.Row:
		values := t.Fields[1].Type
		for _, f := range u.Fields {
			values = join(values, f.Type)
		}
		return column.MapOf(t.Fields[0].Type, values)
	}
	if t.Kind == column.Variant { // which holds anything
		return t
	}
	return joinFlat(t, u)
}

func joinRows(t, u column.Type) column.Type {
	fields := slices.Clone(t.Fields)
	for _, f := range u.Fields {
		if i := fieldname.Find(fields, f.Name); i >= 0 {
			fields[i].Type = join(fields[i].Type, f.Type)
		} else {
			fields = append(fields, f)
		}
	}
	return column.RowOf(fields...)
}

func joinFlat(t, u column.Type) column.Type {
	const someFraction = 9 // a DOUBLE does not tell how many digits it needs
	if t.Kind > u.Kind {
		t, u = u, t
	}
	switch {
	case t.Kind == column.Decimal && u.Kind == column.Double:
		return column.DecimalOf(t.Precision, max(t.Scale, someFraction))
	case u.Kind == column.String && u.Sample != nil && u.Sample.Kind.IsNumeric() && spelled(t).IsNumeric() && t.Kind != column.Decimal: // numbers, and "-" for none
		return textOf(max(u.Sample.Kind, spelled(t)))
	case t.Kind == column.String || u.Kind == column.String:
	case t.Kind == u.Kind, t.Kind.IsNumeric() && u.Kind.IsNumeric(), (t.Kind == column.Date || t.Kind.IsTimestamp()) && u.Kind.IsTimestamp():
		return column.Type{Kind: u.Kind, Precision: max(t.Precision, u.Precision), Scale: max(t.Scale, u.Scale)}
	}
	return textOf(column.Variant)
}

// spelled returns the kind of a type's values or, for text, of what they spelled.
func spelled(t column.Type) column.Kind {
	if t.Kind == column.String && t.Sample != nil {
		return t.Sample.Kind
	}
	return t.Kind
}
