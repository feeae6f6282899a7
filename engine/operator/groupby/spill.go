package groupby

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Partitioning implements spill.Spillable. All panes of a key stay together.
func (op *aggregator) Partitioning() (spill.Partitioning, bool) {
	switch {
	case op.Panes != nil:
		return spill.ByColumns(op.Keys[1:])
	case op.Sets != nil:
		read := newRowBuffer(&op.Spec).read
		return spill.Partitioning{NewRouter: op.newSetRouter}, !slices.ContainsFunc(op.Keys, func(key int) bool { return slices.Contains(read, key) })
	}
	return spill.ByColumns(op.Keys)
}

// newSetRouter sends a copy of each row to each of its grouping sets, with that set's number and keys.
func (spec Spec) newSetRouter() spill.Router {
	var (
		keys state.Keys
		rows []int32
	)
	copied := column.NewChunk(spec.Input)
	columns := xslices.Pick(copied.Columns, spec.Keys)
	return func(_ int, c *column.Chunk, send func(*column.Chunk, *state.Keys)) {
		sendCopied := func() {
			keys.Encode(columns, column.AllRows(copied.Len))
			send(copied, &keys)
		}
		numbers := c.Columns[spec.Keys[spec.Sets.Number]]
		if rows = numbers.NotNull(rows[:0], column.AllRows(c.Len)); len(rows) > 0 { // each counts only in its own set
			copied.Gather(c, rows)
			sendCopied()
		}
		if len(rows) == c.Len {
			return
		}
		rows = column.Where(rows, column.AllRows(c.Len), numbers.Nulls, true)
		for set, absent := range spec.Sets.Absent {
			copied.Gather(c, rows)
			columns[spec.Sets.Number].Reset(len(rows))
			for row := range rows {
				columns[spec.Sets.Number].Ints[row] = int64(set)
			}
			for _, key := range absent {
				columns[key].SetNulls(column.AllRows(len(rows)))
			}
			sendCopied()
		}
	}
}

// Spawn implements spill.Spillable.
func (op *aggregator) Spawn() spill.Spillable {
	spawned := New(op.Spec).(*aggregator)
	spawned.deferring = op.deferring
	return spawned
}

// Horizons implements spill.Spillable.
func (op *aggregator) Horizons(b *engine.Batch, family int) state.Times {
	if op.deferring && !op.defers(b) {
		return state.Times{engine.EndOfTime, engine.BeginningOfTime}
	}
	return op.KeyedState.Horizons(b, family)
}

// Export implements spill.Spillable.
func (op *aggregator) Export(b *engine.Batch, t engine.Task, families []state.Export) error {
	for _, w := range op.workers.All() {
		if pages := w.buffer.byKeyGroup[t.Part]; len(pages) > 0 {
			if err := op.absorb(b, new(aggregateWorker), op.Shard(t.Part), pages); err != nil {
				return err
			}
			w.buffer.byKeyGroup[t.Part] = nil
		}
	}
	var routed func(key []byte) []byte
	if op.Panes != nil {
		routed = func(key []byte) []byte {
			_, rest := tuple.ReadInt(key)
			return rest
		}
	}
	op.ExportBy(t.Part, &families[0], routed)
	return nil
}
