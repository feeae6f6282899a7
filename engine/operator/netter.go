package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// netter adds up changes, so that a row which is taken back and added again is not emitted.
type netter struct {
	rows    state.Table
	weights []int64

	encoder tuple.Encoder
	ids     []int32
	out     *rowWriter
}

func newNetter(types []column.Type) *netter { return &netter{out: newRowWriter(types)} }

// times returns a receiver of chunks that adds them, with their weights multiplied.
func (n *netter) times(factor int64) engine.Emit {
	return func(c *column.Chunk) error {
		n.ids = n.rows.InternAll(n.ids[:0], n.encoder.Encode(c.Columns, column.AllRows(c.Len)))
		n.weights = state.Grown(n.weights, n.rows.IDs())
		for row, id := range n.ids {
			n.weights[id] += factor * c.Weight(row)
		}
		return nil
	}
}

// flush emits the sum, and starts another.
func (n *netter) flush(emit engine.Emit) error {
	n.out.start(emit)
	for id, weight := range n.weights {
		if weight != 0 {
			n.out.write(weight, n.rows.Key(int32(id)))
		}
	}
	err := n.out.flush()
	n.rows.Reset()
	n.weights = n.weights[:0]
	return err
}
