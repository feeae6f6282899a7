package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// maxFields bounds a schema after its message types have been expanded, which can make it exponentially larger than its text.
const maxFields = 100_000

// kind is what a stored value means.
type kind uint8

const (
	kindInt32 kind = iota
	kindInt64
	kindUint32
	kindUint64
	kindSint32
	kindSint64
	kindBool
	kindEnum
	kindFloat
	kindDouble
	kindString
	kindBytes
	// The rest are messages.
	kindOpaque // has no ROW type, since it is recursive or has no fields, and so is kept as it is stored
	kindRow
	kindMapEntry
	kindWrapper
	kindTimestamp
	kindDuration
	kindJSON
)

var scalars = [...]struct {
	kind kind
	wire protowire.Type
	sql  column.Kind
}{
	protoreflect.Int32Kind:    {kindInt32, protowire.VarintType, column.Int},
	protoreflect.Sint32Kind:   {kindSint32, protowire.VarintType, column.Int},
	protoreflect.Sfixed32Kind: {kindInt32, protowire.Fixed32Type, column.Int},
	protoreflect.Int64Kind:    {kindInt64, protowire.VarintType, column.BigInt},
	protoreflect.Sint64Kind:   {kindSint64, protowire.VarintType, column.BigInt},
	protoreflect.Sfixed64Kind: {kindInt64, protowire.Fixed64Type, column.BigInt},
	protoreflect.Uint32Kind:   {kindUint32, protowire.VarintType, column.BigInt},
	protoreflect.Fixed32Kind:  {kindUint32, protowire.Fixed32Type, column.BigInt},
	protoreflect.Uint64Kind:   {kindUint64, protowire.VarintType, column.Decimal},
	protoreflect.Fixed64Kind:  {kindUint64, protowire.Fixed64Type, column.Decimal},
	protoreflect.BoolKind:     {kindBool, protowire.VarintType, column.Boolean},
	protoreflect.EnumKind:     {kindEnum, protowire.VarintType, column.String},
	protoreflect.FloatKind:    {kindFloat, protowire.Fixed32Type, column.Float},
	protoreflect.DoubleKind:   {kindDouble, protowire.Fixed64Type, column.Double},
	protoreflect.StringKind:   {kindString, protowire.BytesType, column.String},
	protoreflect.BytesKind:    {kindBytes, protowire.BytesType, column.Bytes},
	protoreflect.MessageKind:  {kindOpaque, protowire.BytesType, column.Bytes},
	protoreflect.GroupKind:    {kindOpaque, protowire.StartGroupType, column.Bytes},
}

// value is a field's value as it is stored: the bits of a number, or bytes.
type value struct {
	bits  uint64
	bytes []byte
}

// field is a field of a message, at one place in a schema.
type field struct {
	number protowire.Number
	kind   kind
	wire   protowire.Type
	// nullable is set if a message that lacks the field has NULL for it, and else it has the value absent.
	repeated, nullable bool
	// implicit is set if a zero is not written.
	implicit, packed, required bool
	// oneof has a bit for the oneof that the field is in, if any. Some may share one.
	oneof  uint64
	absent value
	// parts are the fields of a message, unless it is opaque or JSON.
	parts   []*field
	symbols []string // of an enum, by number, as far as they count up from 0

	descriptor protoreflect.FieldDescriptor
	typed.Column
}

// Schema is a type of message, as columns.
type Schema struct {
	descriptor protoreflect.MessageDescriptor
	fields     []*field
}

func newSchema(m protoreflect.MessageDescriptor) (*Schema, error) {
	var e expander
	s := &Schema{m, e.fieldsOf(m)}
	if e.count > maxFields {
		return nil, fmt.Errorf("message %s is past the limit of %d fields, with those of its messages written out", m.FullName(), maxFields)
	} else if len(s.fields) == 0 {
		return nil, fmt.Errorf("message %s has no fields", m.FullName())
	}
	return s, nil
}

// Columns implements format.MessageSchema.
func (s *Schema) Columns() []column.Field { return typed.Fields(columnsOf(s.fields)) }

func columnsOf(fields []*field) []typed.Column {
	return xslices.Map(fields, func(f *field) typed.Column { return f.Column })
}

// expander turns descriptors into a tree of fields.
type expander struct {
	within []protoreflect.MessageDescriptor
	count  int
}

func (e *expander) fieldsOf(m protoreflect.MessageDescriptor) (fields []*field) {
	e.within = append(e.within, m)
	for i := 0; i < m.Fields().Len() && e.count <= maxFields; i++ {
		fields = append(fields, e.field(m.Fields().Get(i)))
	}
	e.within = e.within[:len(e.within)-1]
	return fields
}

func (e *expander) field(d protoreflect.FieldDescriptor) *field {
	e.count++
	scalar := scalars[d.Kind()]
	f := &field{kind: scalar.kind, wire: scalar.wire, repeated: d.Cardinality() == protoreflect.Repeated, descriptor: d}
	f.number, f.implicit, f.packed, f.required = d.Number(), !d.HasPresence(), d.IsPacked(), d.Cardinality() == protoreflect.Required
	f.Name, f.Type = string(d.Name()), scalar.sql.Type()
	if f.nullable = d.HasPresence(); d.HasDefault() && d.ContainingOneof() == nil {
		f.nullable, f.absent = false, declaredDefault(f.kind, d.Default())
	}
	if oneof := d.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		f.oneof = 1 << (oneof.Index() % 64)
	}
	switch {
	case f.wire == protowire.StartGroupType:
		f.Unreadable = typed.Unsupported("a group")
	case f.kind == kindUint64:
		f.Type = column.DecimalOf(20, 0)
	case f.kind == kindEnum:
		values := d.Enum().Values()
		for v := values.ByNumber(0); v != nil; v = values.ByNumber(v.Number() + 1) {
			f.symbols = append(f.symbols, string(v.Name()))
		}
	case f.kind == kindOpaque:
		e.expand(f, d.Message())
	}
	if d.IsList() {
		f.Type = column.ArrayOf(f.Type)
	}
	return f
}

// expand gives a field the kind and type of its message.
func (e *expander) expand(f *field, m protoreflect.MessageDescriptor) {
	f.kind = wellKnown(m)
	switch {
	case f.kind == kindJSON:
		f.Type = column.String.Type()
		return
	case f.kind == kindRow && (m.Fields().Len() == 0 || slices.Contains(e.within, m) || len(e.within) >= typed.MaxDepth):
		f.kind = kindOpaque
		return
	}
	if f.parts = e.fieldsOf(m); e.count > maxFields {
		return
	}
	for _, part := range f.parts {
		f.Unreadable = cmp.Or(f.Unreadable, part.Unreadable)
	}
	switch f.kind {
	case kindTimestamp:
		f.Type = column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits}
	case kindDuration:
		f.Type = column.Interval.Type()
	case kindWrapper:
		f.Type = f.parts[0].Type
	case kindMapEntry:
		f.Type = column.MapOf(f.parts[0].Type, f.parts[1].Type)
	default:
		f.Type = column.RowOf(typed.Fields(columnsOf(f.parts))...)
	}
}

func wellKnown(m protoreflect.MessageDescriptor) kind {
	switch file := m.ParentFile().Path(); {
	case m.IsMapEntry():
		return kindMapEntry
	case file == "google/protobuf/timestamp.proto":
		return kindTimestamp
	case file == "google/protobuf/duration.proto":
		return kindDuration
	case file == "google/protobuf/wrappers.proto":
		return kindWrapper
	case file == "google/protobuf/struct.proto":
		return kindJSON
	}
	return kindRow
}

// declaredDefault returns how a field's default would be stored.
func declaredDefault(k kind, v protoreflect.Value) value {
	switch k {
	case kindSint32, kindSint64:
		return value{bits: protowire.EncodeZigZag(v.Int())}
	case kindUint32, kindUint64:
		return value{bits: v.Uint()}
	case kindBool:
		return value{bits: protowire.EncodeBool(v.Bool())}
	case kindEnum:
		return value{bits: uint64(v.Enum())}
	case kindFloat:
		return value{bits: uint64(math.Float32bits(float32(v.Float())))}
	case kindDouble:
		return value{bits: math.Float64bits(v.Float())}
	case kindString:
		return value{bytes: []byte(v.String())}
	case kindBytes:
		return value{bytes: v.Bytes()}
	}
	return value{bits: uint64(v.Int())}
}
