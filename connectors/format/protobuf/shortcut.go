package protobuf

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/streamsql/streamsql/engine/column"
)

// shortcut is how readCommon handles a tag of one byte, which fields 1 to 15 have.
type shortcut struct {
	action   action
	nullable bool
	vector   *column.Vector
}

type action uint8

const (
	noShortcut action = iota
	// These take eight bytes.
	skipFixed64
	setDouble
	// These take a varint.
	skipVarint
	setInt32
	setInt64
	setBool
	// These take a varint, and then so many bytes.
	skipBytes
	setASCII
	setTimestamp
)

var (
	skips = [8]action{protowire.VarintType: skipVarint, protowire.Fixed64Type: skipFixed64, protowire.BytesType: skipBytes}
	sets  = [kindJSON + 1]action{
		kindDouble: setDouble, kindInt32: setInt32, kindInt64: setInt64, kindBool: setBool, kindString: setASCII, kindTimestamp: setTimestamp,
	}
)

func (l *layout) addShortcut(s *slot) {
	tag := protowire.EncodeTag(s.number, s.wire)
	switch {
	case tag >= 0x80 || s.oneof != 0:
	case s.vector == nil:
		l.shortcuts[tag].action = skips[s.wire]
	case !s.repeated && (s.wire == protowire.VarintType || s.kind > kindInt64):
		l.shortcuts[tag] = shortcut{sets[s.kind], s.nullable, s.vector}
	}
}

// readCommon decodes a message's fields for as long as they are of the commonest sorts and valid, and returns the rest.
// It makes no call, so that its state stays in registers, and so is twice as fast as readField.
func (l *layout) readCommon(data []byte, row int) (rest []byte) {
	for at := 0; at < len(data); {
		start, s := at, &l.shortcuts[data[at]]
		var bits uint64
		if at++; s.action >= skipVarint {
			bits, at = varintAt(data, at)
		} else if at += 8; s.action != noShortcut && at <= len(data) {
			bits = binary.LittleEndian.Uint64(data[at-8:])
		}
		if at > len(data) || s.action >= skipBytes && bits > uint64(len(data)-at) {
			return data[start:]
		}
		switch s.action {
		case noShortcut:
			return data[start:]
		case setDouble:
			s.vector.Floats[row] = math.Float64frombits(bits)
		case setInt32:
			s.vector.Ints[row] = int64(int32(bits))
		case setInt64:
			s.vector.Ints[row] = int64(bits)
		case setBool:
			s.vector.Bools[row] = bits != 0
		case skipBytes:
			at += int(bits)
		case setASCII:
			text := data[at : at+int(bits)]
			if at += len(text); !isASCII(text) {
				return data[start:]
			}
			s.vector.Strings[row] = column.AsString(text)
		case setTimestamp:
			var seconds, nanos uint64
			end := at + int(bits)
			if at < end && data[at] == secondsTag {
				seconds, at = varintAt(data, at+1)
			}
			if at < end && data[at] == nanosTag {
				nanos, at = varintAt(data, at+1)
			}
			if at != end || seconds > lastSecond || nanos >= 1e9 || !s.vector.Nulls[row] {
				return data[start:]
			}
			s.vector.Ints[row] = int64(seconds*1e6 + nanos/1000)
		}
		if s.nullable {
			s.vector.Nulls[row] = false
		}
	}
	return nil
}

const secondsTag, nanosTag = 1 << 3, 2 << 3

// varintAt returns a varint and the index after it, which is past the end unless it is whole and has at most nine bytes.
func varintAt(data []byte, at int) (bits uint64, end int) {
	for shift := uint(0); at < len(data) && shift < 63; shift += 7 {
		b := data[at]
		if bits, at = bits|uint64(b&0x7f)<<(shift&63), at+1; b < 0x80 {
			return bits, at
		}
	}
	return 0, len(data) + 1
}

func isASCII(text []byte) bool {
	var union uint64
	for ; len(text) >= 8; text = text[8:] {
		union |= binary.LittleEndian.Uint64(text)
	}
	for _, b := range text {
		union |= uint64(b)
	}
	return union&0x8080808080808080 == 0
}
