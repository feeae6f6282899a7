package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// physicalType is how a leaf's values are stored.
type physicalType struct {
	meta.Type
	kind column.Kind // of a vector that holds such values
	size int         // in bytes, or zero if it has no whole or fixed size
}

var physicalTypes = map[meta.Type]physicalType{
	meta.Boolean: {kind: column.Boolean}, meta.Int32: {kind: column.Int, size: 4}, meta.Int64: {kind: column.BigInt, size: 8},
	meta.Float: {kind: column.Float, size: 4}, meta.Double: {kind: column.Double, size: 8},
	meta.Int96: {kind: column.Bytes, size: 12}, meta.ByteArray: {kind: column.Bytes},
}

func physicalTypeOf(e *meta.SchemaElement) (physicalType, error) {
	s, ok := physicalTypes[e.Type.V]
	if s.Type = e.Type.V; s.Type == meta.FixedLenByteArray && e.TypeLength.V > 0 {
		s.kind, s.size = column.Bytes, int(e.TypeLength.V)
	} else if !ok {
		return physicalType{}, damaged("its type is not valid")
	}
	return s, nil
}

// conversion sets each row of out to the SQL value of the stored one, and reports whether all fit.
type conversion func(out, stored *column.Vector, arena *column.Arena) (fit bool)

// converting returns the conversion that applies a function to each value.
func converting[A, R column.Scalar](f func(A) (R, bool)) conversion {
	return func(out, stored *column.Vector, _ *column.Arena) (fit bool) {
		results := column.Values[R](out)
		for i, value := range column.Values[A](stored) {
			if results[i], fit = f(value); !fit {
				return false
			}
		}
		return true
	}
}

// interpret returns the SQL type of a leaf, and how stored values become values of it.
func interpret(s physicalType, annotation meta.LogicalTypeValue) (column.Type, conversion, error) {
	isInt, isBytes := s.kind.IsInteger(), s.kind == column.Bytes
	switch a := annotation.(type) {
	case nil, *meta.BsonType, *meta.GeometryType, *meta.GeographyType:
		if s.Type == meta.Int96 {
			return column.TimestampOf(column.MaxFractionDigits), converting(int96Micros), nil
		}
		return s.kind.Type(), nil, nil
	case *meta.NullType:
		return column.Null.Type(), func(*column.Vector, *column.Vector, *column.Arena) bool { return false }, nil
	case *meta.StringType, *meta.EnumType, *meta.JsonType:
		if isBytes {
			return column.String.Type(), nil, nil
		}
	case *meta.IntType:
		if isInt {
			return integer(s, a)
		}
	case *meta.DecimalType:
		if isInt || isBytes {
			return decimal(s, a)
		}
	case *meta.DateType:
		if s.Type == meta.Int32 {
			return column.Date.Type(), nil, nil
		}
	case *meta.TimeType:
		if isInt && a.Unit.Value != nil {
			return timeType(column.Time, a.Unit.Value.Duration())
		}
	case *meta.TimestampType:
		if isInt && a.Unit.Value != nil && a.IsAdjustedToUTC {
			return timeType(column.TimestampLTZ, a.Unit.Value.Duration())
		} else if isInt && a.Unit.Value != nil {
			return timeType(column.Timestamp, a.Unit.Value.Duration())
		}
	case *meta.UUIDType:
		if s.size == typed.UUIDBytes {
			return column.String.Type(), uuids, nil
		}
	case *meta.Float16Type:
		if s.size == 2 {
			return column.Float.Type(), converting(float16), nil
		}
	case *intervalType:
		if s.size == typed.DurationBytes {
			return typed.DurationType(), durations, nil
		}
	}
	return column.Type{}, nil, typed.Unsupported("Parquet's %s with this logical type", s.Type)
}

// integer gives an unsigned type the next wider one.
func integer(s physicalType, t *meta.IntType) (column.Type, conversion, error) {
	bits := int(t.BitWidth)
	if !t.IsSigned {
		bits *= 2
	}
	switch {
	case bits == 8 || bits == 16:
		kind := column.TinyInt + column.Kind(bits/16)
		return kind.Type(), converting(func(n int64) (int64, bool) { return n, kind.Holds(n) }), nil
	case t.IsSigned || bits == 32:
		return s.kind.Type(), nil, nil
	case s.Type == meta.Int32:
		return column.BigInt.Type(), converting(func(n int64) (int64, bool) { return int64(uint32(n)), true }), nil
	}
	return column.DecimalOf(20, 0), converting(func(n int64) (column.Int128, bool) { return column.Int128{Lo: uint64(n)}, true }), nil
}

func decimal(s physicalType, d *meta.DecimalType) (column.Type, conversion, error) {
	t, err := typed.DecimalType(int(d.Precision), int(d.Scale))
	if s.kind == column.Bytes {
		return t, converting(func(stored string) (column.Int128, bool) {
			x, fits := typed.Decimal(stored)
			return x, fits && x.Fits(t.Precision)
		}), err
	}
	return t, func(out, stored *column.Vector, _ *column.Arena) bool {
		return column.Int128{Lo: widen(out.Decimals, stored.Ints)}.Fits(t.Precision)
	}, err
}

// widen returns the greatest magnitude.
func widen(out []column.Int128, stored []int64) (greatest uint64) {
	out = out[:len(stored)]
	for i, n := range stored {
		out[i], greatest = column.Int128Of(n), max(greatest, uint64(max(n, -n)))
	}
	return greatest
}

func timeType(kind column.Kind, unit time.Duration) (column.Type, conversion, error) {
	if unit == time.Microsecond {
		return typed.TimeType(kind, unit), nil, nil
	}
	return typed.TimeType(kind, unit), converting(func(n int64) (int64, bool) { return typed.Micros(n, unit) }), nil
}

// int96Micros reads nanoseconds and a Julian day. Its sum wraps around, as Spark's does when it writes them.
func int96Micros(stored string) (int64, bool) {
	const julianEpoch = 2440588
	b := column.AsBytes(stored)
	micros, _ := typed.Micros(int64(binary.LittleEndian.Uint64(b)), time.Nanosecond)
	return (int64(int32(binary.LittleEndian.Uint32(b[8:])))-julianEpoch)*text.Day + micros, true
}

func float16(stored string) (f float64, fits bool) {
	bits := binary.LittleEndian.Uint16(column.AsBytes(stored))
	switch exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff); {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		f = math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		return math.NaN(), true
	}
	return math.Copysign(f, float64(int16(bits))), true
}

func uuids(out, stored *column.Vector, arena *column.Arena) bool {
	for i, s := range stored.Strings {
		out.Strings[i] = typed.UUID(arena, s)
	}
	return true
}

func durations(out, stored *column.Vector, _ *column.Arena) bool {
	for i, s := range stored.Strings {
		typed.SetDuration(out, i, s)
	}
	return true
}

// intervalType is the one converted type that no logical type has replaced.
type intervalType struct{ meta.LogicalTypeValue }

func (*intervalType) String() string { return "INTERVAL" }

// annotation returns an element's logical type, which older files give as a converted type. It may be nil.
func annotation(e *meta.SchemaElement) meta.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := meta.TimeUnit{Value: new(meta.MilliSeconds)}, meta.TimeUnit{Value: new(meta.MicroSeconds)}
	switch c := e.ConvertedType.V; c {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(meta.StringType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(meta.MapType)
	case deprecated.List:
		return new(meta.ListType)
	case deprecated.Decimal:
		return &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return new(meta.DateType)
	case deprecated.TimeMillis:
		return &meta.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &meta.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &meta.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &meta.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &meta.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &meta.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	case deprecated.Interval:
		return new(intervalType)
	}
	return nil
}
