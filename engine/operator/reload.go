package operator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Reload has no parents. It reads a finite table whole in the first batch, and again in the first
// after each period, when it emits new - old. It keeps one copy of the table.
type Reload struct {
	Table   engine.Table
	Columns []int
	Every   time.Duration
	// Ordered is set if a row's place matters, as under a primary key. Nothing then cancels.
	Ordered bool
	// Failed is told why a reload failed. The rows stay as they were until the next.
	Failed func(error)

	rows []*column.Chunk
	due  time.Time
}

// reloadBytes bounds what the source holds at once.
const reloadBytes = 16 << 20

// Compute reads the table, if it is time to.
func (op *Reload) Compute(b *engine.Batch, _ []engine.Delta) (engine.Delta, error) {
	if b.Time.Before(op.due) {
		return engine.Delta{}, nil
	}
	first := op.due.IsZero()
	op.due = b.Time.Add(op.Every)
	rows, err := op.load(b)
	if err != nil && first {
		return engine.Delta{}, err
	} else if err != nil {
		op.Failed(err)
		return engine.Delta{}, nil
	}
	change := slices.Concat(negated(op.rows), rows)
	op.rows = rows
	if !first && !op.Ordered {
		change = cancelled(change)
	}
	return engine.DeltaOf(slices.Collect(slices.Chunk(change, 1))...), nil
}

func (op *Reload) load(b *engine.Batch) ([]*column.Chunk, error) {
	source, err := op.Table.Open(op.Columns)
	if err != nil {
		return nil, err
	}
	if err := source.Start(context.Background()); err != nil {
		return nil, err
	}
	rows, err := readWhole(b, source)
	return rows, cmp.Or(err, source.Close())
}

// negated turns each row of some chunks into its opposite.
func negated(chunks []*column.Chunk) []*column.Chunk {
	for _, c := range chunks {
		weights := make([]int64, c.Len)
		for row := range weights {
			weights[row] = -c.Weight(row)
		}
		c.Weights = weights
	}
	return chunks
}

// cancelled returns each distinct row once, with the sum of its weights, unless that is zero.
// A netter would not do: it re-encodes rows, and a -0.0 that was added must be removed as -0.0.
func cancelled(chunks []*column.Chunk) (net []*column.Chunk) {
	var (
		distinct state.Table
		encoder  tuple.Encoder
		sums     []int64
		ids      = make([][]int32, len(chunks))
	)
	for i, c := range chunks {
		ids[i] = distinct.InternAll(nil, encoder.Encode(c.Columns, column.AllRows(c.Len)))
		sums = append(sums, make([]int64, distinct.IDs()-len(sums))...)
		for row, id := range ids[i] {
			sums[id] += c.Weight(row)
		}
	}
	for i, c := range chunks {
		var rows []int32
		var weights []int64
		for row, id := range ids[i] {
			if sums[id] != 0 {
				rows, weights, sums[id] = append(rows, int32(row)), append(weights, sums[id]), 0
			}
		}
		if len(rows) > 0 {
			kept := column.NewChunk(c.Types())
			kept.Gather(c, rows)
			kept.Weights, net = weights, append(net, kept)
		}
	}
	return net
}

func readWhole(b *engine.Batch, source engine.Source) (rows []*column.Chunk, err error) {
	for {
		partitions, err := source.Partitions()
		next := slices.IndexFunc(partitions, func(p engine.Partition) bool { return p.State == engine.Ready })
		if err != nil || next < 0 {
			return rows, err
		}
		cut, err := source.Cut(b, []int{next}, engine.Limit{Bytes: reloadBytes})
		if err != nil {
			return nil, err
		}
		parts := make([][]*column.Chunk, cut.Parts)
		err = b.Drain(cut.Delta, func(t engine.Task, c *column.Chunk) error {
			c = c.Clone()
			c.Origin = nil // it does not outlive the range
			parts[t.Part] = append(parts[t.Part], c)
			return nil
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, slices.Concat(parts...)...)
	}
}
