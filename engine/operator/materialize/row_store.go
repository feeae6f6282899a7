// Package materialize holds the operators that store whole rows: Upsert, Replica, Sort, Retain, Remember, Reconcile and RemovalCheck.
package materialize

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// rowsByKey holds a weight for each key, and either one row or, for Remember, one for each copy.
type rowsByKey struct {
	state.ZSet
	rows   state.Blobs
	copies state.Trees
}

// intern returns the id of each change's key, and makes room for its row.
func (s *rowsByKey) intern(in *exchange.Inbox) []int32 {
	ids := in.Intern(&s.Rows)
	s.rows.Grow(s.Rows.IDs())
	s.Weights = state.Grown(s.Weights, s.Rows.IDs())
	return ids
}

func (s *rowsByKey) DeclareState(schema *state.Schema) {
	schema.ZSet(&s.ZSet).With("row", &s.rows).Trees("copies", &s.copies).CountsAsRows()
}

// rowStore is the common part of the operators whose state is a rowsByKey. They differ in route and apply.
type rowStore struct {
	operator.KeyedState[*rowsByKey]
	exchange.Exchange
	key, row []int // the columns of each
	workers  engine.PerWorker[storeWorker]
	route    func(engine.Task, *exchange.Outbox, *column.Chunk) error
	apply    func(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error
	remake   func() engine.Operator // nil unless it can spill
}

type storeWorker struct {
	inbox       exchange.Inbox
	touched     state.Touched
	out         *operator.RowWriter
	scratch     []byte
	generations []uint64 // by key
	weights     []int64  // of the touched keys, before the batch
}

func newRowStore(kind string, key, row []int, output [][]column.Type, apply func(*storeWorker, *rowsByKey, []exchange.Change) error) *rowStore {
	op := &rowStore{key: key, row: row, apply: apply}
	op.route = op.sendByKey
	op.Init(kind, 1, func() *rowsByKey { return new(rowsByKey) })
	op.workers.New = func() *storeWorker { return &storeWorker{out: operator.NewRowWriter(output...)} }
	return op
}

func (op *rowStore) Partitioning() (spill.Partitioning, bool) {
	partitioning, keyed := spill.ByColumns(op.key)
	return partitioning, keyed && op.remake != nil
}

func (op *rowStore) Spawn() spill.Spillable { return op.remake().(spill.Spillable) }

func (op *rowStore) sendByKey(_ engine.Task, o *exchange.Outbox, c *column.Chunk) error {
	rows := column.AllRows(c.Len)
	keys := o.EncodeKeys(c, op.key, rows)
	for i, row := range o.EncodeRows(c, op.row, rows) {
		o.Send(exchange.Change{Key: keys[i], Row: row, Weight: c.Weight(i)})
	}
	return nil
}

func (op *rowStore) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	err := op.Fill(b, parents[0], op.route)
	return op.applied(nil), err
}

// applied returns the output of the key groups that have changes in the exchange, or that are due.
func (op *rowStore) applied(due func(*rowsByKey) bool) engine.Delta {
	return op.Delta(op.HasChanges, due, func(t engine.Task, group int, shard *rowsByKey, emit engine.Emit) error {
		w := op.workers.Of(t)
		w.out.Start(emit)
		w.touched.Reset()
		if err := op.apply(w, shard, op.Receive(group, &w.inbox)); err != nil {
			return err
		}
		shard.rows.Grow(shard.Rows.IDs())
		for _, id := range w.touched.IDs {
			if shard.Weights[id] == 0 {
				shard.Remove(id)
				shard.rows.Set(id, nil)
			}
		}
		return w.out.Flush()
	})
}
