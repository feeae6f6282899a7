package pgtypes

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/parser"
)

// ErrMalformed is the cause for a value in binary that is not of its type.
var ErrMalformed = errors.New("the value is not in the binary format of its type")

// Parameter says how one parameter's values are read.
type Parameter struct {
	// OID is the type that the client sends, and Type the one that the statement was prepared with.
	OID  uint32
	Type column.Type
}

// Decode returns a value as a literal. That has another type than Type only where Type would change the value.
func (p Parameter) Decode(data []byte, binary bool, env function.Env) (*expr.Expr, error) {
	switch {
	case data == nil:
		return expr.Null(p.Type), nil
	case p.Type.Kind == column.Array:
		return p.decodeArray(data, binary, env)
	case binary:
		return p.decodeBinary(data)
	}
	return p.decodeText(string(data), env.Location())
}

func (p Parameter) decodeText(s string, zone *time.Location) (*expr.Expr, error) {
	invalid := func() error { return &text.Error{Value: text.Quote(s), Type: p.Type.String()} }
	switch p.Type.Kind {
	case column.String:
		if !utf8.ValidString(s) {
			return nil, invalid()
		}
	case column.Bytes:
		if digits, ok := strings.CutPrefix(s, `\x`); ok {
			bytes, err := hex.DecodeString(digits)
			if err != nil {
				return nil, invalid()
			}
			s = string(bytes)
		} else if strings.Contains(s, `\`) { // the older format, with escapes
			return nil, invalid()
		}
	case column.Decimal:
		return p.decimal(s)
	case column.Interval, column.MonthInterval:
		return parseInterval(s)
	case column.Date: // JDBC adds an offset to a date and a time
		s, _, _ = strings.Cut(strings.TrimSpace(s), " ")
	case column.Time:
		s = s[:strings.IndexAny(s+"+", "+-Z")]
	}
	value := expr.Null(p.Type)
	value.Value.Reset(1)
	return value, text.NewParser(p.Type, zone)(value.Value, 0, s)
}

// decimal gives a number the digits that it needs, or makes it a DOUBLE if they are too many.
func (p Parameter) decimal(s string) (*expr.Expr, error) {
	const longestExponent = len("e+99")
	if at := strings.IndexAny(s, "eE"); at >= 0 && at <= 2*column.MaxDecimalDigits && len(s)-at <= longestExponent {
		if exact, ok := new(big.Rat).SetString(s); ok {
			digits, _ := exact.FloatPrec()
			s = exact.FloatString(digits)
		}
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(strings.TrimSpace(s), "+-"), ".")
	scale := max(p.Type.Scale, len(strings.TrimRight(fraction, "0")))
	t := column.DecimalOf(max(p.Type.Precision, len(strings.TrimLeft(whole, "0"))+scale), scale)
	if t.Precision > column.MaxDecimalDigits || strings.Trim(whole+fraction, "0123456789") != "" || strings.ContainsAny(s, "eE") {
		f, err := text.ParseFloat(s, column.Double)
		return expr.Const(column.Double.Type(), f), err
	}
	value := expr.Const(t, column.Int128{})
	return value, text.NewParser(t, nil)(value.Value, 0, s)
}

var errMixedInterval = errors.New("an interval is either years and months, or days and less; give each as a parameter of its own")

func interval(micros, months int64) (*expr.Expr, error) {
	switch {
	case months == 0:
		return expr.Const(column.Interval.Type(), micros), nil
	case micros == 0:
		return expr.Const(column.MonthInterval.Type(), months), nil
	}
	return nil, errMixedInterval
}

// parseInterval also takes JDBC's "0 years 0 mons 1 days 0 hours 0 mins 0.0 secs".
func parseInterval(s string) (*expr.Expr, error) {
	split := 0
	if i := max(strings.LastIndex(s, "mon"), strings.LastIndex(s, "year")); i >= 0 {
		split = i + strings.Index(s[i:]+" ", " ")
	}
	var parts [2]int64
	for i, part := range [...]string{s[split:], s[:split]} {
		var err error
		if part != "" || s == "" {
			if parts[i], err = text.ParseInterval(part, [...]column.Kind{column.Interval, column.MonthInterval}[i]); err != nil {
				return nil, err
			}
		}
	}
	return interval(parts[0], parts[1])
}

func (p Parameter) decodeBinary(data []byte) (*expr.Expr, error) {
	if t := find(p.OID); t == nil {
		return nil, fmt.Errorf("%w: send the type %d as text", ErrMalformed, p.OID)
	} else if t.Size > 0 && t.OID != pgtype.NameOID && len(data) != int(t.Size) {
		return nil, ErrMalformed
	}
	// A time may be as far from 1970 as in PostgreSQL. That leaves out its infinities.
	const mostDays = 106_000_000
	inRange := func(n, least, most, epoch int64) (*expr.Expr, error) {
		if n < least || n > most {
			return nil, &text.Error{Value: "the value", Type: p.Type.String(), OutOfRange: true}
		}
		return expr.Const(p.Type, n+epoch), nil
	}
	switch p.OID {
	case pgtype.BoolOID:
		return expr.Bool(data[0] != 0), nil
	case pgtype.ByteaOID:
		return expr.Const(p.Type, string(data)), nil
	case pgtype.Int2OID:
		return expr.Const(p.Type, int64(int16(wire.Uint16(data)))), nil
	case pgtype.Int4OID:
		return expr.Const(p.Type, int64(int32(wire.Uint32(data)))), nil
	case pgtype.OIDOID:
		return expr.Const(p.Type, int64(wire.Uint32(data))), nil
	case pgtype.Int8OID:
		return expr.Const(p.Type, int64(wire.Uint64(data))), nil
	case pgtype.Float4OID:
		return expr.Const(p.Type, float64(math.Float32frombits(wire.Uint32(data)))), nil
	case pgtype.Float8OID:
		return expr.Const(p.Type, math.Float64frombits(wire.Uint64(data))), nil
	case pgtype.DateOID:
		return inRange(int64(int32(wire.Uint32(data))), -mostDays, mostDays, epochDays)
	case pgtype.TimeOID:
		return inRange(int64(wire.Uint64(data)), 0, text.Day-1, 0)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return inRange(int64(wire.Uint64(data)), -mostDays*text.Day, mostDays*text.Day, epochMicros)
	case pgtype.IntervalOID:
		micros, days := int64(wire.Uint64(data)), int64(int32(wire.Uint32(data[8:])))
		if _, err := inRange(max(days, -days)+max(micros/text.Day, -(micros/text.Day)), 0, mostDays, 0); err != nil {
			return nil, err
		}
		return interval(micros+days*text.Day, int64(int32(wire.Uint32(data[12:]))))
	case pgtype.NumericOID:
		spelled, ok := spellNumeric(data)
		if !ok {
			return nil, ErrMalformed
		}
		return p.decimal(spelled)
	case pgtype.UUIDOID:
		return expr.Const(p.Type, uuid.UUID(data).String()), nil
	case pgtype.JSONBOID:
		data = data[min(1, len(data)):] // its version
	}
	return p.decodeText(string(data), nil)
}

func spellNumeric(data []byte) (_ string, ok bool) {
	const header, mostGroups = 8, 100 // which is past any DOUBLE
	if len(data) < header || len(data) != header+2*int(wire.Uint16(data)) {
		return "", false
	}
	groups, weight, sign := int(wire.Uint16(data)), int(int16(wire.Uint16(data[2:]))), wire.Uint16(data[4:])
	for name, special := range specialNumerics {
		if sign == special {
			return name, true
		}
	}
	if sign&^numericNegative != 0 || max(groups, weight, -weight) > mostGroups {
		return "", false
	}
	spelled := []byte("-0"[1-sign/numericNegative:])
	for place := max(weight, -1); place >= min(weight-groups+1, 0); place-- { // a group counts 10,000 to the power of its place
		group := 0
		if i := weight - place; 0 <= i && i < groups {
			group = int(wire.Uint16(data[header+2*i:]))
		}
		if place == -1 {
			spelled = append(spelled, '.')
		}
		if spelled = text.AppendPadded(spelled, group, 4); group > 9999 {
			return "", false
		}
	}
	return string(spelled), true
}

func (p Parameter) decodeArray(data []byte, binary bool, env function.Env) (*expr.Expr, error) {
	fields, err := splitArray(data, binary)
	if err != nil {
		return nil, err
	}
	element := Parameter{find(p.OID).OID, p.Type.Fields[0].Type}
	values := []*expr.Expr{expr.Null(element.Type)} // which keeps the type from narrowing
	for _, field := range fields {
		value, err := element.Decode(field, binary, env)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if values, err = env.Unify(values...); err != nil {
		return nil, err
	}
	array := expr.Null(column.ArrayOf(values[0].Type))
	array.Value.Reset(1)
	array.Value.Spans[0] = column.Span{End: int32(len(fields))}
	for _, value := range values[1:] {
		if value, err = expr.Evaluate(value); err != nil {
			return nil, err
		}
		array.Value.Children[0].Append(value.Value, column.AllRows(1))
	}
	return array, nil
}

// maxElements bounds an array, since each element takes far more memory as an expression than in the message.
const maxElements = 100_000

var errLongArray = fmt.Errorf("an array may have at most %d elements; send it in parts", maxElements)

// splitArray returns the elements of an array of one dimension, with nil for NULL.
func splitArray(data []byte, binary bool) (fields [][]byte, _ error) {
	if !binary {
		elements, ok := parser.ArrayElements(string(data))
		if !ok {
			return nil, &text.Error{Value: text.Quote(string(data)), Type: "array of one dimension, such as {1,2}"}
		} else if len(elements) > maxElements {
			return nil, errLongArray
		}
		for _, element := range elements {
			if fields = append(fields, nil); element != nil {
				fields[len(fields)-1] = append([]byte{}, *element...)
			}
		}
		return fields, nil
	}
	const header, dimension = 12, 8
	if len(data) < header || wire.Uint32(data) > 1 || len(data) < header+dimension*int(data[3]) {
		return nil, ErrMalformed
	}
	for rest := data[header+dimension*int(data[3]):]; len(rest) > 0; {
		if len(rest) < 4 {
			return nil, ErrMalformed
		} else if len(fields) == maxElements {
			return nil, errLongArray
		}
		length := wire.Uint32(rest)
		if rest = rest[4:]; length == null {
			fields = append(fields, nil)
		} else if int64(length) > int64(len(rest)) {
			return nil, ErrMalformed
		} else {
			fields, rest = append(fields, rest[:length]), rest[length:]
		}
	}
	return fields, nil
}
