package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"sync"

	"github.com/parquet-go/bitpack"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/compression"
	"github.com/streamsql/streamsql/engine/memlimit"
)

const (
	usualHeaderBytes = 1 << 10
	maxHeaderBytes   = 16 << 20
	maxPageBytes     = 1 << 30
)

// pageReader steps through the pages of one column chunk.
type pageReader struct {
	file    format.File
	chunk   *meta.ColumnMetaData
	codec   *compression.Algorithm // nil if pages are not compressed
	at, end int64
}

// page is a page's header, and where its body is.
type page struct {
	meta.PageHeader
	offset int64
}

// values returns the number of values that a data page holds, with NULLs, and -1 for any other page.
func (p *page) values() int {
	switch {
	case p.Type == meta.DataPage && p.DataPageHeader.Valid:
		return int(p.DataPageHeader.V.NumValues)
	case p.Type == meta.DataPageV2 && p.DataPageHeaderV2.Valid:
		return int(p.DataPageHeaderV2.V.NumValues)
	}
	return -1
}

func openPages(f format.File, c *meta.ColumnChunk) (p pageReader, err error) {
	switch {
	case c.CryptoMetadata.Value != nil:
		return p, errEncrypted
	case c.FilePath != "":
		return p, errors.New("its data is in another file; read that one instead")
	}
	m := &c.MetaData
	start := m.DataPageOffset
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < start || start == 0) {
		start = m.DictionaryPageOffset
	}
	if start < 0 || m.TotalCompressedSize < 0 || m.TotalCompressedSize > f.Size()-start {
		return p, damaged("its pages lie outside the file")
	}
	codec, ok := codecs[m.Codec]
	if !ok {
		return p, fmt.Errorf("%s compression is not supported; write the file with snappy or zstd", m.Codec)
	}
	return pageReader{file: f, chunk: m, codec: codec, at: start, end: start + m.TotalCompressedSize}, nil
}

// next reads a header, and moves past the body.
func (ps *pageReader) next() (p page, err error) {
	left := ps.end - ps.at
	if left <= 0 {
		return p, damaged("it has fewer values than its row group")
	}
	for size := int64(usualHeaderBytes); p.offset == 0; size *= 4 {
		b := newBuffer(int(min(size, left)))
		if err := format.ReadFull(ps.file, b.data, ps.at); err != nil {
			return p, err
		}
		length, err := unmarshal(b.data, &p.PageHeader) // its statistics point into b, and are not used
		b.release()
		if err == nil {
			p.offset = ps.at + int64(length)
		} else if size >= min(left, maxHeaderBytes) {
			return p, damaged("the page header at byte %d cannot be decoded", ps.at)
		}
	}
	ps.at = p.offset + int64(p.CompressedPageSize)
	plain := int64(p.UncompressedPageSize)
	switch {
	case p.CompressedPageSize < 0 || ps.at > ps.end || plain < 0 || plain > max(ps.chunk.TotalUncompressedSize, maxHeaderBytes):
		return p, damaged("the page at byte %d has an impossible size", p.offset)
	case plain > maxPageBytes:
		return p, fmt.Errorf("a page is larger than the limit of %d MiB; write the file with smaller pages", maxPageBytes>>20)
	}
	return p, nil
}

// body returns a page's bytes, decompressed, for the caller to release.
func (ps *pageReader) body(p *page) (*buffer, error) {
	const cacheLine = 64 // the kernel copies fastest to a place that is aligned as its source is
	skew := int(p.offset % cacheLine)
	stored := newBuffer(skew + int(p.CompressedPageSize))
	stored.data = stored.data[skew:]
	if err := format.ReadFull(ps.file, stored.data, p.offset); err != nil {
		return nil, err
	}
	if p.CRC != 0 && crc32.ChecksumIEEE(stored.data) != uint32(p.CRC) {
		return nil, damaged("the page at byte %d fails its checksum", p.offset)
	}
	compressed, levels := ps.codec != nil, 0
	if v2 := &p.DataPageHeaderV2.V; p.Type == meta.DataPageV2 { // its levels are never compressed
		compressed = compressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid)
		levels = int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
		if min(v2.RepetitionLevelsByteLength, v2.DefinitionLevelsByteLength) < 0 || levels > min(len(stored.data), int(p.UncompressedPageSize)) {
			return nil, damaged("the levels of the page at byte %d have an impossible size", p.offset)
		}
	}
	if !compressed || levels == int(p.UncompressedPageSize) {
		return stored, nil
	}
	defer stored.release()
	plain := newBuffer(int(p.UncompressedPageSize))
	copy(plain.data, stored.data[:levels])
	room := plain.data[levels:]
	data, err := ps.codec.Decompress(room, stored.data[levels:], len(room))
	if err != nil || len(data) != len(room) {
		return nil, damaged("the page at byte %d is not valid %s", p.offset, ps.chunk.Codec)
	}
	copy(room, data) // which costs nothing, unless the codec had to move it
	return plain, nil
}

// codecs has the algorithm of each codec that can be read. It is nil for pages that are not compressed.
var codecs = map[meta.CompressionCodec]*compression.Algorithm{
	meta.Uncompressed: nil, meta.Snappy: compression.Snappy, meta.Gzip: compression.Gzip, meta.Zstd: compression.Zstd,
	meta.Brotli: compression.Brotli, meta.Lz4Raw: compression.LZ4, meta.Lz4: compression.HadoopLZ4,
}

// codecNamed returns the codec for a value of format.Compression.
func codecNamed(name string) meta.CompressionCodec {
	for codec, algorithm := range codecs {
		if algorithm != nil && algorithm.Name == name {
			return codec
		}
	}
	return meta.Uncompressed
}

// buffer is pooled memory for a page. It has spare capacity, since bitpack.Unpack may read past the end.
type buffer struct{ data, memory []byte }

// buffers has a pool for each power of two.
var buffers [bits.UintSize]sync.Pool

func newBuffer(size int) *buffer {
	class := bits.Len(uint(size + bitpack.PaddingInt64 - 1))
	b, ok := buffers[class].Get().(*buffer)
	if !ok {
		b = &buffer{memory: memlimit.Make[byte](1<<class, 1<<class)}
	}
	b.data = b.memory[:size]
	return b
}

// release may be called on nil.
func (b *buffer) release() {
	if b != nil {
		buffers[bits.Len(uint(len(b.memory)-1))].Put(b)
	}
}
