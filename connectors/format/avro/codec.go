package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/streamsql/streamsql/engine/column"
)

// codec decompresses a block, into memory that its next call reuses.
type codec func(stored []byte) ([]byte, error)

var errChecksum = errors.New("wrong checksum")

// codecNamed returns what makes a codec for one worker.
func codecNamed(name string) (func() codec, error) {
	switch name {
	case "null":
		return func() codec { return func(stored []byte) ([]byte, error) { return stored, nil } }, nil
	case "snappy":
		return newSnappy, nil
	case "zstandard":
		return newZstd, nil
	case "deflate":
		return newDeflate, nil
	case "bzip2":
		return newBzip2, nil
	case "xz":
		return newXZ, nil
	}
	return nil, fmt.Errorf("the Avro codec %.40q is not supported; write the file with snappy or zstandard", name)
}

func newDeflate() codec {
	inflater := flate.NewReader(nil)
	return streaming(func(r io.Reader) (io.Reader, error) { return inflater, inflater.(flate.Resetter).Reset(r, nil) })
}

func newBzip2() codec {
	return streaming(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })
}

func newXZ() codec {
	return streaming(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })
}

func streaming(open func(io.Reader) (io.Reader, error)) codec {
	var plain bytes.Buffer
	return func(stored []byte) ([]byte, error) {
		r, err := open(bytes.NewReader(stored))
		if err != nil {
			return nil, err
		}
		plain.Reset()
		_, err = plain.ReadFrom(io.LimitReader(r, maxBlockBytes+1))
		if plain.Len() > maxBlockBytes {
			return nil, errLargeBlock
		}
		return plain.Bytes(), err
	}
}

func newSnappy() codec {
	var plain []byte
	return func(stored []byte) ([]byte, error) {
		end := max(len(stored)-crc32.Size, 0)
		size, err := snappy.DecodedLen(stored[:end])
		if err != nil {
			return nil, err
		} else if size > maxBlockBytes {
			return nil, errLargeBlock
		}
		plain, err = snappy.Decode(column.Resized(plain, size), stored[:end])
		if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(stored[end:]) {
			err = errChecksum
		}
		return plain, err
	}
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBlockBytes))
})

func newZstd() codec {
	var plain []byte
	return func(stored []byte) ([]byte, error) {
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		if plain, err = decoder.DecodeAll(stored, plain[:0]); errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			err = errLargeBlock
		}
		return plain, err
	}
}
