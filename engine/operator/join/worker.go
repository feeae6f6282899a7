package join

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// joinWorker is one worker's part in a joiner.
type joinWorker struct {
	op      *joiner
	probers [2]*prober // by the side that probes

	// These describe the rows that are probing.
	matches  []int32 // by row, only if their side emitsUnpaired
	weights  []int64
	changed  []int32 // their ids, if they are changes that have been stored
	chunk    column.Chunk
	ofChange bool // whether the rows that they find are changes

	unpaired  [2]*unpairedWriter
	ids, kept []int32
}

func (op *joiner) newWorker() *joinWorker {
	w := &joinWorker{op: op}
	for _, s := range [...]Side{Left, Right} {
		w.probers[s] = newProber(op.condition, s, op.Kind.EmitsPairs(), false)
		if w.probers[s].stopsAtMatch = op.sides[s].needsOneMatch; op.sides[s].emitsUnpaired {
			w.unpaired[s] = newUnpairedWriter(op.condition, s, op.Kind.EmitsPairs())
		}
		if op.sides[Left].emitsUnpaired || op.sides[Right].emitsUnpaired {
			w.probers[s].onMatches = func(rows, ids []int32) { w.countMatches(s, rows, ids) }
		}
	}
	return w
}

// prepare returns the prober of so many rows of a side, which are to see the other's by some count.
func (w *joinWorker) prepare(s Side, rows int, count func(id int32) int64) *prober {
	p := w.probers[s]
	if p.weigh, w.changed, w.ofChange = nil, nil, false; w.op.sides[s.other()].counts != nil {
		p.weigh = count
	}
	if w.op.sides[s].emitsUnpaired {
		w.matches = state.Grown(w.matches[:0], rows)
	}
	return p
}

// countMatches notes pairs that have passed, in the counts of matches of both their rows.
func (w *joinWorker) countMatches(s Side, rows, ids []int32) {
	own, others := w.op.sides[s].table, w.op.sides[s.other()].table
	for i, row := range rows {
		presence := int32(1)
		if w.changed != nil {
			presence = own.presence(w.changed[row])
		} else if w.ofChange {
			presence = others.presence(ids[i])
		}
		if own.emitsUnpaired {
			w.matches[row] += presence
		}
		if others.emitsUnpaired {
			others.addMatches(ids[i], presence, own.updating)
		}
	}
}

// pairChanges pairs stored changes of a side with the other's index.
func (w *joinWorker) pairChanges(b *engine.Batch, s Side, changes probing, part share, emit engine.Emit) error {
	for ids := range slices.Chunk(changes.ids, pageRows) {
		p := w.prepare(s, len(ids), changes.count)
		w.changed = ids
		if err := w.pairStored(b, p, ids, w.op.sides[s].change, w.op.sides[s.other()].index, part, emit); err != nil {
			return err
		}
	}
	return nil
}

// scan pairs older rows of a side with the other's changes.
func (w *joinWorker) scan(b *engine.Batch, s Side, rows []int32, emit engine.Emit) error {
	other := &w.op.sides[s.other()]
	for ids := range slices.Chunk(rows, pageRows) {
		p := w.prepare(s, len(ids), other.change)
		w.ofChange = true
		if err := w.pairStored(b, p, ids, w.op.sides[s].count, other.ofChanges, share{}, emit); err != nil {
			return err
		}
	}
	return nil
}

func (w *joinWorker) pairStored(b *engine.Batch, p *prober, ids []int32, weight func(id int32) int64, x *index, part share, emit engine.Emit) error {
	own, others := w.op.sides[p.side].table, w.op.sides[p.side.other()].table
	w.weights = w.weights[:0]
	for i := 0; own.counts != nil && i < len(ids); i++ {
		w.weights = append(w.weights, weight(ids[i]))
	}
	err := p.probeStored(b, &own.store, ids, w.weights, others, x, part, emit)
	for row := 0; own.emitsUnpaired && row < len(ids); row++ {
		own.addMatches(ids[row], w.matches[row], others.updating)
	}
	return err
}

// stream pairs a chunk of a side that only appends with all of the other, and stages the rows that later batches need.
func (w *joinWorker) stream(b *engine.Batch, task engine.Task, s Side, c *column.Chunk, horizon int64, emit engine.Emit) error {
	own, others := w.op.sides[s].table, w.op.sides[s.other()].table
	w.chunk = column.Chunk{Len: c.Len, Columns: c.Columns, Weights: c.Weights} // a pair has no position
	if err := w.prepare(s, c.Len, others.count).probe(b, &w.chunk, others, others.index, emit); err != nil {
		return err
	}
	if own.emitsUnpaired {
		return w.streamUnpaired(task, s, horizon, emit)
	}
	kept := column.AllRows(c.Len)
	if horizon == engine.EndOfTime {
		return nil
	} else if own.hasTime {
		w.kept = slices.DeleteFunc(append(w.kept[:0], kept...), func(row int32) bool { return own.isExpired(c, int(row), horizon) })
		kept = w.kept
	}
	own.stage(task, c, kept, nil)
	return nil
}
