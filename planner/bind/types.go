package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
)

var kinds = [...]column.Kind{
	ast.BooleanType:           column.Boolean,
	ast.TinyIntType:           column.TinyInt,
	ast.SmallIntType:          column.SmallInt,
	ast.IntType:               column.Int,
	ast.BigIntType:            column.BigInt,
	ast.FloatType:             column.Float,
	ast.DoubleType:            column.Double,
	ast.DecimalType:           column.Decimal,
	ast.StringType:            column.String,
	ast.BytesType:             column.Bytes,
	ast.DateType:              column.Date,
	ast.TimeType:              column.Time,
	ast.TimestampType:         column.Timestamp,
	ast.TimestampLTZType:      column.TimestampLTZ,
	ast.YearMonthIntervalType: column.MonthInterval,
	ast.DayTimeIntervalType:   column.Interval,
	ast.ArrayType:             column.Array,
	ast.MapType:               column.Map,
	ast.RowType:               column.Row,
}

// Type returns the type that t spells, with Flink's defaults. Times are kept to the microsecond.
func Type(t *ast.Type) column.Type {
	kind := kinds[t.Kind]
	switch kind {
	case column.Decimal:
		return column.DecimalOf(specified(t.Precision, 10), specified(t.Scale, 0))
	case column.Time:
		return column.Type{Kind: kind, Precision: min(specified(t.Precision, 0), column.MaxFractionDigits)}
	case column.Timestamp, column.TimestampLTZ:
		return column.Type{Kind: kind, Precision: min(specified(t.Precision, 6), column.MaxFractionDigits)}
	case column.Array:
		return column.ArrayOf(Type(t.Elem))
	case column.Map:
		return column.MapOf(Type(t.Key), Type(t.Elem))
	case column.Row:
		fields := make([]column.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = column.Field{Name: f.Name.Name, Type: Type(f.Type)}
		}
		return column.RowOf(fields...)
	}
	return kind.Type()
}

func specified(n, otherwise int) int {
	if n == ast.Unspecified {
		return otherwise
	}
	return n
}

// StoredFields returns the declared columns that are not computed.
func StoredFields(columns []ast.Column) []column.Field {
	var fields []column.Field
	for _, c := range columns {
		if c.Expr == nil {
			fields = append(fields, column.Field{Name: c.Name.Name, Type: Type(c.Type)})
		}
	}
	return fields
}
