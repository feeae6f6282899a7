package operator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Reload has no parents. It reads a finite table whole in the first batch, and again in the first
// after each period, when it emits -old +new. It keeps one copy of the table.
type Reload struct {
	Table   engine.Table
	Columns []int
	Every   time.Duration

	rows [][]*column.Chunk // by part
	due  time.Time
}

// reloadBytes bounds what the source holds at once.
const reloadBytes = 16 << 20

// Compute reads the table, if it is time to.
func (op *Reload) Compute(b *engine.Batch, _ []engine.Delta) (engine.Delta, error) {
	if b.Time.Before(op.due) {
		return engine.Delta{}, nil
	}
	source, err := op.Table.Open(op.Columns)
	if err != nil {
		return engine.Delta{}, err
	}
	if err := source.Start(context.Background()); err != nil {
		return engine.Delta{}, err
	}
	rows, err := readWhole(b, source)
	if err := cmp.Or(err, source.Close()); err != nil {
		return engine.Delta{}, err
	}
	old := op.rows
	for _, c := range slices.Concat(old...) {
		weights := make([]int64, c.Len)
		for row := range weights {
			weights[row] = -c.Weight(row)
		}
		c.Weights = weights
	}
	op.rows, op.due = rows, b.Time.Add(op.Every)
	return engine.DeltaOf(slices.Concat(old, rows)...), nil
}

func readWhole(b *engine.Batch, source engine.Source) (rows [][]*column.Chunk, err error) {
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
		rows = append(rows, parts...)
	}
}
