package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Remember makes a removal match its addition when a row's last columns come from functions
// such as NOW() or RAND(). It passes each row on with the values that those columns had when
// its Stable first columns were first seen. They leave the state with the row's last copy.
type Remember struct {
	Input  []column.Type
	Stable int
}

// NewRemember returns the operator that spec describes.
func NewRemember(spec Remember) engine.Operator {
	output := [][]column.Type{spec.Input[:spec.Stable], spec.Input[spec.Stable:]}
	return newRowKeeper(span(0, spec.Stable), span(spec.Stable, len(spec.Input)), output, remember)
}

func remember(w *keeperWorker, own *rowsByKey, changes []change) error {
	for i, id := range own.intern(&w.inbox) {
		c := changes[i]
		if w.touched.Add(id) && own.counts[id] == 0 {
			own.rows.Set(id, c.row)
		}
		own.counts[id] += c.weight
		w.out.write(c.weight, c.key, w.out.keep(own.rows.Get(id)))
	}
	return nil
}
