package render

import (
	"iter"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// partRows is how many rows one worker turns into text at a time.
const partRows = 4 * column.ChunkRows

// printer turns held rows back into text, on several workers.
type printer struct {
	keys     *rowKeys
	decoders engine.PerWorker[rowDecoder]
	held     [][]byte
	signs    []int64
	parts    [][]byte
}

type rowDecoder struct {
	chunk  *column.Chunk
	encode engine.Encoder
}

func newPrinter(keys *rowKeys, l layout) *printer {
	p := &printer{keys: keys}
	p.decoders.New = func() *rowDecoder {
		return &rowDecoder{column.NewChunk(column.TypesOf(keys.result.Columns)), l.newEncoder()}
	}
	return p
}

// rowWriter takes whole rows of text.
type rowWriter interface {
	// write does not keep the slice.
	write(encoded []byte) error
	// full reports whether the rest of the whole result would go unseen.
	full() bool
}

// print writes the row behind each key as often as it is added or removed, while there is room.
func (p *printer) print(out rowWriter, keys iter.Seq2[[]byte, int64], workers int) error {
	b := &engine.Batch{Workers: max(workers, 1)}
	p.decoders.Prepare(b)
	for key, count := range keys {
		sign := max(-1, min(count, 1))
		for range count * sign {
			p.held, p.signs = append(p.held, key), append(p.signs, sign)
			if len(p.held) < 2*b.Workers*partRows {
				continue
			}
			if err := p.flush(out, b); err != nil || out.full() {
				return err
			}
		}
	}
	return p.flush(out, b)
}

func (p *printer) flush(out rowWriter, b *engine.Batch) error {
	held, signs := p.held, p.signs
	p.held, p.signs = held[:0], signs[:0]
	p.parts = column.Resized(p.parts, (len(held)+partRows-1)/partRows)
	err := b.Run(len(p.parts), func(t engine.Task) (err error) {
		from, to := t.Part*partRows, min((t.Part+1)*partRows, len(held))
		for i, key := range held[from:to] {
			held[from+i] = p.keys.row(key)
		}
		p.parts[t.Part], err = p.decoders.Of(t).appendRows(p.parts[t.Part][:0], held[from:to], signs[from:to])
		return err
	})
	for i := 0; err == nil && i < len(p.parts); i++ {
		err = out.write(p.parts[i])
	}
	return err
}

func (d *rowDecoder) appendRows(dst []byte, tuples [][]byte, signs []int64) (_ []byte, err error) {
	for run := range slices.Chunk(tuples, column.ChunkRows) {
		d.chunk.Len, d.chunk.Weights, signs = len(run), signs[:len(run)], signs[len(run):]
		tuple.Decode(d.chunk.Columns, run)
		if dst, err = d.encode(dst, d.chunk); err != nil {
			break
		}
	}
	return dst, err
}
