package operator

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Upsert turns a keyed changelog into exact changes: an added row replaces the last with its
// key, and a removal takes out whichever that is, if any. For each key that a batch changes
// it emits -old +new. A row leaves the state when it is replaced or removed.
type Upsert struct {
	Input []column.Type
	Key   []int
}

// NewUpsert returns the operator that spec describes.
func NewUpsert(spec Upsert) engine.Operator {
	return newRowKeeper(spec.Key, xslices.Range(0, len(spec.Input)), [][]column.Type{spec.Input}, upsert)
}

func upsert(w *keeperWorker, own *rowsByKey, changes []change) error {
	for i, id := range slices.Backward(own.intern(&w.inbox)) {
		if !w.touched.Add(id) { // only a key's last change counts
			continue
		}
		c, had := changes[i], own.counts[id] > 0
		if had && c.weight > 0 && bytes.Equal(c.row, own.rows.Get(id)) {
			continue
		}
		own.counts[id] = 0
		if had {
			w.out.write(-1, w.out.keep(own.rows.Get(id)))
		}
		if c.weight > 0 {
			own.rows.Set(id, c.row)
			own.counts[id] = 1
			w.out.write(1, c.row)
		}
	}
	return nil
}
