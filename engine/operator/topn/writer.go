package topn

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// rankWriter is a rowWriter for the rows of a top-N, whose sort keys hold some of their columns.
type rankWriter struct {
	*operator.RowWriter
	ranks []int64 // in step with the weights
}

func newRankWriter(op *ranker) *rankWriter {
	types := op.Input
	if op.WithRank {
		types = append(slices.Clip(types), column.BigInt.Type())
	}
	w := &rankWriter{RowWriter: operator.NewRowWriter(types, nil)}
	var unordered, partition []*column.Vector
	w.Decode = func(columns []*column.Vector, tuples [][][]byte, arena *column.Arena) {
		if unordered == nil {
			unordered, partition = xslices.Pick(columns, op.unordered), xslices.Pick(columns, op.Partition)
		}
		tuple.DecodeOrder(columns, op.Order, tuples[0], arena)
		if tuple.Decode(unordered, tuples[0]); op.OneRow {
			tuple.Decode(partition, tuples[1])
		}
		if op.WithRank {
			ranks := columns[len(op.Input)]
			ranks.Len, ranks.Ints = len(w.ranks), w.ranks
		}
	}
	return w
}

// writeFirst is write for the row of a partition with OneRow.
func (w *rankWriter) writeFirst(weight int64, keyed, partition []byte) {
	w.ranks = append(w.ranks[:w.Len()], 1)
	w.Write(weight, keyed, partition)
}

// writeRanked is write for a row with its rank. It leaves out one that has no weight.
func (w *rankWriter) writeRanked(weight int64, keyed []byte, rank int64) {
	if weight != 0 {
		w.ranks = append(w.ranks[:w.Len()], rank)
		w.Write(weight, keyed)
	}
}
