package postgres

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// castFor returns the type in whose binary form a column is read as a declared type, if it can be.
// That depends on the declared type alone, so rows in a checkpoint's log can be decoded without the server.
func castFor(from pgType, to column.Type) (spelling string, ok bool) {
	source := from.kind()
	switch target := to.Kind; {
	case target == column.String:
		return "text", true
	case target == column.Array && from.element != nil:
		spelling, ok = castFor(*from.element, to.Fields[0].Type)
		return spelling + "[]", ok
	case target.IsInteger():
		return "bigint", source.IsInteger()
	case target == column.Decimal:
		return "text", source.IsInteger() || source == column.Decimal
	case target == column.Double, target == column.Float && source == target:
		return "double precision", source.IsNumeric()
	case target.IsTimestamp():
		return from.spelling, source.IsTimestamp()
	}
	return from.spelling, source == to.Kind
}

// decoder stores a value that is not NULL in a row of v. Strings share their bytes with it.
type decoder func(v *column.Vector, row int, value []byte) error

var (
	errInfinite  = errors.New("it is infinite; declare the column as STRING")
	errMalformed = errors.New("the server sent a value that is not of the type that was asked for")
)

// decoderOf returns a decoder, for one worker, of what castFor asks for. zoned says whether timestamps are sent as instants.
func decoderOf(t column.Type, zoned bool, zone *time.Location, rounding pgoutput.Rounding) decoder {
	switch t.Kind {
	case column.Boolean:
		return sized(1, decodeBool)
	case column.String, column.Bytes:
		return decodeString
	case column.Float, column.Double:
		return sized(8, decodeFloat)
	case column.Date:
		return sized(4, decodeDate)
	case column.Time:
		return sized(8, decodeTime)
	case column.Timestamp, column.TimestampLTZ:
		return sized(8, timestampDecoder(t, zoned, zone))
	case column.Decimal:
		parse := pgoutput.DecimalParser(t, rounding)
		return func(v *column.Vector, row int, value []byte) error { return parse(v, row, column.AsString(value)) }
	case column.Array:
		return decoderOf(t.Fields[0].Type, zoned, zone, rounding).array
	}
	return sized(8, decodeInt)
}

// sized gives a decoder only values of one size.
func sized(size int, decode decoder) decoder {
	return func(v *column.Vector, row int, value []byte) error {
		if len(value) != size {
			return errMalformed
		}
		return decode(v, row, value)
	}
}

// field decodes the value that src starts with, behind its length, and returns the rest.
func (decode decoder) field(v *column.Vector, row int, src []byte) ([]byte, error) {
	if len(src) < 4 {
		return nil, errMalformed
	}
	length, rest := wire.Uint32(src), src[4:]
	if length == null {
		v.SetNull(row)
		return rest, nil
	} else if int(length) > len(rest) {
		return nil, errMalformed
	}
	return rest[length:], decode(v, row, rest[:length])
}

// array decodes an array of the decoder's values.
func (decode decoder) array(v *column.Vector, row int, value []byte) (err error) {
	const header, dimension = 12, 8
	if len(value) < header {
		return errMalformed
	}
	dimensions := wire.Uint32(value)
	if dimensions > 1 {
		return fmt.Errorf("the array has %d dimensions; declare the column as STRING", dimensions)
	} else if len(value) < int(header+dimension*dimensions) {
		return errMalformed
	}
	elements := v.Children[0]
	start := elements.Len
	for rest := value[header+dimension*dimensions:]; len(rest) > 0 && err == nil; {
		rest, err = decode.field(elements, elements.Extend(), rest)
	}
	v.Spans[row] = column.Span{Start: int32(start), End: int32(elements.Len)}
	return err
}

func decodeBool(v *column.Vector, row int, value []byte) error {
	v.Bools[row] = value[0] != 0
	return nil
}

func decodeString(v *column.Vector, row int, value []byte) error {
	v.Strings[row] = column.AsString(value)
	return nil
}

func decodeFloat(v *column.Vector, row int, value []byte) error {
	if v.Floats[row] = math.Float64frombits(wire.Uint64(value)); v.Type.Kind == column.Float {
		v.Floats[row] = float64(float32(v.Floats[row]))
	}
	return nil
}

func decodeInt(v *column.Vector, row int, value []byte) error {
	if v.Ints[row] = int64(wire.Uint64(value)); !v.Type.Kind.Holds(v.Ints[row]) {
		return fmt.Errorf("%d is out of range for %s; declare the column as BIGINT", v.Ints[row], v.Type)
	}
	return nil
}

func decodeDate(v *column.Vector, row int, value []byte) error {
	days := int32(wire.Uint32(value))
	if days == math.MinInt32 || days == math.MaxInt32 {
		return errInfinite
	}
	v.Ints[row] = int64(days) + epochDays
	return nil
}

func decodeTime(v *column.Vector, row int, value []byte) error {
	micros := int64(wire.Uint64(value))
	if micros == dayMicros {
		return errors.New("24:00:00 is not a TIME; declare the column as STRING")
	} else if micros < 0 || micros > dayMicros {
		return errMalformed
	}
	v.Ints[row] = text.Truncate(micros, v.Type.Precision)
	return nil
}

func timestampDecoder(t column.Type, zoned bool, zone *time.Location) decoder {
	rezone := rezoning(column.Timestamp, t.Kind, zone)
	if zoned {
		rezone = rezoning(column.TimestampLTZ, t.Kind, zone)
	}
	return func(v *column.Vector, row int, value []byte) error {
		micros := int64(wire.Uint64(value))
		if micros == math.MinInt64 || micros > math.MaxInt64-epochMicros {
			return errInfinite
		}
		v.Ints[row] = text.Truncate(rezone(micros+epochMicros), t.Precision)
		return nil
	}
}
