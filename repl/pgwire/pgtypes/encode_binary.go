package pgtypes

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/connectors/postgres"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// null is the length that stands for NULL.
const null = math.MaxUint32

// AppendField appends a value behind its length, as a row has it.
func AppendField(dst []byte, v *column.Vector, row int, binary bool, zone *time.Location) (_ []byte, err error) {
	if dst = wire.AppendUint32(dst, null); IsNull(v, row) {
		return dst, nil
	}
	start := len(dst)
	if binary {
		dst, err = appendBinary(dst, v, row, zone)
	} else {
		if v.Type.Kind == column.Variant && OID(v.Type) != pgtype.TextOID { // a driver would misread a value of another type
			_, err = appendBinaryVariant(dst, variant.Value(v.Strings[row]), v.Type)
		}
		dst = AppendText(dst, v, row, zone)
	}
	wire.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, err
}

func appendBinary(dst []byte, v *column.Vector, row int, zone *time.Location) ([]byte, error) {
	switch v.Type.Kind {
	case column.Boolean:
		return append(dst, byteOf(v.Bools[row])), nil
	case column.TinyInt, column.SmallInt:
		return wire.AppendUint16(dst, uint16(v.Ints[row])), nil
	case column.Int:
		return wire.AppendUint32(dst, uint32(v.Ints[row])), nil
	case column.BigInt, column.Time:
		return wire.AppendUint64(dst, uint64(v.Ints[row])), nil
	case column.Decimal:
		return appendNumeric(dst, text.AppendDecimal(nil, v.Decimals[row], v.Type.Scale)), nil
	case column.Float:
		return wire.AppendUint32(dst, math.Float32bits(float32(v.Floats[row]))), nil
	case column.Double:
		return wire.AppendUint64(dst, math.Float64bits(v.Floats[row])), nil
	case column.Bytes:
		return append(dst, v.Strings[row]...), nil
	case column.Date:
		return wire.AppendUint32(dst, uint32(v.Ints[row]-epochDays)), nil
	case column.Timestamp, column.TimestampLTZ:
		return wire.AppendUint64(dst, uint64(v.Ints[row]-epochMicros)), nil
	case column.Interval:
		return appendIntervalParts(dst, v.Ints[row]%text.Day, v.Ints[row]/text.Day, 0), nil
	case column.MonthInterval:
		return appendIntervalParts(dst, 0, 0, v.Ints[row]), nil
	case column.Variant:
		return appendBinaryVariant(dst, variant.Value(v.Strings[row]), v.Type)
	case column.Array:
		if OID(v.Type) != pgtype.JSONOID {
			return appendBinaryArray(dst, v, row, zone)
		}
	}
	return AppendText(dst, v, row, zone), nil // which is the binary form of text and json
}

func byteOf(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func appendIntervalParts(dst []byte, micros, days, months int64) []byte {
	return wire.AppendUint32(wire.AppendUint32(wire.AppendUint64(dst, uint64(micros)), uint32(days)), uint32(months))
}

// The signs of a numeric, some of which stand for the whole value.
const (
	numericNegative = 0x4000
	numericNaN      = 0xC000
)

var specialNumerics = map[string]uint16{"NaN": numericNaN, "Infinity": 0xD000, "-Infinity": 0xF000}

// appendNumeric appends the number that some text spells without an exponent.
func appendNumeric(dst, spelled []byte) []byte {
	if sign, special := specialNumerics[string(spelled)]; special {
		return wire.AppendUint64(dst, uint64(sign)<<16)
	}
	unsigned, negative := bytes.CutPrefix(spelled, []byte("-"))
	whole, fraction, _ := bytes.Cut(unsigned, []byte("."))
	return postgres.AppendNumeric(dst, append(whole, fraction...), len(fraction), negative)
}

func appendBinaryVariant(dst []byte, v variant.Value, t column.Type) ([]byte, error) {
	switch oid := OID(t); {
	case oid == pgtype.TextOID:
		return appendVariant(dst, v, t), nil
	case oid == pgtype.BoolOID && v.Class() == variant.Boolean:
		return append(dst, byteOf(v.Bool())), nil
	case oid == pgtype.Float8OID && v.IsNumber():
		return wire.AppendUint64(dst, math.Float64bits(v.Float())), nil
	case oid == pgtype.NumericOID && v.IsNumber():
		return appendNumeric(dst, appendVariant(nil, v, t)), nil
	case oid == pgtype.DateOID:
		if midnight, ok := v.Midnight(); ok {
			return wire.AppendUint32(dst, uint32(midnight/text.Day-epochDays)), nil
		}
	}
	return dst, fmt.Errorf("%w, which is the inferred type of its column; CAST the column to STRING",
		&text.Error{Value: text.Quote(string(appendVariant(nil, v, t))), Type: t.String()})
}

func appendBinaryArray(dst []byte, v *column.Vector, row int, zone *time.Location) (_ []byte, err error) {
	const mayHaveNulls, lowerBound = 1, 1
	span := v.Spans[row]
	header := []uint32{uint32(min(span.Len(), 1)), mayHaveNulls, OID(v.Children[0].Type), uint32(span.Len()), lowerBound}
	for _, word := range header[:3+2*header[0]] { // an empty array has no dimension
		dst = wire.AppendUint32(dst, word)
	}
	for i := span.Start; i < span.End && err == nil; i++ {
		dst, err = AppendField(dst, v.Children[0], int(i), true, zone)
	}
	return dst, err
}
