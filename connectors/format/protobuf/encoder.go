package protobuf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
)

// Encoding writes rows as messages, in two steps. It is safe for concurrent use.
type Encoding struct {
	schema *Schema
	// binding reads the rows' columns as if they were a file's, and the message's fields a table's.
	binding *typed.Binding
}

// NewEncoding matches columns to fields by name. A field that has no column is left out of each message.
func (s *Schema) NewEncoding(columns []column.Field) (Encoding, error) {
	fields := format.Schema{Columns: s.Columns(), Zone: time.UTC}
	for i := range s.fields {
		fields.Wanted = append(fields.Wanted, i)
	}
	given := make([]typed.Column, len(columns))
	for i, c := range columns {
		given[i].Field = c
	}
	err := checkLossless(column.RowOf(columns...), column.RowOf(fields.Columns...))
	binding, unsuited := typed.Bind(fields, given)
	if at, ok := errors.AsType[*format.ValueError](unsuited); ok && err == nil {
		at.Cause, err = errors.New("its type does not suit the field"), at
	}
	if err != nil {
		return Encoding{}, fmt.Errorf("message %s cannot be written: %w", s.descriptor.FullName(), err)
	}
	return Encoding{s, binding}, nil
}

// checkLossless refuses what a conversion would let pass: a value that has no field, and a fraction that has a whole number.
func checkLossless(from, to column.Type) error {
	fractional := from.Kind.Layout() == column.Floats || from.Scale > 0
	if fractional && (to.Kind.IsInteger() || to.Kind == column.Decimal) {
		return fmt.Errorf("it is a %s, and the field is a whole number; round and cast it", from)
	}
	for i := 0; i < len(from.Fields) && from.Kind == to.Kind; i++ {
		var err error
		if f := from.Fields[i]; from.Kind != column.Row {
			err = checkLossless(f.Type, to.Fields[i].Type)
		} else if at := fieldname.Find(to.Fields, f.Name); at < 0 {
			err = format.InColumn(f.Name, errors.New("there is no such field; rename it, or leave it out"))
		} else if err = checkLossless(f.Type, to.Fields[at].Type); err != nil {
			err = format.InColumn(f.Name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// NewConverter returns the first step, for one worker: it gives a vector of the right type for each field, valid until its next call.
func (e Encoding) NewConverter() func(*column.Chunk) ([]*column.Vector, error) {
	var read, converted []*column.Vector
	output, in := e.binding.NewOutput(), format.Input{Bad: func(_ int64, cause error) error { return cause }}
	return func(c *column.Chunk) ([]*column.Vector, error) {
		read = c.Pick(read[:0], e.binding.Read)
		err := output.Emit(read, column.AllRows(c.Len), 0, in, func(out *column.Chunk) error {
			converted = out.Columns
			return nil
		})
		return converted, err
	}
}

// Append is the second step, which appends a row of those vectors as a message.
func (e Encoding) Append(dst []byte, fields []*column.Vector, row int) ([]byte, error) {
	return appendFields(dst, e.schema.fields, fields, row)
}

var (
	errRequired    = errors.New("the field is required, and so cannot be NULL")
	errNullElement = errors.New("Protobuf has no NULL among the elements of a list or map") //nolint:staticcheck // a name
)

func appendFields(dst []byte, fields []*field, vectors []*column.Vector, row int) (_ []byte, err error) {
	var oneofs uint64
	for i, f := range fields {
		switch v := vectors[i]; {
		case v.IsNull(row) && f.required:
			err = errRequired
		case v.IsNull(row):
		case f.Unreadable != nil:
			err = f.Unreadable
		case f.repeated:
			dst, err = f.appendElements(dst, v, v.Spans[row])
		default:
			if oneofs&f.oneof != 0 {
				err = f.checkOneof(fields[:i], vectors, row)
			}
			if oneofs |= f.oneof; err == nil {
				dst, err = f.appendTagged(dst, v, row, f.implicit)
			}
		}
		if err != nil {
			return dst, format.InColumn(f.Name, err)
		}
	}
	return dst, nil
}

func (f *field) checkOneof(earlier []*field, vectors []*column.Vector, row int) error {
	for i, other := range earlier {
		if oneof := f.descriptor.ContainingOneof(); other.descriptor.ContainingOneof() == oneof && !vectors[i].IsNull(row) {
			return fmt.Errorf("%s has a value too, and the oneof %s holds only one", other.Name, oneof.Name())
		}
	}
	return nil
}

func (f *field) appendElements(dst []byte, v *column.Vector, span column.Span) (_ []byte, err error) {
	for _, child := range v.Children {
		if len(child.Nulls) > 0 && slices.Contains(child.Nulls[span.Start:span.End], true) {
			return dst, errNullElement
		}
	}
	first, end := int(span.Start), int(span.End)
	if f.packed && first < end {
		dst = append(protowire.AppendTag(dst, f.number, protowire.BytesType), 0)
		at := len(dst) - 1
		for i := first; i < end && err == nil; i++ {
			var element value
			element, err = f.scalarOf(v.Children[0], i)
			dst = appendValue(dst, f.wire, element)
		}
		return endLength(dst, at), err
	}
	if f.kind != kindMapEntry {
		v = v.Children[0]
	}
	for i := first; i < end && err == nil; i++ {
		dst, err = f.appendTagged(dst, v, i, false)
	}
	return dst, err
}

// appendTagged appends one value and its tag. For an entry, v is the whole map and row indexes its children.
func (f *field) appendTagged(dst []byte, v *column.Vector, row int, omitZero bool) (_ []byte, err error) {
	if f.kind <= kindOpaque || f.kind == kindJSON {
		stored, err := f.scalarOf(v, row)
		if omitZero && stored.bits == 0 && len(stored.bytes) == 0 {
			return dst, err
		}
		return appendValue(protowire.AppendTag(dst, f.number, f.wire), f.wire, stored), err
	}
	dst = append(protowire.AppendTag(dst, f.number, f.wire), 0)
	at := len(dst) - 1
	switch f.kind {
	case kindRow:
		dst, err = appendFields(dst, f.parts, v.Children, row)
	case kindWrapper:
		dst, err = f.parts[0].appendTagged(dst, v, row, true)
	case kindMapEntry:
		if dst, err = f.parts[0].appendTagged(dst, v.Children[0], row, false); err == nil {
			dst, err = f.parts[1].appendTagged(dst, v.Children[1], row, false)
		}
	default:
		seconds, micros := v.Ints[row]/1e6, v.Ints[row]%1e6
		if f.kind == kindTimestamp {
			seconds, micros = text.FloorDiv(v.Ints[row], 1e6)
		}
		for i, part := range [...]int64{seconds, micros * 1000} {
			if part != 0 {
				dst = protowire.AppendVarint(protowire.AppendTag(dst, protowire.Number(i+1), protowire.VarintType), uint64(part))
			}
		}
	}
	return endLength(dst, at), err
}

var errUnsigned = errors.New("the number is outside the range of its unsigned field")

func (f *field) scalarOf(v *column.Vector, row int) (stored value, err error) {
	switch f.kind {
	case kindInt32, kindInt64:
		stored.bits = uint64(v.Ints[row])
	case kindUint32:
		if stored.bits = uint64(v.Ints[row]); stored.bits > math.MaxUint32 {
			err = errUnsigned
		}
	case kindUint64:
		if stored.bits = v.Decimals[row].Lo; v.Decimals[row].Hi != 0 {
			err = errUnsigned
		}
	case kindSint32, kindSint64:
		stored.bits = protowire.EncodeZigZag(v.Ints[row])
	case kindBool:
		stored.bits = protowire.EncodeBool(v.Bools[row])
	case kindFloat:
		stored.bits = uint64(math.Float32bits(float32(v.Floats[row])))
	case kindDouble:
		stored.bits = math.Float64bits(v.Floats[row])
	case kindEnum:
		stored.bits, err = f.numberOf(v.Strings[row])
	case kindJSON:
		stored.bytes, err = fromJSON(f.descriptor.Message(), v.Strings[row])
	default:
		if stored.bytes = column.AsBytes(v.Strings[row]); f.kind == kindString && !utf8.Valid(stored.bytes) {
			err = errNotUTF8
		}
	}
	return stored, err
}

// numberOf takes a symbol of an enum, or the digits of any number.
func (f *field) numberOf(symbol string) (uint64, error) {
	enum := f.descriptor.Enum()
	if named := enum.Values().ByName(protoreflect.Name(symbol)); named != nil {
		return uint64(named.Number()), nil
	}
	number, err := strconv.ParseInt(symbol, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is no value of the enum %s", text.Quote(symbol), enum.FullName())
	}
	return uint64(number), nil
}

func fromJSON(m protoreflect.MessageDescriptor, document string) ([]byte, error) {
	message := dynamicpb.NewMessage(m)
	if protojson.Unmarshal(column.AsBytes(document), message) != nil {
		return nil, fmt.Errorf("%s is not the JSON of a %s", text.Quote(document), m.FullName())
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}
