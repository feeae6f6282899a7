package materialize

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Upsert turns a keyed changelog into exact changes: an added row replaces the last with its
// key, and a removal takes out whichever that is, if any. For each key that a batch changes
// it emits -old +new. A row leaves the state when it is replaced or removed.
type Upsert struct {
	Input []column.Type
	Key   []int
	// Unchanged, if set, recognises a placeholder in an added row, which means "the same value as in the key's previous row".
	Unchanged func(v *column.Vector, row int) bool
}

// NewUpsert returns the operator that spec describes.
func NewUpsert(spec Upsert) engine.Operator {
	op := newRowStore("upsert", spec.Key, xslices.Range(0, len(spec.Input)), [][]column.Type{spec.Input}, upsert)
	op.remake = func() engine.Operator { return NewUpsert(spec) }
	if spec.Unchanged == nil {
		return op
	}
	filling := &fillingUpsert{rowStore: op, Upsert: spec}
	op.route, op.apply = filling.sendMarked, filling.fillAndUpsert
	return filling
}

func upsert(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	replaceRows(w, shard, changes, shard.intern(&w.inbox))
	return nil
}

// replaceRows takes the id of each change's key.
func replaceRows(w *storeWorker, shard *rowsByKey, changes []exchange.Change, ids []int32) {
	for i, id := range slices.Backward(ids) {
		if !w.touched.Add(id) { // only a key's last change counts
			continue
		}
		c, had := changes[i], shard.Weights[id] > 0
		if had && c.Weight > 0 && bytes.Equal(c.Row, shard.rows.Get(id)) {
			continue
		}
		shard.Weights[id] = 0
		if had {
			w.out.Write(-1, w.out.Keep(shard.rows.Get(id)))
		}
		if c.Weight > 0 {
			shard.rows.Set(id, c.Row)
			shard.Weights[id] = 1
			w.out.Write(1, c.Row)
		}
	}
}
