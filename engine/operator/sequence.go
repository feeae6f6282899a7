package operator

import (
	"context"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
)

// Sequence is Concat for a second delta that depends on the reading of the first. Its parts wait until all of the first have
// been read, which cannot block those, since parts start in order. If one of them fails, the second is not read.
func Sequence(b *engine.Batch, first, second engine.Delta) engine.Delta {
	if first.Parts == 0 || second.Parts == 0 {
		return Concat(first, second)
	}
	ctx := b.Context
	if ctx == nil {
		ctx = context.Background()
	}
	var ended, succeeded atomic.Int64
	done := make(chan struct{})
	return engine.Delta{Parts: first.Parts + second.Parts, Read: func(t engine.Task, emit engine.Emit) error {
		if t.Part < first.Parts {
			defer func() { // even after a panic
				if ended.Add(1) == int64(first.Parts) {
					close(done)
				}
			}()
			err := first.Read(t, emit)
			if err == nil {
				succeeded.Add(1)
			}
			return err
		}
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if t.Part -= first.Parts; succeeded.Load() < int64(first.Parts) {
			return nil
		}
		return second.Read(t, emit)
	}}
}
