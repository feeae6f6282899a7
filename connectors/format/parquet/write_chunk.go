package parquet

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// A page ends with the leafBatch that brings it to either size.
const (
	pageBytes = 256 << 10
	pageSlots = 64 << 10
)

// chunkWriter makes the pages of one column in one row group.
type chunkWriter struct {
	meta.ColumnMetaData
	leaf    *node
	batches []leafBatch
	pages   []byte
}

var chunkWriters = sync.Pool{New: func() any { return new(chunkWriter) }}

func newChunkWriter(leaf *node, codec meta.CompressionCodec) *chunkWriter {
	c := chunkWriters.Get().(*chunkWriter)
	c.leaf, c.ColumnMetaData = leaf, meta.ColumnMetaData{Type: leaf.physical.Type, PathInSchema: leaf.path, Codec: codec}
	return c
}

func (c *chunkWriter) free() {
	clear(c.batches)
	c.batches, c.pages = c.batches[:0], c.pages[:0]
	chunkWriters.Put(c)
}

func (c *chunkWriter) add(s leafBatch) {
	c.batches, c.NumValues = append(c.batches, s), c.NumValues+int64(s.slots)
	c.Statistics.NullCount += int64(c.nulls(s))
}

func (c *chunkWriter) nulls(s leafBatch) int {
	return len(s.definition) - bytes.Count(s.definition, []byte{byte(c.leaf.maxDefinition)})
}

// writeTo appends the chunk to a file, adds its size to its group's, and describes it.
func (c *chunkWriter) writeTo(out *appender, group *meta.RowGroup) (meta.ColumnChunk, error) {
	m := c.ColumnMetaData
	if m.DataPageOffset > 0 {
		m.DictionaryPageOffset = out.size
	}
	m.DataPageOffset, m.TotalCompressedSize = m.DataPageOffset+out.size, int64(len(c.pages))
	group.TotalByteSize += m.TotalUncompressedSize
	group.TotalCompressedSize += m.TotalCompressedSize
	out.size += m.TotalCompressedSize
	_, err := out.Write(c.pages)
	return meta.ColumnChunk{MetaData: m}, err
}

// encodeScratch is the memory that a column chunk needs only while it is being encoded.
type encodeScratch struct {
	dictionary                     dictionaryBuilder
	page, compressed, joined, runs []byte
}

var scratchPool = sync.Pool{New: func() any { return new(encodeScratch) }}

func (c *chunkWriter) encode() error {
	w := scratchPool.Get().(*encodeScratch)
	defer scratchPool.Put(w)
	c.Encoding = []meta.Encoding{meta.Plain, meta.RLE}
	d, distinct := &w.dictionary, c.batches
	var codes []int32
	if values := int(c.NumValues - c.Statistics.NullCount); c.Type != meta.Boolean && d.build(c.batches, c.leaf.physical.size, values) {
		header := meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(meta.DictionaryPageHeader{NumValues: int32(d.len())})}
		if err := c.appendPage(w, header, d.values); err != nil {
			return err
		}
		c.Encoding, c.DataPageOffset = append(c.Encoding, meta.RLEDictionary), int64(len(c.pages))
		codes, distinct = d.codes, []leafBatch{{values: d.values}}
	}
	c.Statistics.MinValue, c.Statistics.MaxValue = boundsOf(distinct, c.leaf.physical)
	for rest := c.batches; len(rest) > 0; {
		n, header := c.nextPage(rest)
		w.page = c.appendLevels(w.page[:0], w, rest[:n])
		if codes == nil {
			w.page = c.appendValues(w.page, rest[:n])
		} else {
			values := int64(header.NumValues) - header.Statistics.NullCount
			header.Encoding, w.page, codes = meta.RLEDictionary, w.appendCodes(w.page, codes[:values]), codes[values:]
		}
		if err := c.appendPage(w, meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(header)}, w.page); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

// nextPage returns how many batches make the next page. Each batch starts a row, so each page does too.
func (c *chunkWriter) nextPage(batches []leafBatch) (n int, header meta.DataPageHeader) {
	header = meta.DataPageHeader{Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	for size := 0; n < len(batches) && size < pageBytes && header.NumValues < pageSlots; n++ {
		size += len(batches[n].values)
		header.NumValues += int32(batches[n].slots)
		header.Statistics.NullCount += int64(c.nulls(batches[n]))
	}
	return n, header
}

func (c *chunkWriter) appendLevels(dst []byte, w *encodeScratch, batches []leafBatch) []byte {
	if c.leaf.maxRepetition > 0 {
		w.joined = w.joined[:0]
		for _, s := range batches {
			w.joined = append(w.joined, s.repetition...)
		}
		dst = w.appendJoined(dst, c.leaf.maxRepetition)
	}
	w.joined = w.joined[:0]
	for _, s := range batches {
		start := len(w.joined)
		if w.joined = append(w.joined, s.definition...); len(s.definition) == 0 {
			w.joined = append(w.joined, make([]byte, s.slots)...)
			fill(w.joined[start:], byte(c.leaf.maxDefinition))
		}
	}
	return w.appendJoined(dst, c.leaf.maxDefinition)
}

func (w *encodeScratch) appendJoined(dst []byte, maxLevel int32) []byte {
	w.runs, _ = (&rle.Encoding{BitWidth: bits.Len(uint(maxLevel))}).EncodeLevels(w.runs, w.joined) // the width is valid
	return append(littleEndian.AppendUint32(dst, uint32(len(w.runs))), w.runs...)
}

func (w *encodeScratch) appendCodes(dst []byte, codes []int32) []byte {
	width := max(1, bits.Len(uint(w.dictionary.len()-1)))
	w.runs, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(w.runs, codes) // the width is valid
	return append(append(dst, byte(width)), w.runs...)
}

func (c *chunkWriter) appendValues(dst []byte, batches []leafBatch) []byte {
	bit := 0
	for _, s := range batches {
		if c.Type != meta.Boolean {
			dst = append(dst, s.values...)
			continue
		}
		for _, b := range s.values {
			if bit == 0 {
				dst = append(dst, 0)
			}
			dst[len(dst)-1] |= b << bit
			bit = (bit + 1) % 8
		}
	}
	return dst
}

func (c *chunkWriter) appendPage(w *encodeScratch, header meta.PageHeader, page []byte) error {
	if len(page) > math.MaxInt32/2 {
		return errors.New("a column has over 1 GiB in a few rows, which is too much for a Parquet page; write it as JSON")
	}
	packed := page
	if codec := codecs[c.Codec]; codec != nil {
		packed = codec.Compress(w.compressed, page)
		w.compressed = packed
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(packed))
	described := marshal(&header)
	c.pages = append(append(c.pages, described...), packed...)
	c.TotalUncompressedSize += int64(len(described) + len(page))
	return nil
}
