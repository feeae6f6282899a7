package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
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
	ast.JSONType:              column.String,
	ast.RowType:               column.Row,
	ast.VariantType:           column.Variant,
}

// typeOf returns the type that t spells. Times have Flink's default precisions, and are kept to the microsecond.
func typeOf(t *ast.Type, env function.Env) column.Type {
	kind := kinds[t.Kind]
	switch kind {
	case column.Decimal:
		if isBareDecimal(t) {
			return env.BareDecimal(nil)
		}
		return column.DecimalOf(t.Precision, specified(t.Scale, 0))
	case column.Time:
		return column.Type{Kind: kind, Precision: min(specified(t.Precision, 0), column.MaxFractionDigits)}
	case column.Timestamp, column.TimestampLTZ:
		return column.Type{Kind: kind, Precision: min(specified(t.Precision, 6), column.MaxFractionDigits)}
	case column.Array:
		return column.ArrayOf(typeOf(t.Elem, env))
	case column.Map:
		return column.MapOf(typeOf(t.Key, env), typeOf(t.Elem, env))
	case column.Row:
		return column.RowOf(xslices.Map(t.Fields, func(f ast.RowField) column.Field {
			return column.Field{Name: f.Name.Name, Type: typeOf(f.Type, env)}
		})...)
	}
	return kind.Type()
}

func isBareDecimal(t *ast.Type) bool {
	return t.Kind == ast.DecimalType && t.Precision == ast.Unspecified
}

func specified(n, otherwise int) int {
	if n == ast.Unspecified {
		return otherwise
	}
	return n
}

// StoredFields returns the declared columns that are not computed.
func StoredFields(columns []ast.Column, env function.Env) []column.Field {
	var fields []column.Field
	for _, c := range columns {
		if c.Expr == nil {
			fields = append(fields, column.Field{Name: c.Name.Name, Type: typeOf(c.Type, env)})
		}
	}
	return fields
}
