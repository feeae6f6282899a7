package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	meta "github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"

	"github.com/streamsql/streamsql/engine/column"
)

// decoder yields the stored values of one page.
type decoder interface {
	// read fills v with the next values, and reports whether the page has them.
	// Strings point into the page or the arena.
	read(v *column.Vector, arena *column.Arena) bool
}

// newDecoder starts on data, which must lie in a buffer.
func newDecoder(e meta.Encoding, s physicalType, data []byte) (decoder, error) {
	switch {
	case e == meta.Plain:
		return &plainDecoder{physicalType: s, data: data}, nil
	case e == meta.RLE && s.Type == meta.Boolean:
		d := new(rleBoolDecoder)
		runs, _ := cutPrefixed(data)
		d.runs.reset(runs, 1)
		return d, nil
	case e == meta.ByteStreamSplit && s.size > 0:
		joined, _ := new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, data, s.size) // which has no values after an error
		return &plainDecoder{physicalType: s, data: joined}, nil
	case e == meta.DeltaBinaryPacked && s.kind.IsInteger():
		d := &deltaDecoder{narrow: s.Type == meta.Int32}
		d.reset(data)
		return d, nil
	case e == meta.DeltaLengthByteArray && s.Type == meta.ByteArray:
		return newDeltaLengthDecoder(data), nil
	case e == meta.DeltaByteArray && s.kind == column.Bytes:
		return newDeltaStringDecoder(data, s.size), nil
	}
	return nil, fmt.Errorf("the %s encoding of %s is not supported; write the file with another", e, s.Type)
}

// cutPrefixed splits off a value that follows its 4-byte length. It returns nil if data is too short.
func cutPrefixed(data []byte) (value, rest []byte) {
	if len(data) < 4 {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil
	}
	return data[4:end], data[end:]
}

// plainDecoder decodes PLAIN: values that lie back to back.
type plainDecoder struct {
	physicalType
	data []byte
	bit  int // of the next boolean
}

func (p *plainDecoder) read(v *column.Vector, _ *column.Arena) bool {
	data := p.data
	if v.Len*p.size > len(data) {
		return false
	}
	switch p.data = data[v.Len*p.size:]; p.Type {
	case meta.Boolean:
		return p.readBools(v.Bools)
	case meta.ByteArray:
		return p.readStrings(v.Strings)
	case meta.Int32:
		for i, out := 0, v.Ints; i < len(out); i++ {
			out[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
	case meta.Int64:
		copyWords(v.Ints, data)
	case meta.Float:
		for i, out := 0, v.Floats; i < len(out); i++ {
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
	case meta.Double:
		copyWords(v.Floats, data)
	default:
		for i := range v.Strings {
			v.Strings[i] = column.AsString(data[i*p.size:][:p.size])
		}
	}
	return true
}

// pickInts is read for some of the next INT64s. It does not touch the others.
func (p *plainDecoder) pickInts(out []int64, values selection) bool {
	data := p.data
	if 8*values.of > len(data) {
		return false
	}
	for i, index := range values.picked {
		out[i] = int64(binary.LittleEndian.Uint64(data[8*int(index):]))
	}
	p.data = data[8*values.of:]
	return true
}

// copyWords fills out from little-endian words, which is one copy on most machines.
func copyWords[T int64 | float64](out []T, data []byte) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(out))), 8*len(out))
	copy(memory, data)
	if cpu.IsBigEndian {
		for word := range slices.Chunk(memory, 8) {
			slices.Reverse(word)
		}
	}
}

func (p *plainDecoder) readBools(out []bool) bool {
	if p.bit+len(out) > 8*len(p.data) {
		return false
	}
	data, first := p.data, p.bit
	for i := range out {
		bit := uint(first + i)
		out[i] = data[bit/8]>>(bit%8)&1 != 0
	}
	p.bit += len(out)
	return true
}

func (p *plainDecoder) readStrings(out []string) bool {
	data, end := p.data, 0
	for i := range out {
		start := end + 4
		if start > len(data) {
			return false
		}
		if end = start + int(binary.LittleEndian.Uint32(data[end:start])); end > len(data) {
			return false
		}
		out[i] = column.AsString(data)[start:end]
	}
	p.data = p.data[end:]
	return true
}

type rleBoolDecoder struct {
	runs hybridDecoder
	bits []int32
}

func (d *rleBoolDecoder) read(v *column.Vector, _ *column.Arena) bool {
	d.bits = column.Resized(d.bits, v.Len)
	ok := d.runs.read(d.bits)
	for i, bit := range d.bits {
		v.Bools[i] = bit != 0
	}
	return ok
}
