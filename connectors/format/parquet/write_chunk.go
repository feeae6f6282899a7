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
	leaf       *node
	batches    []leafBatch
	dictionary dictionaryBuilder
}

var chunkWriters = sync.Pool{New: func() any { return new(chunkWriter) }}

func newChunkWriter(leaf *node, codec meta.CompressionCodec) *chunkWriter {
	c := chunkWriters.Get().(*chunkWriter)
	c.leaf, c.ColumnMetaData = leaf, meta.ColumnMetaData{Type: leaf.physical.Type, PathInSchema: leaf.path, Codec: codec}
	return c
}

func (c *chunkWriter) free() {
	clear(c.batches)
	c.batches = c.batches[:0]
	chunkWriters.Put(c)
}

func (c *chunkWriter) add(s leafBatch) {
	c.batches, c.NumValues = append(c.batches, s), c.NumValues+int64(s.slots)
	c.Statistics.NullCount += int64(c.nulls(s))
}

func (c *chunkWriter) nulls(s leafBatch) int {
	return len(s.definition) - bytes.Count(s.definition, []byte{byte(c.leaf.maxDefinition)})
}

// addTo adds the size of a chunk that has been written to its group's, and describes the chunk.
func (c *chunkWriter) addTo(group *meta.RowGroup) meta.ColumnChunk {
	group.TotalByteSize += c.TotalUncompressedSize
	group.TotalCompressedSize += c.TotalCompressedSize
	return meta.ColumnChunk{MetaData: c.ColumnMetaData}
}

// pendingPage is a page that is yet to be encoded. The pages of a row group can be encoded side by side.
type pendingPage struct {
	*chunkWriter
	header meta.PageHeader
	rows   []leafBatch // none for the dictionary's page
	codes  []int32     // if the chunk has a dictionary
}

// paginate chooses the chunk's encoding, finds its statistics, and divides it into pages.
func (c *chunkWriter) paginate(tryDictionary bool) (pages []pendingPage) {
	c.Encoding = []meta.Encoding{meta.Plain, meta.RLE}
	d, distinct := &c.dictionary, c.batches
	var codes []int32
	if values := int(c.NumValues - c.Statistics.NullCount); tryDictionary && c.Type != meta.Boolean && d.build(c.batches, c.leaf.physical.size, values) {
		header := meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(meta.DictionaryPageHeader{NumValues: int32(d.len())})}
		c.Encoding, pages = append(c.Encoding, meta.RLEDictionary), append(pages, pendingPage{chunkWriter: c, header: header})
		codes, distinct = d.codes, []leafBatch{{values: d.values}}
	}
	c.Statistics.MinValue, c.Statistics.MaxValue = boundsOf(distinct, c.leaf.physical)
	for rest := c.batches; len(rest) > 0; {
		n, header := c.nextPage(rest)
		p := pendingPage{chunkWriter: c, rows: rest[:n]}
		if codes != nil {
			values := int64(header.NumValues) - header.Statistics.NullCount
			header.Encoding, p.codes, codes = meta.RLEDictionary, codes[:values], codes[values:]
		}
		p.header = meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(header)}
		pages, rest = append(pages, p), rest[n:]
	}
	return pages
}

// encodeScratch is the memory of one page, from when it is encoded until it is written.
type encodeScratch struct {
	page, compressed, joined, runs []byte
	header, body                   []byte // the result
}

var scratchPool = sync.Pool{New: func() any { return new(encodeScratch) }}

func (p *pendingPage) encode(w *encodeScratch) error {
	switch {
	case p.header.Type == meta.DictionaryPage:
		w.page = append(w.page[:0], p.dictionary.values...)
	case p.codes == nil:
		w.page = p.appendValues(p.appendLevels(w.page[:0], w, p.rows), p.rows)
	default:
		w.page = p.appendCodes(p.appendLevels(w.page[:0], w, p.rows), w, p.codes)
	}
	return p.compress(w)
}

func (p *pendingPage) compress(w *encodeScratch) error {
	if w.body = w.page; len(w.page) > math.MaxInt32/2 {
		return errors.New("a column has over 1 GiB in a few rows, which is too much for a Parquet page; write it as JSON")
	}
	if codec := codecs[p.Codec]; codec != nil {
		w.compressed = codec.Compress(w.compressed, w.page)
		w.body = w.compressed
	}
	p.header.UncompressedPageSize, p.header.CompressedPageSize = int32(len(w.page)), int32(len(w.body))
	w.header = marshal(&p.header)
	return nil
}

// writeTo appends the encoded page to a file, and adds it to its chunk's description.
func (p *pendingPage) writeTo(out *appender, w *encodeScratch) error {
	if p.header.Type == meta.DictionaryPage {
		p.DictionaryPageOffset = out.size
	} else if p.DataPageOffset == 0 {
		p.DataPageOffset = out.size
	}
	p.TotalUncompressedSize += int64(len(w.header) + len(w.page))
	p.TotalCompressedSize += int64(len(w.header) + len(w.body))
	out.size += int64(len(w.header) + len(w.body))
	if _, err := out.Write(w.header); err != nil {
		return err
	}
	_, err := out.Write(w.body)
	return err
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

func (c *chunkWriter) appendCodes(dst []byte, w *encodeScratch, codes []int32) []byte {
	width := max(1, bits.Len(uint(c.dictionary.len()-1)))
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
