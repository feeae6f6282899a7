package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"
)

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
