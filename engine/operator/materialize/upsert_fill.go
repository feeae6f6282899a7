package materialize

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/tuple"
)

// fillingUpsert is an Upsert whose added rows may leave values unchanged. It takes those from the key's last row.
type fillingUpsert struct {
	*rowStore
	Upsert
	batch *engine.Batch
}

// incomplete, as a change's Time, marks a row that has a placeholder.
const incomplete = 1

var errNoEarlierValue = errors.New("the change leaves out a large value that it did not change, and no earlier row of its key has been read; " +
	"read the changes from their snapshot on, or have the database log whole rows (REPLICA IDENTITY FULL in PostgreSQL)")

func (op *fillingUpsert) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.batch = b
	return op.rowStore.Compute(b, parents)
}

func (op *fillingUpsert) sendMarked(_ engine.Task, o *exchange.Outbox, c *column.Chunk) error {
	rows := column.AllRows(c.Len)
	keys := o.EncodeKeys(c, op.Key, rows)
	for i, row := range o.Encoder.Encode(c.Columns, rows) {
		sent := exchange.Change{Key: keys[i], Row: row, Weight: c.Weight(i)}
		if sent.Weight > 0 && leavesOut(c, i, op.Unchanged) {
			sent.Time = incomplete
		}
		o.Send(sent)
	}
	return nil
}

func leavesOut(c *column.Chunk, row int, unchanged func(*column.Vector, int) bool) bool {
	return slices.ContainsFunc(c.Columns, func(v *column.Vector) bool { return unchanged(v, row) })
}

func (op *fillingUpsert) fillAndUpsert(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	ids := shard.intern(&w.inbox)
	if slices.ContainsFunc(changes, func(c exchange.Change) bool { return c.Time == incomplete }) {
		if err := op.fillIn(shard, changes, ids); err != nil {
			return err
		}
	}
	replaceRows(w, shard, changes, ids)
	return nil
}

// fillIn completes the changes in order. One with no earlier row is a bad record, and becomes a removal.
func (op *fillingUpsert) fillIn(shard *rowsByKey, changes []exchange.Change, ids []int32) error {
	latest, pair := map[int32][]byte{}, column.NewChunk(op.Input)
	for i, id := range ids {
		c := &changes[i]
		if c.Time == incomplete {
			earlier, known := latest[id]
			if !known && shard.Weights[id] > 0 {
				earlier, known = shard.rows.Get(id), true
			}
			if known {
				c.Row = merge(pair, c.Row, earlier, func(i int) bool { return op.Unchanged(pair.Columns[i], 0) })
			} else {
				pair.Reset(1)
				tuple.Decode(pair.Columns, [][]byte{c.Row})
				if err := op.batch.Rejects.Bad(engine.RecordOf(pair, 0), errNoEarlierValue); err != nil {
					return err
				}
				c.Weight = -1
			}
		}
		if c.Weight > 0 {
			latest[id] = c.Row
		}
	}
	return nil
}

// merge returns a row with the earlier one's values in place of those that it leaves unchanged.
func merge(pair *column.Chunk, row, earlier []byte, unchanged func(column int) bool) (merged []byte) {
	tuple.Decode(pair.Columns, [][]byte{row, earlier})
	for i, v := range pair.Columns {
		from := 0
		if unchanged(i) {
			from = 1
		}
		merged = tuple.AppendValue(merged, v, from)
	}
	return merged
}

var errHistoryLacksValue = errors.New("the change leaves out a large value that it did not change, which a table's history cannot fill in; " +
	"have the database log whole rows (REPLICA IDENTITY FULL in PostgreSQL)")

// NewWholeRowCheck returns an operator that makes a bad record of each added row that leaves a value unchanged.
// It is for a changelog that goes through no Upsert.
func NewWholeRowCheck(input []column.Type, unchanged func(*column.Vector, int) bool) engine.Operator {
	return operator.NewFilter(input, func(b *engine.Batch, in *column.Chunk, rows []int32) ([]int32, error) {
		for row := range in.Len {
			if in.Weight(row) < 0 || !leavesOut(in, row, unchanged) {
				rows = append(rows, int32(row))
			} else if err := b.Rejects.Bad(engine.RecordOf(in, row), errHistoryLacksValue); err != nil {
				return nil, err
			}
		}
		return rows, nil
	})
}
