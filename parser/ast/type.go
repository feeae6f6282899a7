package ast

// TypeKind is a type without its parameters. Synonyms share a kind.
type TypeKind uint8

// The kinds of type.
const (
	BooleanType TypeKind = iota
	TinyIntType
	SmallIntType
	IntType
	BigIntType
	FloatType
	DoubleType
	DecimalType
	StringType // also VARCHAR(n) and CHAR(n)
	BytesType  // also VARBINARY(n) and BINARY(n)
	DateType
	TimeType
	TimestampType
	TimestampLTZType
	YearMonthIntervalType
	DayTimeIntervalType
	ArrayType
	MapType
	RowType
	JSONType // a STRING, which a cast checks
	VariantType
)

// Unspecified is the Precision or Scale of a type written without one.
const Unspecified = -1

// Type is a data type as written. The parser checks that its parameters are in range.
type Type struct {
	Span
	Kind      TypeKind
	Precision int // digits of a DECIMAL (1 to 38) or of a second (0 to 9), a length, or Unspecified
	Scale     int // of a DECIMAL, or Unspecified
	Key       *Type
	Elem      *Type // an array's elements, or a map's values
	Fields    []RowField
	NotNull   bool
}

// RowField is one field of a ROW type.
type RowField struct {
	Name Ident
	Type *Type
}
