package render

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// printer decodes held rows and writes them to a page, a chunk at a time.
type printer struct {
	page    page
	encode  engine.Encoder
	chunk   *column.Chunk
	tuples  [][]byte
	signs   []int64
	encoded []byte
}

func newPrinter(columns []column.Field, l layout, p page) *printer {
	return &printer{page: p, encode: l.newEncoder(), chunk: column.NewChunk(column.TypesOf(columns))}
}

// print writes each tuple as often as it is added or removed, while the page has room.
func (p *printer) print(rows iter.Seq2[[]byte, int64]) error {
	for row, count := range rows {
		sign := max(-1, min(count, 1))
		for range count * sign {
			p.tuples, p.signs = append(p.tuples, row), append(p.signs, sign)
			if len(p.tuples) < column.ChunkRows {
				continue
			}
			if err := p.flush(); err != nil || p.page.full() {
				return err
			}
		}
	}
	return p.flush()
}

func (p *printer) flush() (err error) {
	if len(p.tuples) == 0 {
		return nil
	}
	p.chunk.Len, p.chunk.Weights = len(p.tuples), p.signs
	tuple.Decode(p.chunk.Columns, p.tuples)
	p.tuples, p.signs = p.tuples[:0], p.signs[:0]
	if p.encoded, err = p.encode(p.encoded[:0], p.chunk); err != nil {
		return err
	}
	return p.page.write(p.encoded)
}
