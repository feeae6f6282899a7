package operator

import "github.com/streamsql/streamsql/engine"

// chain is one operator made of several, each of which reads the one before.
type chain []engine.Operator

func (c chain) Compute(b *engine.Batch, parents []engine.Delta) (d engine.Delta, err error) {
	for _, op := range c {
		if d, err = op.Compute(b, parents); err != nil {
			break
		}
		parents = []engine.Delta{d}
	}
	return d, err
}

func (c chain) StateSize() (total engine.StateSize) {
	for _, op := range c {
		if stateful, ok := op.(engine.Stateful); ok {
			total = total.Plus(stateful.StateSize())
		}
	}
	return total
}
