package protobuf

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// mismatch is the error for bytes that are no message of the schema.
type mismatch string

func (m mismatch) Error() string {
	return "the message does not match its Protobuf schema (" + string(m) + "); check which program wrote it, and the message type"
}

// errIrregular is the error for a valid message in which a later field replaces, or merges with, an earlier one, as when two are concatenated.
var errIrregular = errors.New("the message has a field twice")

// malformed takes what one of protowire's functions returned in place of a length.
func malformed(code int) error {
	const truncated = -1
	if code == truncated {
		return mismatch("it ends too soon")
	}
	return mismatch("it has an invalid tag or number")
}

func (f *field) wrongWire(got protowire.Type) error {
	return mismatch(fmt.Sprintf("field %d, %s, has wire type %d and not %d", f.number, f.Name, got, f.wire))
}

// consumeValue is like protowire's functions, for a value of any wire type. A group's is passed over.
func consumeValue(number protowire.Number, wire protowire.Type, data []byte) (v value, n int) {
	switch wire {
	case protowire.VarintType:
		v.bits, n = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		v.bytes, n = protowire.ConsumeBytes(data)
	case protowire.Fixed64Type:
		v.bits, n = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		bits, length := protowire.ConsumeFixed32(data)
		v.bits, n = uint64(bits), length
	default:
		n = protowire.ConsumeFieldValue(number, wire, data)
	}
	return v, n
}

// consumeField is consumeValue for a tag and its value.
func consumeField(data []byte) (number protowire.Number, wire protowire.Type, v value, n int) {
	if number, wire, n = protowire.ConsumeTag(data); n < 0 {
		return 0, 0, v, n
	}
	v, length := consumeValue(number, wire, data[n:])
	if length < 0 {
		return 0, 0, v, length
	}
	return number, wire, v, n + length
}

// pair returns the values of a message whose parts are numbered 1 and 2: a map's entry, a time or a wrapper.
func (f *field) pair(data []byte) (values [2]value, _ error) {
	var seen [2]bool
	for len(data) > 0 {
		number, wire, v, n := consumeField(data)
		if n < 0 {
			return values, malformed(n)
		}
		switch i := int(number) - 1; {
		case i >= len(f.parts):
		case wire != f.parts[i].wire:
			return values, f.parts[i].wrongWire(wire)
		case seen[i]:
			return values, errIrregular
		default:
			values[i], seen[i] = v, true
		}
		data = data[n:]
	}
	return values, nil
}

// appendValue appends a value without its tag.
func appendValue(dst []byte, wire protowire.Type, v value) []byte {
	switch wire {
	case protowire.VarintType:
		return protowire.AppendVarint(dst, v.bits)
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, v.bits)
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(v.bits))
	}
	return protowire.AppendBytes(dst, v.bytes)
}

// endLength fills in the length of what follows the byte that was reserved for it at an index.
func endLength(dst []byte, at int) []byte {
	length := len(dst) - at - 1
	if more := protowire.SizeVarint(uint64(length)) - 1; more > 0 {
		dst = append(dst, make([]byte, more)...)
		copy(dst[at+1+more:], dst[at+1:])
	}
	protowire.AppendVarint(dst[:at], uint64(length))
	return dst
}
