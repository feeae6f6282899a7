package protobuf

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// decoder fills a chunk's vectors with the values of absent fields first, so that a message costs only the fields that it has.
type decoder struct {
	schema  *Schema
	top     *layout
	vectors []*column.Vector // in the order of the binding
	output  *typed.Output
	arena   column.Arena
	// normalized is set while the message is one that the library has written.
	normalized bool
	tuples     tuple.Encoder
	keys       [][]byte
}

// NewDecoder implements format.MessageSchema.
func (s *Schema) NewDecoder(table format.Schema) (format.MessageDecoder, error) {
	binding, err := typed.BindInUTC(table, columnsOf(s.fields))
	if err != nil {
		return nil, err
	}
	d, byField := &decoder{schema: s, output: binding.NewOutput()}, make([]*column.Vector, len(s.fields))
	for _, i := range binding.Read {
		byField[i] = column.NewVector(binding.StoredType(i), 0)
		d.vectors = append(d.vectors, byField[i])
	}
	d.top = newLayout(s.fields, byField)
	return d, nil
}

func (d *decoder) Decode(messages [][]byte, in format.Input, emit func(*column.Chunk) error) error {
	for next := 0; next < len(messages); {
		rows, cause := d.readMessages(messages[next:min(len(messages), next+column.ChunkRows)])
		if rows == 0 && errors.Is(cause, errIrregular) {
			rows, cause = d.readIrregular(messages[next])
		}
		var err error
		if rows > 0 { // the message that stopped them comes first in the next round
			err = d.output.Emit(d.vectors, column.AllRows(rows), in.Position+int64(next), in, emit)
		} else {
			err = in.Bad(in.Position+int64(next), cause)
		}
		if next += max(rows, 1); err != nil {
			return err
		}
	}
	return nil
}

// readMessages decodes messages up to the first that fails. It returns the number of good rows, and that one's error.
func (d *decoder) readMessages(messages [][]byte) (rows int, cause error) {
	d.arena.Reset()
	for _, v := range d.vectors {
		v.Reset(len(messages))
	}
	d.blank(d.top, 0, len(messages), false)
	for ; rows < len(messages); rows++ {
		if cause = d.readMessage(d.top, messages[rows], rows); cause != nil {
			break
		}
	}
	for _, v := range d.vectors {
		v.Resize(rows)
		orderSpans(v)
	}
	if cause != nil && len(messages[rows]) > 0 && messages[rows][0] == 0 {
		cause = errFramed
	}
	return rows, cause
}

var errFramed = errors.New("the message begins with a zero byte, which no Protobuf message does; if it names a schema's ID, give the option schema_registry")

// readIrregular has the library apply the rules for fields that come twice, which writers all but never send.
func (d *decoder) readIrregular(data []byte) (rows int, cause error) {
	message := dynamicpb.NewMessage(d.schema.descriptor)
	if cause = unmarshal(proto.UnmarshalOptions{AllowPartial: true}, data, message); cause == nil {
		data, cause = proto.MarshalOptions{AllowPartial: true, Deterministic: true}.Marshal(message)
	}
	if cause != nil {
		return 0, mismatch("it is malformed")
	}
	d.normalized = true
	defer func() { d.normalized = false }()
	return d.readMessages([][]byte{data})
}

// unmarshal guards against the library, which panics if an entry of a map has its key again with another wire type.
func unmarshal(options proto.UnmarshalOptions, data []byte, into *dynamicpb.Message) error {
	return engine.Guard(func() error { return options.Unmarshal(data, into) })
}

// readMessage decodes a message into a row that is blank.
func (d *decoder) readMessage(l *layout, data []byte, row int) error {
	var oneofs uint64
	for data = l.readCommon(data, row); len(data) > 0; data = l.readCommon(data, row) {
		number, wire, v, n := consumeField(data)
		if n < 0 {
			return malformed(n)
		}
		switch s := l.slotOf(number); {
		case s == nil:
		case wire != s.wire && (!s.repeated || wire != protowire.BytesType):
			return s.wrongWire(wire)
		case oneofs&s.oneof != 0 && !d.normalized:
			return errIrregular
		default:
			if err := d.readField(s, row, wire, v); err != nil {
				return format.InColumn(s.Name, err)
			}
			oneofs |= s.oneof
		}
		data = data[n:]
	}
	for _, s := range l.maps {
		if d.repeatsKey(s.vector, s.vector.Spans[row]) {
			return errIrregular
		}
	}
	return nil
}

func (d *decoder) readField(s *slot, row int, wire protowire.Type, v value) error {
	switch {
	case s.vector == nil:
		return nil
	case s.repeated:
		return d.addElements(s, row, wire, v)
	case s.kind >= kindOpaque && !s.vector.Nulls[row]:
		return errIrregular
	case s.nullable:
		s.vector.Nulls[row] = false
	}
	if s.kind < kindOpaque {
		return d.setScalar(&s.field, s.vector, row, v)
	}
	return d.setMessage(s, s.vector, row, v.bytes)
}

func (d *decoder) repeatsKey(v *column.Vector, span column.Span) bool {
	if span.Len() < 2 {
		return false
	}
	d.keys = append(d.keys[:0], d.tuples.Encode(v.Children[:1], column.AllRows(int(span.End))[span.Start:])...)
	slices.SortFunc(d.keys, bytes.Compare)
	return len(slices.CompactFunc(d.keys, bytes.Equal)) < span.Len()
}

// addElements adds one element or entry to a row, or all those that are packed together.
func (d *decoder) addElements(s *slot, row int, wire protowire.Type, v value) error {
	switch {
	case s.kind == kindMapEntry:
		entry, err := s.pair(v.bytes)
		at := s.extend(row)
		for i := 0; i < len(entry) && err == nil; i++ {
			part := s.members.wanted[i]
			err = d.setElement(part, part.vector, at, entry[i])
		}
		return err
	case wire == s.wire:
		return d.setElement(s, s.vector.Children[0], s.extend(row), v)
	}
	for packed := v.bytes; len(packed) > 0; {
		element, n := consumeValue(0, s.wire, packed)
		if n < 0 {
			return malformed(n)
		} else if err := d.setElement(s, s.vector.Children[0], s.extend(row), element); err != nil {
			return err
		}
		packed = packed[n:]
	}
	return nil
}

// setElement sets a row that has just been added, and so is not blank.
func (d *decoder) setElement(s *slot, into *column.Vector, row int, v value) error {
	switch {
	case s.kind < kindOpaque:
		return d.setScalar(&s.field, into, row, v)
	case s.kind == kindRow:
		d.blank(s.members, row, row+1, false)
		return d.readMessage(s.members, v.bytes, row)
	}
	return d.setMessage(s, into, row, v.bytes)
}

var errNotUTF8 = errors.New("the string is not UTF-8; if it holds other data, make its field bytes")

func (d *decoder) setScalar(f *field, into *column.Vector, row int, v value) error {
	switch f.kind {
	case kindInt32:
		into.Ints[row] = int64(int32(v.bits))
	case kindInt64:
		into.Ints[row] = int64(v.bits)
	case kindUint32:
		into.Ints[row] = int64(uint32(v.bits))
	case kindUint64:
		into.Decimals[row] = column.Int128{Lo: v.bits}
	case kindSint32:
		into.Ints[row] = protowire.DecodeZigZag(v.bits & math.MaxUint32)
	case kindSint64:
		into.Ints[row] = protowire.DecodeZigZag(v.bits)
	case kindBool:
		into.Bools[row] = v.bits != 0
	case kindFloat:
		into.Floats[row] = float64(math.Float32frombits(uint32(v.bits)))
	case kindDouble:
		into.Floats[row] = math.Float64frombits(v.bits)
	case kindEnum:
		into.Strings[row] = d.symbol(f, int32(v.bits))
	default:
		if into.Strings[row] = column.AsString(v.bytes); f.kind == kindString && !utf8.Valid(v.bytes) {
			return errNotUTF8
		}
	}
	return nil
}

// symbol returns the digits of a number that the enum does not name, as a newer writer may send.
func (d *decoder) symbol(f *field, number int32) string {
	if uint(number) < uint(len(f.symbols)) {
		return f.symbols[number]
	} else if named := f.descriptor.Enum().Values().ByNumber(protoreflect.EnumNumber(number)); named != nil {
		return string(named.Name())
	}
	return d.arena.Keep(strconv.AppendInt(d.arena.Tail(), int64(number), 10))
}

// The seconds that a Timestamp and a Duration may have.
const (
	firstSecond, lastSecond = -62_135_596_800, 253_402_300_799
	longestSeconds          = 315_576_000_000
)

func (d *decoder) setMessage(s *slot, into *column.Vector, row int, data []byte) (err error) {
	switch s.kind {
	case kindRow:
		s.members.reveal(row)
		return d.readMessage(s.members, data, row)
	case kindOpaque:
		into.Strings[row] = column.AsString(data)
		return nil
	case kindJSON:
		into.Strings[row], err = jsonOf(s.descriptor.Message(), data)
		return err
	}
	parts, err := s.pair(data)
	if err != nil {
		return err
	} else if s.kind == kindWrapper {
		return d.setScalar(s.parts[0], into, row, parts[0])
	}
	seconds, nanos := int64(parts[0].bits), int64(int32(parts[1].bits))
	fits := firstSecond <= seconds && seconds <= lastSecond && 0 <= nanos
	if s.kind == kindDuration {
		fits = -longestSeconds <= seconds && seconds <= longestSeconds && -1e9 < nanos
	}
	if into.Ints[row] = seconds*1e6 + nanos/1000; !fits || nanos >= 1e9 {
		return typed.OutOfRange(into.Type)
	}
	return nil
}

// jsonOf returns a Struct, Value or ListValue as JSON.
func jsonOf(m protoreflect.MessageDescriptor, data []byte) (string, error) {
	message := dynamicpb.NewMessage(m)
	err := unmarshal(proto.UnmarshalOptions{}, data, message)
	if err == nil {
		data, err = protojson.Marshal(message)
	}
	var text bytes.Buffer
	if err != nil || json.Compact(&text, data) != nil { // protojson varies its spaces on purpose
		return "", mismatch("it has an invalid " + string(m.FullName()))
	}
	return text.String(), nil
}
