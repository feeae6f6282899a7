package materialize

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Replica keeps a copy of a table from its engine.ChangeLog, and emits the copy after a batch less the copy before it.
// So a table that is emptied and loaded again in one batch emits only what differs. A row leaves the state when it leaves the table.
type Replica struct {
	// Row has the types of the input's columns but the last, which holds the notes and is not passed on.
	Row []column.Type
	// Key is empty if equal rows are counted instead.
	Key []int
}

type replica struct {
	*rowStore
	Replica
	batch *engine.Batch
	notes *batchNotes
	// routed gathers the notes of a batch on its way to disk. All that are spawned from one replica share it.
	routed *noteCollector
	// sliced is set if it runs some keys of a batch whose notes it has been given. Its input then has positions in their place.
	sliced bool
}

// largestIdleExchange bounds the memory that is kept for the next batch, which is far smaller than a snapshot.
const largestIdleExchange = 64 << 20

// NewReplica returns the operator that spec describes.
func NewReplica(spec Replica) engine.Operator { return newReplica(spec) }

func newReplica(spec Replica) *replica {
	op, all := &replica{Replica: spec, routed: new(noteCollector)}, xslices.Range(0, len(spec.Row))
	if len(spec.Key) > 0 {
		op.rowStore = newRowStore("replica", spec.Key, all, [][]column.Type{spec.Row}, op.replace)
	} else {
		op.rowStore = newRowStore("replica", all, nil, [][]column.Type{spec.Row}, op.count)
	}
	return op
}

func (op *replica) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	if exchange.SentTo(&op.Exchange).Bytes > largestIdleExchange {
		op.Exchange = exchange.Exchange{}
	}
	op.batch = b
	op.workers.Prepare(b)
	var collector noteCollector
	err := op.Fill(b, parents[0], func(_ engine.Task, o *exchange.Outbox, c *column.Chunk) error {
		if last := c.Columns[len(op.Row)]; op.sliced {
			op.send(o, c, last.Ints, func(row int) bool { return op.notes.partial[last.Ints[row]] != "" })
		} else {
			collector.add(c, op.key)
			op.send(o, c, c.Positions, func(row int) bool { return last.Strings[row] != "" })
		}
		return nil
	})
	if err != nil {
		return engine.Delta{}, err
	} else if !op.sliced {
		op.notes = collector.take()
		err = op.notes.followMoves(op.Row, func([]int) error { return b.Drain(op.applied(nil), nil) })
	}
	return op.applied(func(*rowsByKey) bool { return op.notes.truncated }), err
}

// send routes changes by key. Removals and partial rows carry their position in the log as their Time, by which the notes refer to them.
// A truncation needs no case of its own: it is sent as a removal, which does no harm, since all earlier rows go anyway.
func (op *replica) send(o *exchange.Outbox, c *column.Chunk, positions []int64, isPartial func(row int) bool) {
	rows := column.AllRows(c.Len)
	keys := o.EncodeKeys(c, op.key, rows)
	for i, row := range o.EncodeRows(c, op.row, rows) {
		change := exchange.Change{Key: keys[i], Row: row, Weight: c.Weight(i)}
		if change.Weight < 0 || isPartial(i) {
			change.Time = positions[i]
		}
		o.Send(change)
	}
}

// Partitioning implements spill.Spillable.
func (op *replica) Partitioning() (spill.Partitioning, bool) {
	key, routed := op.key, op.routed
	byKey, keyed := spill.ByColumns(key)
	return spill.Partitioning{NewRouter: func() spill.Router {
		route, positions := byKey.NewRouter(), &column.Vector{Type: column.BigInt.Type()}
		return func(parent int, c *column.Chunk, send func(*column.Chunk, *state.Keys)) {
			routed.add(c, key)
			positions.Len, positions.Ints = c.Len, c.Positions
			route(parent, &column.Chunk{Len: c.Len, Weights: c.Weights, Columns: append(slices.Clip(c.Columns[:len(c.Columns)-1]), positions)}, send)
		}
	}}, keyed
}

// Spawn implements spill.Spillable.
func (op *replica) Spawn() spill.Spillable {
	next := newReplica(op.Replica)
	if next.routed = op.routed; op.sliced {
		next.notes, next.sliced = op.notes, true
	}
	return next
}

// Horizons implements spill.Spillable. A truncation needs all keys.
func (op *replica) Horizons(*engine.Batch, int) state.Times {
	if op.routed.truncated {
		return state.Times{engine.EndOfTime, engine.BeginningOfTime}
	}
	return state.NoHorizons
}

// Survey implements spill.Surveyor.
func (op *replica) Survey(dryRun func(groups []int) error) error {
	op.notes, op.sliced = op.routed.take(), true
	return op.notes.followMoves(op.Row, dryRun)
}

var errNoEarlierRow = errors.New("the update leaves out a large value that it did not change, and the row before it has not been read; " +
	"read the table from its snapshot on, or have the database log whole rows (REPLICA IDENTITY FULL in PostgreSQL)")

func (op *replica) replace(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	stored := func(key []byte) []byte {
		if id := shard.Rows.Find(key); id >= 0 && !op.notes.truncated {
			return shard.rows.Get(id)
		}
		return nil
	}
	if op.notes.moves != nil {
		op.notes.moves.record(changes, stored)
		return nil
	} else if len(op.notes.partial) > 0 {
		if _, err := op.notes.complete(op.Row, changes, stored, func(r engine.Record) error { return op.batch.Rejects.Bad(r, errNoEarlierRow) }); err != nil {
			return err
		}
	}
	if shard.Rows.Len() == 0 { // a snapshot's keys all differ
		shard.Rows.Reserve(len(changes))
	}
	replaceRows(w, shard, changes, shard.intern(&w.inbox))
	op.removeUntouched(w, shard, shard.rows.Get)
	return nil
}

// count is replace for a table with no key. It ignores the removal of a row that it never had.
func (op *replica) count(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	w.weights = w.weights[:0]
	for i, id := range shard.intern(&w.inbox) {
		if w.touched.Add(id) {
			if w.weights = append(w.weights, shard.Weights[id]); op.notes.truncated {
				shard.Weights[id] = 0
			}
		}
		shard.Weights[id] = max(0, shard.Weights[id]+changes[i].Weight)
	}
	for i, id := range w.touched.IDs {
		if change := shard.Weights[id] - w.weights[i]; change != 0 {
			w.out.Write(change, w.out.Keep(shard.Rows.Key(id)))
		}
	}
	op.removeUntouched(w, shard, shard.Rows.Key)
	return nil
}

// removeUntouched removes, after a truncation, the rows that the batch has not put back.
func (op *replica) removeUntouched(w *storeWorker, shard *rowsByKey, rowOf func(id int32) []byte) {
	for id := int32(0); op.notes.truncated && int(id) < shard.Rows.IDs(); id++ {
		if weight := shard.Weights[id]; weight > 0 && w.touched.Add(id) {
			w.out.Write(-weight, w.out.Keep(rowOf(id)))
			shard.Weights[id] = 0
		}
	}
}
