package join

import (
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// Partitioning implements spill.Spillable. Each side is a family. A row needs the other side's rows, and its own side's only to find its equal.
func (op *joiner) Partitioning() (spill.Partitioning, bool) {
	partitioning, keyed := ByKeys([2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch)
	for s := range op.sides {
		needs := []int{1 - s}
		if op.sides[s].namesByValue() {
			needs = append(needs, s)
		}
		partitioning.Needs = append(partitioning.Needs, needs)
	}
	return partitioning, keyed
}

// Spawn implements spill.Spillable.
func (op *joiner) Spawn() spill.Spillable { return New(op.Spec).(*joiner) }

// Horizons implements spill.Spillable.
func (op *joiner) Horizons(b *engine.Batch, side int) state.Times {
	return state.Times{op.horizon(b, Side(side)), engine.BeginningOfTime}
}

// exportedRows lists each side's rows by key group.
type exportedRows struct {
	once    sync.Once
	err     error
	byGroup [2][state.KeyGroups][]int32
}

// Export implements spill.Spillable.
func (op *joiner) Export(b *engine.Batch, task engine.Task, families []state.Export) error {
	x := &op.exported
	x.once.Do(func() {
		x.err = op.begin(b) // which moves loaded rows to the tables
		for s, t := range op.all {
			e := &rowEncoder{chunk: column.NewChunk(t.types)}
			for ids := range slices.Chunk(t.liveRows(0), pageRows) {
				for i, key := range e.keys(t, ids) {
					rows := &x.byGroup[s][state.KeyGroup(key)]
					*rows = append(*rows, ids[i])
				}
			}
		}
	})
	for s, t := range op.all {
		e := &rowEncoder{chunk: column.NewChunk(t.types)}
		for ids := range slices.Chunk(x.byGroup[s][task.Part], pageRows) {
			e.export(t, keySet+1+s, ids, &families[s])
		}
	}
	return x.err
}

// export puts each row behind its key, so that it can be loaded by itself.
func (e *rowEncoder) export(t *table, set int, ids []int32, to *state.Export) {
	keys := e.keys(t, ids)
	for i, tuple := range e.tuples(t, ids) {
		name, due := tuple, state.NoTimes
		if !t.namesByValue() {
			name = nil
		}
		if t.hasTime || t.hasTTL {
			due[0] = t.timeOf(ids[i])
		}
		to.Put(keySet, keys[i])
		to.End()
		codeJoinRow(to.Put(set, keys[i], name), t, ids[i], tuple)
		to.End()
		to.Add(state.Code(keys[i]), due)
	}
}
