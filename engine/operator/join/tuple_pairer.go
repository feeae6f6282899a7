package join

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Pairer is an inner or left join, for one worker, whose caller has found the right rows of each left one as tuples.
type Pairer struct {
	pairer  *pairer
	tuples  [][]byte
	decoded *column.Chunk
}

// NewPairer takes the column types of both sides, and what is left of the condition.
func NewPairer(kind algebra.JoinKind, types [2][]column.Type, residual *expr.Expr) *Pairer {
	c := &condition{types: types, residual: residual}
	return &Pairer{pairer: newPairer(c, Left, true, kind == algebra.LeftJoin), decoded: column.NewChunk(types[Right])}
}

// Join emits the output for a chunk, in its order, and ignores any columns after those of the left side.
// hits lists the rows that have right rows, in order, and rowsOf appends those.
func (p *Pairer) Join(b *engine.Batch, in *column.Chunk, hits []state.Hit, rowsOf func([][]byte, state.Hit) [][]byte, emit engine.Emit) error {
	p.pairer.start(b, in, chunkSource{p.decoded}, emit)
	flush := func(end int32) {
		tuple.Decode(p.decoded.Columns, p.tuples)
		p.pairer.flush(end)
		p.tuples = p.tuples[:0]
	}
	for _, hit := range hits {
		had := len(p.tuples)
		p.tuples = rowsOf(p.tuples, hit)
		for id := had; id < len(p.tuples); id++ {
			p.pairer.candidates.add(hit.Index, int32(id))
		}
		if p.pairer.isFull() {
			flush(hit.Index + 1)
		}
	}
	flush(int32(in.Len))
	return p.pairer.err
}
