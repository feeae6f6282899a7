package timeline

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

func partitionedBy(columns []int) func() (spill.Partitioning, bool) {
	return func() (spill.Partitioning, bool) { return spill.ByColumns(columns) }
}

// Partitioning implements spill.Spillable.
func (op *timelineOperator[S]) Partitioning() (spill.Partitioning, bool) {
	if op.partitioning == nil {
		return spill.Partitioning{}, false
	}
	return op.partitioning()
}

// Spawn implements spill.Spillable.
func (op *timelineOperator[S]) Spawn() spill.Spillable {
	spawned := op.remake()
	spawned.deferUntil, spawned.once, spawned.replaceApply = op.deferUntil, op.once, op.replaceApply
	return spawned
}

// Horizons implements spill.Spillable.
func (op *timelineOperator[S]) Horizons(b *engine.Batch, _ int) state.Times {
	switch {
	case op.deferUntil == nil:
		return state.Times{operator.Retention{Frontier: op.Frontier}.Horizon(b), op.lifetime.Horizon(b)}
	case op.endsDeferral(b):
		return state.Times{engine.EndOfTime, engine.EndOfTime}
	}
	return state.NoHorizons
}

// Export implements spill.Spillable. It first stores the rows that wait in the exchange.
func (op *timelineOperator[S]) Export(b *engine.Batch, t engine.Task, families []state.Export) error {
	if op.held.Rows > 0 && op.hasInput(t.Part) {
		w, base := op.workers.Of(t), op.Shard(t.Part).base()
		w.receive(t.Part, base, op.inputs...)
		if err := w.inbox.Store(&base.rows, nil); err != nil {
			return err
		}
	}
	return op.KeyedState.Export(b, t, families)
}
