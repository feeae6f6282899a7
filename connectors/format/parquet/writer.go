package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
)

// rowGroupBytes is a row group's size before dictionaries and compression.
const rowGroupBytes = 16 << 20

func encode(s format.Schema, v option.Values) (_ format.Encoding, err error) {
	fresh := writer{FileMetaData: meta.FileMetaData{Version: 1, Schema: schemaOf(s.Columns), CreatedBy: "streamsql"}}
	fresh.KeyValueMetadata = variantsEntry(s.Columns)
	fresh.codec = codecNamed(cmp.Or(format.Compression.Of(v), "snappy"))
	if _, fresh.leaves, err = parseSchema(fresh.Schema, math.MaxInt); err != nil {
		return format.Encoding{}, err
	}
	for _, leaf := range fresh.leaves {
		if leaf.maxDefinition > math.MaxUint8 {
			return format.Encoding{}, fmt.Errorf("column %s nests too deeply for Parquet; write it as JSON", leaf.path[0])
		}
		fresh.ColumnOrders = append(fresh.ColumnOrders, meta.ColumnOrder{Value: new(meta.TypeDefinedOrder)})
	}
	open := func(footer []byte) (format.GroupWriter, error) {
		if footer == nil {
			return new(fresh), nil
		}
		w := &writer{codec: fresh.codec}
		_, err := unmarshal(footer, &w.FileMetaData)
		if err == nil {
			_, w.leaves, err = parseSchema(w.Schema, math.MaxInt)
		}
		return w, err
	}
	return format.Encoding{
		Header:     []byte(magic),
		NewEncoder: func() engine.Encoder { return (&shredder{columns: s.Columns}).encode },
		Grouping:   &format.Grouping{Bytes: rowGroupBytes, Open: open},
	}, nil
}

// writer makes a file's row groups out of what shredders have encoded.
type writer struct {
	meta.FileMetaData
	codec  meta.CompressionCodec
	leaves []*node
}

// appender is a file that is being written, with its size.
type appender struct {
	format.GroupFile
	size int64
}

func (w *writer) Write(file format.GroupFile, offset int64, encoded []byte, workers int) error {
	chunks := make([]*chunkWriter, len(w.leaves))
	for i, leaf := range w.leaves {
		chunks[i] = newChunkWriter(leaf, w.codec)
		defer chunks[i].free()
	}
	out, group := &appender{file, offset}, meta.RowGroup{NumRows: distribute(encoded, chunks), Ordinal: int16(len(w.RowGroups))}
	if err := w.settleVariants(out, chunks); err != nil {
		return err
	}
	pages := make([][]pendingPage, len(chunks))
	group.FileOffset = out.size
	if err := engine.RunTasks(workers, len(chunks), func(t engine.Task) error {
		pages[t.Part] = chunks[t.Part].paginate(w.triesDictionary(t.Part))
		return nil
	}); err != nil {
		return err
	} else if err := writePages(out, slices.Concat(pages...), workers); err != nil {
		return err
	}
	for _, c := range chunks {
		group.Columns = append(group.Columns, c.addTo(&group))
	}
	w.RowGroups, w.NumRows = append(w.RowGroups, group), w.NumRows+group.NumRows
	return nil
}

// triesDictionary spares most row groups the attempt at a dictionary for a leaf that had too many values in the last one.
func (w *writer) triesDictionary(leaf int) bool {
	const retryPeriod = 4
	if len(w.RowGroups)%retryPeriod == 0 {
		return true
	}
	last := w.RowGroups[len(w.RowGroups)-1].Columns[leaf].MetaData
	return last.DictionaryPageOffset > 0 || last.NumValues-last.Statistics.NullCount < maxDictionaryLen
}

// distribute hands each leafBatch in encoded to its column's writer, and returns the number of rows.
func distribute(encoded []byte, chunks []*chunkWriter) (total int64) {
	for len(encoded) > 0 {
		rows, n := binary.Uvarint(encoded)
		total, encoded = total+int64(rows), encoded[n:]
		for _, c := range chunks {
			var s leafBatch
			s, encoded = cutLeafBatch(encoded)
			c.add(s)
		}
	}
	return total
}

func (w *writer) Footer() []byte {
	footer := marshal(&w.FileMetaData)
	return append(littleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
}

func marshal[T meta.FileMetaData | meta.PageHeader](structure *T) []byte {
	data, _ := thrift.Marshal(new(thrift.CompactProtocol), structure) // it writes to memory
	return data
}
