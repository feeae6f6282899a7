// Package column holds the data that flows between operators: types, vectors of
// one type, and chunks of vectors with a weight for each row.
package column

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds, with the unit of those that are stored as integers.
const (
	Null Kind = iota // of a bare NULL, until its context gives it another
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal // an integer count of 10^-Scale
	Float   // a float64 that a float32 holds exactly
	Double
	String
	Bytes
	Date          // days since 1970
	Time          // microseconds since midnight
	Timestamp     // microseconds since 1970 on a wall clock
	TimestampLTZ  // microseconds since 1970 in UTC
	Interval      // microseconds
	MonthInterval // months
	Array
	Map
	Row
	Variant // each value has a type of its own, in the encoding of package variant
)

// Layout says which of a Vector's slices holds a kind's values.
type Layout uint8

// The layouts. Few kernels are needed because many kinds share one.
const (
	Bools Layout = iota
	Ints
	Floats
	Decimals
	Strings
	Lists   // Spans into Children
	Structs // Children, row for row
)

var kinds = [...]struct {
	name   string
	layout Layout
}{
	Null:          {"NULL", Bools},
	Boolean:       {"BOOLEAN", Bools},
	TinyInt:       {"TINYINT", Ints},
	SmallInt:      {"SMALLINT", Ints},
	Int:           {"INT", Ints},
	BigInt:        {"BIGINT", Ints},
	Decimal:       {"DECIMAL", Decimals},
	Float:         {"FLOAT", Floats},
	Double:        {"DOUBLE", Floats},
	String:        {"STRING", Strings},
	Bytes:         {"BYTES", Strings},
	Date:          {"DATE", Ints},
	Time:          {"TIME", Ints},
	Timestamp:     {"TIMESTAMP", Ints},
	TimestampLTZ:  {"TIMESTAMP_LTZ", Ints},
	Interval:      {"INTERVAL DAY TO SECOND", Ints},
	MonthInterval: {"INTERVAL YEAR TO MONTH", Ints},
	Array:         {"ARRAY", Lists},
	Map:           {"MAP", Lists},
	Row:           {"ROW", Structs},
	Variant:       {"VARIANT", Strings},
}

func (k Kind) String() string { return kinds[k].name }

// Layout returns how the kind's values are stored.
func (k Kind) Layout() Layout { return kinds[k].layout }

// IsInteger reports whether k is one of TINYINT to BIGINT.
func (k Kind) IsInteger() bool { return TinyInt <= k && k <= BigInt }

// IsNumeric reports whether k is an integer, decimal or floating-point kind.
func (k Kind) IsNumeric() bool { return TinyInt <= k && k <= Double }

// IsNested reports whether k is ARRAY, MAP or ROW.
func (k Kind) IsNested() bool { return Array <= k && k <= Row }

// IsTimestamp reports whether k is TIMESTAMP or TIMESTAMP_LTZ.
func (k Kind) IsTimestamp() bool { return k == Timestamp || k == TimestampLTZ }

// Holds reports whether n is within the range of a kind stored as an integer.
func (k Kind) Holds(n int64) bool {
	switch k {
	case TinyInt:
		return n == int64(int8(n))
	case SmallInt:
		return n == int64(int16(n))
	case Int:
		return n == int64(int32(n))
	}
	return true
}

// Type returns the type of a kind that takes no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// The most digits that a DECIMAL, and the fraction of a second, can have.
const (
	MaxDecimalDigits  = 38
	MaxFractionDigits = 6
)

// Type is an SQL type. Every type admits NULL.
type Type struct {
	Kind Kind
	// Precision counts a DECIMAL's digits, or those in a time's fraction of a second.
	Precision int
	Scale     int
	// Fields are a ROW's fields, an ARRAY's element, or a MAP's key and value.
	Fields []Field
	// Sample is set for a type that was inferred and leaves room for more than the sample showed. It is the type that the sample did
	// show: of a VARIANT's values, of a time with fewer digits, or of what a STRING's text spelled.
	Sample *Type
}

// Field is a named column of a table or a ROW.
type Field struct {
	Name string
	Type Type
}

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// TimestampOf returns TIMESTAMP(precision).
func TimestampOf(precision int) Type { return Type{Kind: Timestamp, Precision: precision} }

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: []Field{{Type: element}}} }

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{Type: key}, {Type: value}}}
}

// RowOf returns ROW<fields>.
func RowOf(fields ...Field) Type { return Type{Kind: Row, Fields: fields} }

// TypesOf returns the type of each field.
func TypesOf(fields []Field) []Type {
	types := make([]Type, len(fields))
	for i, f := range fields {
		types[i] = f.Type
	}
	return types
}

// Equal reports whether two types are the same, down to their fields' names.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.printsAlike(u) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String returns the type as DDL spells it. One that was inferred goes by what its sample showed.
func (t Type) String() string {
	if t.Sample != nil && t.Kind == Variant {
		return t.Sample.String()
	}
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case Time, Timestamp, TimestampLTZ:
		return fmt.Sprintf("%s(%d)", t.Kind, t.ShownPrecision())
	case Array, Map, Row:
		var fields []string
		for _, f := range t.Fields {
			if t.Kind != Row {
				fields = append(fields, f.Type.String())
			} else if !f.IsRest() {
				fields = append(fields, QuoteName(f.Name)+" "+f.Type.String())
			}
		}
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(fields, ", "))
	}
	return t.Kind.String()
}

// QuoteText returns text as a literal of SQL.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteName returns a column's name, in backticks unless it is a plain word.
func QuoteName(name string) string {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1]) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
