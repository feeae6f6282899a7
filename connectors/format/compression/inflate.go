package compression

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const (
	historyBytes = 32 << 10
	windowBytes  = 256 << 10
	maxMatch     = 258
	wordBytes    = 16 // a match is copied in whole words, which may pass its end
)

var errCorrupt = errors.New("corrupt DEFLATE data")

// inflater decompresses a DEFLATE stream. Workers cannot share that step, so it bounds the speed of a query over one gzip file.
// As libdeflate does, it takes input a word at a time and writes to a flat window; BenchmarkInflate compares it with the library.
// It waits for input only once it has returned all that it could decode, and takes none past the stream's end.
type inflater struct {
	source *bufio.Reader
	in     []byte // what source has buffered, none of it discarded yet
	taken  int    // of in
	bits   uint64 // the next bits of input. Those beyond count are either right or zero
	count  uint

	window        [windowBytes + maxMatch + wordBytes]byte
	read, written int

	step               func(*inflater) // decodes some more of the stream
	lastBlock          bool
	storedBytes        int // left in a block that is not compressed
	literals, distance huffmanTable
	err                error
}

// reset starts on a stream.
func (f *inflater) reset(source *bufio.Reader) {
	f.source, f.in, f.taken, f.bits, f.count = source, nil, 0, 0, 0
	f.read, f.written, f.step, f.lastBlock, f.err = 0, 0, (*inflater).beginBlock, false, nil
}

func (f *inflater) Read(p []byte) (int, error) {
	for f.read == f.written && f.err == nil {
		if f.written >= windowBytes {
			f.written = copy(f.window[:], f.window[f.written-historyBytes:f.written])
			f.read = f.written
		}
		f.step(f)
	}
	n := copy(p, f.window[f.read:f.written])
	if f.read += n; f.read < f.written {
		return n, nil
	}
	return n, f.err
}

func (f *inflater) fail(err error) { f.err = cmp.Or(f.err, err) }

// await waits for more input, once all of in is taken.
func (f *inflater) await() {
	_, _ = f.source.Discard(f.taken) // which is buffered
	if _, err := f.source.Peek(1); errors.Is(err, io.EOF) {
		f.fail(io.ErrUnexpectedEOF)
	} else {
		f.fail(err)
	}
	f.in, _ = f.source.Peek(f.source.Buffered())
	f.taken = 0
}

// takeByte adds a byte to the bits, and reports whether there was one.
func (f *inflater) takeByte() bool {
	if f.taken == len(f.in) && f.err == nil {
		f.await()
	}
	if f.err == nil {
		f.bits, f.count, f.taken = f.bits|uint64(f.in[f.taken])<<f.count, f.count+8, f.taken+1
	}
	return f.err == nil
}

// number reads a field of n bits. It returns zero after an error.
func (f *inflater) number(n uint) int {
	for f.count < n {
		if !f.takeByte() {
			return 0
		}
	}
	value := f.bits & (1<<n - 1)
	f.bits, f.count = f.bits>>n, f.count-n
	return int(value)
}

// alignToByte drops the rest of a byte, and gives the whole ones back. They are all in
// f.in, since it is replaced only when every bit from it is about to be used.
func (f *inflater) alignToByte() { f.taken, f.bits, f.count = f.taken-int(f.count/8), 0, 0 }

func (f *inflater) beginBlock() {
	if f.lastBlock {
		f.alignToByte()
		_, _ = f.source.Discard(f.taken) // which is buffered
		f.fail(io.EOF)
		return
	}
	f.lastBlock, f.step = f.number(1) == 1, (*inflater).decodeSymbols
	switch f.number(2) {
	case 0:
		f.alignToByte()
		if f.storedBytes, f.step = f.number(16), (*inflater).copyStored; f.number(16) != f.storedBytes^0xFFFF {
			f.fail(errCorrupt)
		}
	case 1:
		f.useCodes(fixedLengths[:288], fixedLengths[288:])
	case 2:
		f.readCodes()
	default:
		f.fail(errCorrupt)
	}
}

// fixedLengths has the code lengths of the literals, and then of the distances, for a block that gives none.
var fixedLengths = slices.Concat(
	bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112), bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8), bytes.Repeat([]byte{5}, 32))

func (f *inflater) useCodes(literals, distances []uint8) {
	if !f.literals.build(literals, literalOrLength) || !f.distance.build(distances, distance) {
		f.fail(errCorrupt)
	}
}

// readCodes reads the lengths of a block's codes, which are themselves in a code.
func (f *inflater) readCodes() {
	const mostLiterals, mostDistances = 286, 30
	literals, distances := 257+f.number(5), 1+f.number(5)
	var own [19]uint8
	for _, i := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+f.number(4)] {
		own[i] = uint8(f.number(3))
	}
	code := &f.literals // which is free until the lengths are read
	if literals > mostLiterals || distances > mostDistances || !code.build(own[:], codeLength) {
		f.fail(errCorrupt)
	}
	lengths := make([]uint8, 0, mostLiterals+mostDistances)
	for len(lengths) < literals+distances && f.err == nil {
		s := code.lookUp(f.bits)
		if s.width() > f.count {
			f.takeByte()
			continue
		}
		f.number(s.width())
		length, times := uint8(s.base()), 1
		switch {
		case s&isInvalid != 0, length == 16 && len(lengths) == 0:
			f.fail(errCorrupt)
		case length == 16:
			length, times = lengths[len(lengths)-1], 3+f.number(2)
		case length == 17:
			length, times = 0, 3+f.number(3)
		case length == 18:
			length, times = 0, 11+f.number(7)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) != literals+distances {
		f.fail(errCorrupt)
	} else if f.err == nil {
		f.useCodes(lengths[:literals], lengths[literals:])
	}
}

func (f *inflater) copyStored() {
	switch {
	case f.storedBytes == 0:
		f.step = (*inflater).beginBlock
	case f.taken == len(f.in):
		f.await()
	default:
		n := copy(f.window[f.written:min(f.written+f.storedBytes, windowBytes)], f.in[f.taken:])
		f.written, f.taken, f.storedBytes = f.written+n, f.taken+n, f.storedBytes-n
	}
}

// decodeSymbols goes on until the block ends, the window is full, or the buffered input holds no whole symbol.
func (f *inflater) decodeSymbols() {
	in, bits, count, at := f.in[f.taken:], f.bits, f.count, uint(f.written)
	for at < windowBytes {
		if len(in) > 8 { // 56 bits hold any length with its distance
			bits |= binary.LittleEndian.Uint64(in) << (count & 63)
			in, count = in[(63-count)/8%8:], count|56
		} else {
			for ; len(in) > 0 && count < 56; in = in[1:] {
				bits, count = bits|uint64(in[0])<<count, count+8
			}
		}
		s := f.literals.short[bits%(1<<shortBits)]
		if s&isLiteral != 0 && count >= 3*shortBits {
			f.window[at], at, bits, count = byte(s.base()), at+1, bits>>s.width(), count-s.width()
			if s = f.literals.short[bits%(1<<shortBits)]; s&isLiteral != 0 {
				f.window[at], at, bits, count = byte(s.base()), at+1, bits>>s.width(), count-s.width()
				if s = f.literals.short[bits%(1<<shortBits)]; s&isLiteral != 0 {
					f.window[at], at, bits, count = byte(s.base()), at+1, bits>>s.width(), count-s.width()
				}
			}
			continue
		}
		if s&(isLiteral|isLink|isEndOfBlock|isInvalid) != 0 {
			if s = f.literals.lookUp(bits); s.width() > count {
				break
			}
			if s&isLiteral != 0 {
				f.window[at], at, bits, count = byte(s.base()), at+1, bits>>s.width(), count-s.width()
				continue
			}
			if s&isInvalid != 0 {
				f.err = errCorrupt
				break
			} else if s&isEndOfBlock != 0 {
				f.taken, f.bits, f.count, f.written, f.step = len(f.in)-len(in), bits>>s.width(), count-s.width(), int(at), (*inflater).beginBlock
				return
			}
		}
		rest := bits >> s.width()
		d := f.distance.lookUp(rest)
		length, back := uint(s.value(bits)), uint(d.value(rest))
		if s.width()+d.width() > count {
			break
		} else if d&isInvalid != 0 || back > at {
			f.err = errCorrupt
			break
		}
		bits, count = rest>>d.width(), count-s.width()-d.width()
		end := at + length
		if back >= wordBytes {
			for ; at < end; at += wordBytes {
				*(*[wordBytes]byte)(f.window[at:]) = [wordBytes]byte(f.window[at-back:])
			}
		} else {
			for ; at < end; at++ {
				f.window[at] = f.window[at-back]
			}
		}
		at = end
	}
	f.taken, f.bits, f.count, f.written = len(f.in)-len(in), bits, count, int(at)
	if f.read == f.written && f.err == nil {
		f.await()
	}
}
