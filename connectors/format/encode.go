package format

import (
	"encoding/binary"
	"errors"
	"io"
	"strconv"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// ErrRemoval is an encoder's error for a removal that its format cannot express.
var ErrRemoval = errors.New("this format cannot remove a row; write an updating result as debezium-json")

// AppendLines appends each row of c as a line, as many times as its weight says.
func AppendLines(dst []byte, c *column.Chunk, appendRow func(dst []byte, c *column.Chunk, row int) []byte) ([]byte, error) {
	for row := range c.Len {
		weight := c.Weight(row)
		if weight < 0 {
			return dst, ErrRemoval
		}
		for range weight {
			dst = append(appendRow(dst, c, row), '\n')
		}
	}
	return dst, nil
}

// LineEncoding returns the Encoding of a format with no header, whose appendRow is safe for concurrent use.
func LineEncoding(appendRow func(dst []byte, c *column.Chunk, row int) []byte) Encoding {
	encoder := func(dst []byte, c *column.Chunk) ([]byte, error) { return AppendLines(dst, c, appendRow) }
	return Encoding{NewEncoder: func() engine.Encoder { return encoder }}
}

// DistinctNames numbers a name that repeats as Flink does (id, id0, id1), since a reader keeps one value for each key.
func DistinctNames(columns []column.Field) []string {
	taken, repeats := map[string]bool{}, map[string]int{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		name := c.Name
		n, repeated := repeats[name]
		for ; repeated && taken[name]; n++ {
			name = c.Name + strconv.Itoa(n)
		}
		names[i], taken[name], repeats[c.Name] = name, true, n
	}
	return names
}

// AppendSized appends data after its length, for an encoder to pass to its sink.
func AppendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// CutSized returns what AppendSized put at the start of src, and the rest.
func CutSized(src []byte) (data, rest []byte) {
	size, n := binary.Uvarint(src)
	return src[n:][:size], src[n:][size:]
}

// Grouping is set for an Encoding whose files are written in groups of rows, such as Parquet's row groups or gzip's members. Its
// encoders make an intermediate form, which a sink concatenates, keeps across checkpoints, and passes to a GroupWriter.
type Grouping struct {
	// Bytes is the size of the intermediate form at which a group should be written.
	Bytes int64
	// Open starts a new file if footer is nil. Given what Footer returned, it resumes that file, with its original columns.
	Open func(footer []byte) (GroupWriter, error)
}

// GroupWriter writes the groups of one file. It holds little memory between calls.
type GroupWriter interface {
	// Write writes one group, using at most workers goroutines. offset is w's position in the file.
	Write(w GroupFile, offset int64, encoded []byte, workers int) error
	// Footer returns the bytes that complete the file after the groups written so far.
	Footer() []byte
}

// GroupFile is a file that is being written. Write appends to it.
type GroupFile interface {
	io.Writer
	io.ReaderAt
}

// Compression is the option of file sinks. A Container applies it inside the file, and text is compressed whole.
var Compression = option.Enum(option.Spec{
	Name: "compression", Aliases: []string{"parquet.compression"},
	Doc: "How to compress the output. The default is snappy for Parquet, and follows the extension for text.",
}, "gzip", "zstd", "snappy", "none", "uncompressed")
