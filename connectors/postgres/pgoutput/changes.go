// Package pgoutput turns PostgreSQL's logical replication messages, and the rows of a snapshot, into an engine.ChangeLog.
// A Stream keeps the columns that a query reads, as text in Blocks, and a Decoder turns those into chunks.
package pgoutput

import (
	"encoding/binary"
	"errors"

	"github.com/streamsql/streamsql/engine/memlimit"
)

// A record is one of these bytes and then, but for a truncation, a value for each column. Checkpoints' logs hold records.
const (
	addition   = '+'
	removal    = '-'
	truncation = 'T'
)

// A value is an unsigned varint: one of these, or textTag plus the length of the text that follows.
const (
	nullTag = iota
	unchangedTag
	textTag
)

// value is one column of a row.
type value struct {
	tag  int // nullTag, unchangedTag or textTag
	text []byte
}

func (v value) append(dst []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(v.tag+len(v.text))), v.text...)
}

var errMalformed = errors.New("a change is malformed")

func cutValue(record []byte) (v value, rest []byte, err error) {
	if len(record) > 0 && record[0] < 0x80 { // most values are short text
		if end := int(record[0]) - textTag + 1; 0 < end && end <= len(record) {
			return value{textTag, record[1:end]}, record[end:], nil
		}
	}
	n, size := binary.Uvarint(record)
	if rest = record[max(size, 0):]; size <= 0 || n > uint64(len(rest)+textTag) {
		return v, nil, errMalformed
	} else if n < textTag {
		return value{tag: int(n)}, rest, nil
	}
	return value{textTag, rest[:n-textTag]}, rest[n-textTag:], nil
}

const blockBytes = 256 << 10

// Block is the records that one worker decodes at a time.
type Block struct {
	Data    []byte
	Records int64
}

// Truncation returns a block whose one record removes all rows.
func Truncation() Block { return Block{[]byte{truncation}, 1} }

// Changes is a run of one table's records.
type Changes struct {
	// Truncated is set if the table was emptied before them.
	Truncated bool
	Blocks    []Block
}

// Empty reports whether nothing happened to the table.
func (c *Changes) Empty() bool { return !c.Truncated && len(c.Blocks) == 0 }

// Append adds later changes, and takes over their memory.
func (c *Changes) Append(later Changes) {
	if later.Truncated {
		*c = Changes{Truncated: true}
	}
	for _, b := range later.Blocks {
		if last := len(c.Blocks) - 1; last >= 0 && len(c.Blocks[last].Data)+len(b.Data) <= blockBytes {
			c.Blocks[last] = Block{append(c.Blocks[last].Data, b.Data...), c.Blocks[last].Records + b.Records}
		} else {
			c.Blocks = append(c.Blocks, b)
		}
	}
}

// Size returns the number of records, and their bytes.
func (c *Changes) Size() (records, bytes int64) {
	for _, b := range c.Blocks {
		records, bytes = records+b.Records, bytes+int64(len(b.Data))
	}
	return records, bytes
}

func (c *Changes) add(record []byte) {
	if len(c.Blocks) == 0 {
		c.Blocks = append(c.Blocks, Block{})
	} else if len(c.Blocks[len(c.Blocks)-1].Data)+len(record) > blockBytes {
		c.Blocks = append(c.Blocks, Block{Data: memlimit.Make[byte](0, max(blockBytes, len(record)))})
	}
	last := &c.Blocks[len(c.Blocks)-1]
	last.Data, last.Records = append(last.Data, record...), last.Records+1
}
