package operator

import "github.com/streamsql/streamsql/engine"

// Union passes on the changes of all its parents, which have the same types.
type Union struct{}

// Compute lays the parents' parts end to end.
func (Union) Compute(_ *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	parts := 0
	for _, parent := range parents {
		parts += parent.Parts
	}
	return engine.Delta{Parts: parts, Read: func(t engine.Task, emit engine.Emit) error {
		rest := parents
		for ; t.Part >= rest[0].Parts; rest = rest[1:] {
			t.Part -= rest[0].Parts
		}
		return rest[0].Read(t, emit)
	}}, nil
}
