package operator

import (
	"context"
	"maps"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// numbers is a finite table of one column, and a source that reads it a row at a time.
type numbers []int64

func (*numbers) Describe() engine.TableInfo          { return engine.TableInfo{Finite: true} }
func (n *numbers) Open([]int) (engine.Source, error) { return new(*n), nil }
func (*numbers) Start(context.Context) error         { return nil }
func (*numbers) Close() error                        { return nil }

func (n *numbers) Partitions() ([]engine.Partition, error) {
	if len(*n) == 0 {
		return []engine.Partition{{State: engine.Ended}}, nil
	}
	return []engine.Partition{{State: engine.Ready}}, nil
}

func (n *numbers) Cut(*engine.Batch, []int, engine.Limit) (engine.Range, error) {
	row := &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf(column.BigInt.Type(), (*n)[0])}}
	*n = (*n)[1:]
	return engine.Range{Delta: engine.DeltaOf([]*column.Chunk{row})}, nil
}

func TestReloadReplacesTheTableOnceAPeriod(t *testing.T) {
	table := new(numbers)
	op, total := &Reload{Table: table, Every: time.Minute}, map[int64]int64{}
	for _, step := range []struct {
		second int64
		table  numbers
		want   map[int64]int64
	}{
		{0, numbers{1, 2, 2}, map[int64]int64{1: 1, 2: 2}},
		{59, numbers{2, 3}, map[int64]int64{1: 1, 2: 2}},
		{60, numbers{2, 3}, map[int64]int64{2: 1, 3: 1}},
		{500, nil, map[int64]int64{}},
	} {
		*table = step.table
		b := &engine.Batch{Time: time.Unix(step.second, 0), Workers: 1}
		d, err := op.Compute(b, nil)
		if err == nil {
			err = b.Drain(d, func(_ engine.Task, c *column.Chunk) error {
				total[c.Columns[0].Ints[0]] += c.Weight(0)
				return nil
			})
		}
		maps.DeleteFunc(total, func(_, count int64) bool { return count == 0 })
		if err != nil || !maps.Equal(total, step.want) {
			t.Fatalf("at second %d: got %v, %v; want %v", step.second, total, err, step.want)
		}
	}
}
