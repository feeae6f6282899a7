package physical

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/materialize"
)

// CopyUse says what a run does with the copy of a result.
type CopyUse uint8

// The uses.
const (
	KeepCopy     CopyUse = iota // only keep it up to date, for a later run
	EmitCopy                    // begin with the whole of it, and keep it up to date
	EmitCopyOnce                // begin with the whole of it, and then free it; no checkpoint holds it
)

// ResultCopy keeps the sum of its input, for a sink that needs the whole result after a restart.
type ResultCopy struct {
	Types    []column.Type
	Updating bool
	Use      CopyUse
}

func newResultCopy(op ResultCopy) engine.Operator {
	if op.Updating {
		return &resultCopy{materialize.NewRetain(op.Types), op.Use}
	}
	return &resultCopy{materialize.NewRetainInOrder(op.Types), op.Use}
}

// resultCopy puts a materialize.Retainer to a use.
type resultCopy struct {
	*materialize.Retainer
	use CopyUse
}

func (op *resultCopy) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	switch {
	case op.use == EmitCopyOnce && op.CaughtUp():
		return parents[0], op.Clear()
	case op.use == KeepCopy:
		return op.Keep(b, parents[0])
	}
	return op.Retainer.Compute(b, parents)
}

func (op *resultCopy) Save(part int, whole bool, write func(records []byte) error) error {
	if op.use == EmitCopyOnce {
		return nil
	}
	return op.Retainer.Save(part, whole, write)
}
