package postgres

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

var wire = binary.BigEndian

// null is the length that stands for NULL.
const null = math.MaxUint32

// encoding sends the values of a declared type in the binary form of one of the server's.
// Where that is not the column's own, the server casts them.
type encoding struct {
	as     pgType
	append appender
}

// appender appends a value that is not NULL. It is safe for concurrent use.
type appender func(dst []byte, v *column.Vector, row int) ([]byte, error)

// encodingOf returns how values of one type get into a column of another, if they can.
func encodingOf(from column.Type, to pgType, zone *time.Location) (e encoding, ok bool) {
	source, target := from.Kind, to.kind()
	switch {
	case source == column.String:
		return textEncoding(to, appendText), true
	case len(from.Fields) > 0 && (to.oid == oidJSON || to.oid == oidJSONB):
		return textEncoding(to, func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return text.JSON{Zone: zone}.Append(dst, v, row), nil
		}), true
	case source == column.Array && to.element != nil && from.Fields[0].Type.Kind != column.Array:
		element, ok := encodingOf(from.Fields[0].Type, *to.element, zone)
		return encoding{pgType{spelling: element.as.spelling + "[]"}, element.appendArray}, ok
	case source.IsNumeric() && target.IsNumeric():
		return numberEncoding(from, to)
	case source.IsTimestamp() && target.IsTimestamp():
		rezone := rezoning(source, target, zone)
		return encoding{to, func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return wire.AppendUint64(dst, uint64(rezone(v.Ints[row])-epochMicros)), nil
		}}, true
	}
	same := map[column.Kind]appender{column.Boolean: appendBool, column.Bytes: appendString, column.Date: appendDate, column.Time: appendInt8}
	return encoding{to, same[source]}, source == target
}

func textEncoding(to pgType, spell appender) encoding {
	switch {
	case to.oid == oidJSONB:
		const version = 1
		return encoding{to, func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return spell(append(dst, version), v, row)
		}}
	case to.enum, to.oid == oidVarchar, to.oid == oidChar, to.oid == oidJSON:
		return encoding{to, spell}
	}
	return encoding{pgType{oid: oidText, spelling: "text"}, spell}
}

// numberEncoding refuses to put fractions into a column of integers.
func numberEncoding(from column.Type, to pgType) (e encoding, ok bool) {
	switch {
	case from.Kind == column.Decimal:
		return encoding{pgType{oid: oidNumeric, spelling: "numeric"}, appendNumeric}, from.Scale == 0 || !to.kind().IsInteger()
	case from.Kind == column.Float && to.oid == oidFloat4:
		return encoding{to, appendFloat4}, true
	case !from.Kind.IsInteger():
		return encoding{pgType{oid: oidFloat8, spelling: "double precision"}, appendFloat8}, !to.kind().IsInteger()
	case to.oid == oidInt2 || to.oid == oidInt4:
		return encoding{to, narrowing(to)}, true
	}
	return encoding{pgType{oid: oidInt8, spelling: "bigint"}, appendInt8}, true
}

// appendField appends a value behind its length.
func (e encoding) appendField(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if dst = wire.AppendUint32(dst, null); v.IsNull(row) {
		return dst, nil
	}
	start := len(dst)
	dst, err := e.append(dst, v, row)
	wire.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, err
}

// appendArray appends an array of the encoding's values.
func (e encoding) appendArray(dst []byte, v *column.Vector, row int) (_ []byte, err error) {
	const dimensions, mayHaveNulls, lowerBound = 1, 1, 1
	span := v.Spans[row]
	for _, word := range [...]uint32{dimensions, mayHaveNulls, e.as.oid, uint32(span.Len()), lowerBound} {
		dst = wire.AppendUint32(dst, word)
	}
	for i := span.Start; i < span.End && err == nil; i++ {
		dst, err = e.appendField(dst, v.Children[0], int(i))
	}
	return dst, err
}

func narrowing(to pgType) appender {
	kind := to.kind()
	return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
		switch n := v.Ints[row]; {
		case !kind.Holds(n):
			return dst, fmt.Errorf("%d is out of range for %s; widen the column in the database", n, to.spelling)
		case kind == column.SmallInt:
			return wire.AppendUint16(dst, uint16(n)), nil
		default:
			return wire.AppendUint32(dst, uint32(n)), nil
		}
	}
}

func appendBool(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return append(dst, byteOf(v.Bools[row])), nil
}

func byteOf(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func appendString(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return append(dst, v.Strings[row]...), nil
}

var errNUL = errors.New("PostgreSQL's text cannot hold a NUL character; remove it with REPLACE(…, CHR(0), '')")

func appendText(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if strings.IndexByte(v.Strings[row], 0) >= 0 {
		return dst, errNUL
	}
	return appendString(dst, v, row)
}

func appendInt8(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return wire.AppendUint64(dst, uint64(v.Ints[row])), nil
}

func appendDate(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return wire.AppendUint32(dst, uint32(v.Ints[row]-epochDays)), nil
}

func appendFloat4(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return wire.AppendUint32(dst, math.Float32bits(float32(v.Floats[row]))), nil
}

func appendFloat8(dst []byte, v *column.Vector, row int) ([]byte, error) {
	return wire.AppendUint64(dst, math.Float64bits(v.Floats[row])), nil
}

func appendNumeric(dst []byte, v *column.Vector, row int) ([]byte, error) {
	var scratch [column.MaxDecimalDigits + 8]byte
	value := v.Decimals[row]
	return AppendNumeric(dst, text.AppendDecimal(scratch[:0], value.Abs(), 0), v.Type.Scale, value.Hi < 0), nil
}

// AppendNumeric appends the binary form of a number, of whose digits the last scale follow the point.
// That has them in groups of four, one of which ends at the point. It may append to digits.
func AppendNumeric(dst, digits []byte, scale int, negative bool) []byte {
	fractionGroups := (scale + 3) / 4
	digits = append(digits, "000"[:4*fractionGroups-scale]...)
	groups, sign := (len(digits)+3)/4, 0
	if negative {
		sign = 0x4000
	}
	for _, word := range [...]int{groups, groups - fractionGroups - 1, sign, scale} {
		dst = wire.AppendUint16(dst, uint16(word))
	}
	var group uint16
	for i, digit := range digits {
		if group = 10*group + uint16(digit-'0'); (len(digits)-i)%4 == 1 {
			dst, group = wire.AppendUint16(dst, group), 0
		}
	}
	return dst
}
