package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// codec decompresses src into exactly the length of dst.
type codec func(dst, src []byte) error

var errWrongSize = errors.New("wrong size")

// codecOf returns nil for pages that are not compressed.
func codecOf(c meta.CompressionCodec) (codec, error) {
	switch c {
	case meta.Uncompressed:
		return nil, nil
	case meta.Snappy:
		return unsnappy, nil
	case meta.Gzip:
		return gunzip, nil
	case meta.Brotli:
		return func(dst, src []byte) error { return readExactly(dst, brotli.NewReader(bytes.NewReader(src))) }, nil
	case meta.Zstd:
		return unzstd, nil
	case meta.Lz4Raw:
		return unlz4, nil
	case meta.Lz4:
		return unlz4Hadoop, nil
	}
	return nil, fmt.Errorf("%s compression is not supported; write the file with snappy or zstd", c)
}

func checkSize(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

func unsnappy(dst, src []byte) error {
	n, err := snappy.DecodedLen(src)
	if err = checkSize(dst, n, err); err == nil {
		_, err = snappy.Decode(dst, src)
	}
	return err
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(dst, src []byte) error {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return readExactly(dst, r)
}

// readExactly reads on to the end, where a checksum may be.
func readExactly(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return checkSize(nil, int(more), err)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	copy(dst, out) // which is dst itself, unless the decoder moved it
	return checkSize(dst, len(out), err)
}

func unlz4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return checkSize(dst, n, err)
}

// unlz4Hadoop reads blocks that each follow their two lengths. Some writers meant a bare block by this codec.
func unlz4Hadoop(dst, src []byte) error {
	out, in := dst, src
	for len(in) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(in)), 8+int(binary.BigEndian.Uint32(in[4:]))
		if plain > len(out) || packed > len(in) || unlz4(out[:plain], in[8:packed]) != nil {
			break
		}
		out, in = out[plain:], in[packed:]
	}
	if len(out) == 0 && len(in) == 0 {
		return nil
	}
	return unlz4(dst, src)
}
