// Package pgtypes gives our types as PostgreSQL's, and their values in its text and binary formats.
package pgtypes

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

var wire = binary.BigEndian

// PostgreSQL counts from the year 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * text.Day
)

// Type is one of PostgreSQL's that is no array.
type Type struct {
	OID, ArrayOID uint32
	Name, SQLName string
	Size          int16 // or -1 if it varies
	Category      string
	// kind is that of a parameter of this type.
	kind column.Kind
}

// All lists the types that results have, and those that a parameter may be declared as.
var All = []Type{
	{pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", 1, "B", column.Boolean},
	{pgtype.ByteaOID, pgtype.ByteaArrayOID, "bytea", "bytea", -1, "U", column.Bytes},
	{pgtype.NameOID, pgtype.NameArrayOID, "name", "name", 64, "S", column.String},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", 8, "N", column.BigInt},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", 2, "N", column.BigInt},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", 4, "N", column.BigInt},
	{pgtype.TextOID, pgtype.TextArrayOID, "text", "text", -1, "S", column.String},
	{pgtype.OIDOID, pgtype.OIDArrayOID, "oid", "oid", 4, "N", column.BigInt},
	{pgtype.JSONOID, pgtype.JSONArrayOID, "json", "json", -1, "U", column.String},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", 4, "N", column.Float},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", 8, "N", column.Double},
	{pgtype.BPCharOID, pgtype.BPCharArrayOID, "bpchar", "character", -1, "S", column.String},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", -1, "S", column.String},
	{pgtype.DateOID, pgtype.DateArrayOID, "date", "date", 4, "D", column.Date},
	{pgtype.TimeOID, pgtype.TimeArrayOID, "time", "time without time zone", 8, "D", column.Time},
	{pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone", 8, "D", column.Timestamp},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", 8, "D", column.TimestampLTZ},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", 16, "T", column.Interval},
	{pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", -1, "N", column.Decimal},
	{pgtype.UUIDOID, pgtype.UUIDArrayOID, "uuid", "uuid", 16, "U", column.String},
	{pgtype.JSONBOID, pgtype.JSONBArrayOID, "jsonb", "jsonb", -1, "U", column.String},
}

// find returns the type that has an OID, or whose array has. Otherwise it returns nil.
func find(oid uint32) *Type {
	if i := slices.IndexFunc(All, func(t Type) bool { return t.OID == oid || t.ArrayOID == oid }); i >= 0 {
		return &All[i]
	}
	return nil
}

var oidOfKind = [...]uint32{
	column.Null: pgtype.TextOID, column.Boolean: pgtype.BoolOID,
	column.TinyInt: pgtype.Int2OID, column.SmallInt: pgtype.Int2OID, column.Int: pgtype.Int4OID, column.BigInt: pgtype.Int8OID,
	column.Decimal: pgtype.NumericOID, column.Float: pgtype.Float4OID, column.Double: pgtype.Float8OID,
	column.String: pgtype.TextOID, column.Bytes: pgtype.ByteaOID,
	column.Date: pgtype.DateOID, column.Time: pgtype.TimeOID, column.Timestamp: pgtype.TimestampOID, column.TimestampLTZ: pgtype.TimestamptzOID,
	column.Interval: pgtype.IntervalOID, column.MonthInterval: pgtype.IntervalOID,
	column.Array: pgtype.JSONOID, column.Map: pgtype.JSONOID, column.Row: pgtype.JSONOID, column.Variant: pgtype.TextOID,
}

// OID returns the type as which values of one of ours are sent.
func OID(t column.Type) uint32 {
	switch usual := t.Usual().Kind; {
	case t.Kind == column.Array && !t.Fields[0].Type.Kind.IsNested():
		return find(OID(t.Fields[0].Type)).ArrayOID
	case t.Kind != column.Variant:
	case usual == column.Boolean, usual == column.Double, usual == column.Date:
		return oidOfKind[usual]
	case usual.IsNumeric(): // a column of whole numbers that nobody declared may yet get a fraction
		return pgtype.NumericOID
	}
	return oidOfKind[t.Kind]
}

// Size returns the bytes of a value in binary, or -1 if they vary.
func Size(oid uint32) int16 {
	if t := find(oid); t.OID == oid {
		return t.Size
	}
	return -1
}

// Modifier returns a type's digits as PostgreSQL packs them, or -1.
func Modifier(t column.Type) int32 {
	const header = 4
	if t.Kind == column.Decimal {
		return int32(t.Precision<<16+t.Scale) + header
	}
	return -1
}

// Declared returns our type for a parameter that a client has declared. Its kind is Null if we know no such type.
func Declared(oid uint32) column.Type {
	const bigIntDigits = 19
	known := find(oid)
	switch {
	case known == nil:
		return column.Null.Type()
	case known.OID != oid:
		return column.ArrayOf(Declared(known.OID))
	case known.kind == column.Decimal: // a value that needs more has its own type
		return column.DecimalOf(bigIntDigits, 0)
	case known.kind == column.Time, known.kind.IsTimestamp():
		return column.Type{Kind: known.kind, Precision: column.MaxFractionDigits}
	}
	return known.kind.Type()
}
