package groupby

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// sliceAggregator runs one slice of a spilled aggregate after another, all in the memory of one shard.
type sliceAggregator struct {
	*aggregator
	group int
}

// SpawnSlice implements spill.Slicer.
func (op *aggregator) SpawnSlice(group int, spent spill.Spillable) spill.Spillable {
	s, ok := spent.(*sliceAggregator)
	if !ok {
		s = &sliceAggregator{aggregator: New(op.Spec).(*aggregator)}
		s.RecycleShard(func(shard *groupShard) {
			shard.reset()
			shard.timers = state.Timers{}
		})
	}
	s.Clear()
	clear(s.freed[:])
	s.group, s.deferring = group, op.deferring
	return s
}

// Compute adds the rows straight to their groups. They are sorted by key group already, so a partial would only be a detour.
func (op *sliceAggregator) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	if !op.canBypass() {
		return op.aggregator.Compute(b, parents)
	}
	op.wasDeferring = op.deferring
	op.workers.Prepare(b)
	if err := b.Drain(parents[0], func(t engine.Task, c *column.Chunk) error {
		w := op.workers.Of(t)
		w.columns = c.Pick(w.columns[:0], op.Keys)
		w.bufferedKeys.Encode(w.columns, column.AllRows(c.Len))
		return op.addRows(b, w, op.Shard(op.group), &w.bufferedKeys, c)
	}); err != nil {
		return engine.Delta{}, err
	}
	return op.aggregator.Compute(b, make([]engine.Delta, 1))
}
