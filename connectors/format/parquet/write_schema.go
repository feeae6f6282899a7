package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

// The most digits of a decimal that is stored as an integer, and of a time that is stored in milliseconds.
const (
	int32Digits, int64Digits = 9, 18
	milliDigits              = 3
	decimalBytes             = 16
)

// schemaOf returns the elements, in depth-first order, that describe some columns.
func schemaOf(columns []column.Field) []meta.SchemaElement {
	return appendFields([]meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}}, columns)
}

func appendFields(dst []meta.SchemaElement, fields []column.Field) []meta.SchemaElement {
	for i, name := range format.DistinctNames(fields) {
		dst = appendElements(dst, name, fields[i].Type, meta.Optional)
	}
	return dst
}

func appendElements(dst []meta.SchemaElement, name string, t column.Type, repetition meta.FieldRepetitionType) []meta.SchemaElement {
	group := func(name string, repetition meta.FieldRepetitionType, children int) meta.SchemaElement {
		return meta.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(children))}
	}
	switch t.Kind {
	case column.Row:
		return appendFields(append(dst, group(name, repetition, len(t.Fields))), t.Fields)
	case column.Array:
		dst = append(dst, annotated(group(name, repetition, 1), new(meta.ListType), deprecated.List), group("list", meta.Repeated, 1))
		return appendElements(dst, "element", t.Fields[0].Type, meta.Optional)
	case column.Map:
		dst = append(dst, annotated(group(name, repetition, 1), new(meta.MapType), deprecated.Map), group("key_value", meta.Repeated, 2))
		return appendElements(appendElements(dst, "key", t.Fields[0].Type, meta.Required), "value", t.Fields[1].Type, meta.Optional)
	}
	e := elementOf(t)
	e.Name, e.RepetitionType = name, thrift.New(repetition)
	return append(dst, e)
}

// annotated gives an element a logical type, and the converted type that older readers know it by.
func annotated(e meta.SchemaElement, logical meta.LogicalTypeValue, converted deprecated.ConvertedType) meta.SchemaElement {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	return e
}

func physical(t meta.Type) meta.SchemaElement { return meta.SchemaElement{Type: thrift.New(t)} }

func fixed(size int32) meta.SchemaElement {
	return meta.SchemaElement{Type: thrift.New(meta.FixedLenByteArray), TypeLength: thrift.New(size)}
}

func elementOf(t column.Type) meta.SchemaElement {
	switch t.Kind {
	case column.Variant:
		return elementOf(firstKind(t).Type())
	case column.Boolean:
		return physical(meta.Boolean)
	case column.TinyInt:
		return annotated(physical(meta.Int32), &meta.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case column.SmallInt:
		return annotated(physical(meta.Int32), &meta.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case column.Int:
		return physical(meta.Int32)
	case column.BigInt:
		return physical(meta.Int64)
	case column.Decimal:
		return decimalElement(t)
	case column.Float:
		return physical(meta.Float)
	case column.Double:
		return physical(meta.Double)
	case column.String:
		return annotated(physical(meta.ByteArray), new(meta.StringType), deprecated.UTF8)
	case column.Bytes:
		return physical(meta.ByteArray)
	case column.Date:
		return annotated(physical(meta.Int32), new(meta.DateType), deprecated.Date)
	case column.Time, column.Timestamp, column.TimestampLTZ:
		return timeElement(t)
	case column.Interval, column.MonthInterval:
		return annotated(fixed(typed.DurationBytes), nil, deprecated.Interval)
	}
	e := physical(meta.Int32)
	e.LogicalType.Value = new(meta.NullType)
	return e
}

func decimalElement(t column.Type) meta.SchemaElement {
	e := fixed(decimalBytes)
	if t.Precision <= int32Digits {
		e = physical(meta.Int32)
	} else if t.Precision <= int64Digits {
		e = physical(meta.Int64)
	}
	e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
	return annotated(e, &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
}

func timeElement(t column.Type) meta.SchemaElement {
	unit, clock := meta.TimeUnit{Value: new(meta.MicroSeconds)}, meta.Int64
	oldTime, oldTimestamp := deprecated.TimeMicros, deprecated.TimestampMicros
	if t.Precision <= milliDigits {
		unit.Value, clock = new(meta.MilliSeconds), meta.Int32
		oldTime, oldTimestamp = deprecated.TimeMillis, deprecated.TimestampMillis
	}
	if t.Kind == column.Time {
		return annotated(physical(clock), &meta.TimeType{Unit: unit}, oldTime)
	}
	return annotated(physical(meta.Int64), &meta.TimestampType{IsAdjustedToUTC: t.Kind == column.TimestampLTZ, Unit: unit}, oldTimestamp)
}
