package records

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// surveyBlocks is how many blocks each core infers at a time.
const surveyBlocks = 4

// survey reads a finite input for fields that its sample lacks, and returns the type of its records with those
// added. Given a path, it reads only the lines that may have that field, and stops at its first value.
func (c *Codec) survey(record column.Type, path []string) (column.Type, error) {
	reading := *c
	reading.req.Columns = nil
	var blocks []format.Excerpt
	goOn := func() bool {
		found := make([]column.Type, len(blocks))
		var workers sync.WaitGroup
		for i, block := range blocks {
			workers.Go(func() { found[i] = reading.inferBlock(block, path) })
		}
		workers.Wait()
		for _, more := range found { // in order, so that the columns do not depend on the machine
			if path == nil || !infer.HasValueAt(record, path) {
				record = infer.Extend(record, more)
			}
		}
		blocks = blocks[:0]
		return c.req.Context.Err() == nil && (path == nil || !infer.HasValueAt(record, path))
	}
	err := c.sample.Scan(&reading, func(block format.Excerpt) bool {
		blocks = append(blocks, block)
		return len(blocks) < surveyBlocks*engine.Cores || goOn()
	})
	if goOn(); err == nil {
		err = context.Cause(c.req.Context)
	}
	return record, err
}

// inferBlock returns the type of a block's records or, given a path, of those that may have that field.
func (c *Codec) inferBlock(block format.Excerpt, path []string) column.Type {
	if path != nil {
		block.Data = linesWith(block.Data, path[len(path)-1])
	}
	if len(block.Data) == 0 {
		return column.RowOf()
	}
	found, _ := c.Format.Infer(format.Sample{block}, c.schema(nil), c.Values) // the query meets any bad record
	return column.RowOf(found.Columns...)
}

// linesWith returns the lines that have a key in any letter case. It returns all if the key could be written with escapes.
func linesWith(text []byte, key string) (lines []byte) {
	if strings.ContainsFunc(key, func(r rune) bool { return r > '~' || r < ' ' || strings.ContainsRune(`"\/<>&'`, r) }) {
		return text
	}
	const caseBit = 'a' - 'A' // which also folds some punctuation, and so lets a few more lines through
	folded, wanted := bytes.Clone(text), []byte(key)
	for _, b := range [][]byte{folded, wanted} {
		for i := range b {
			b[i] |= caseBit
		}
	}
	for from := 0; ; {
		at := bytes.Index(folded[from:], wanted)
		if at < 0 {
			return lines
		}
		start := bytes.LastIndexByte(text[:from+at], '\n') + 1
		_, after, _ := bytes.Cut(text[from+at:], []byte{'\n'})
		from = len(text) - len(after)
		lines = append(lines, text[start:from]...)
	}
}
