package scheduler

import (
	"context"
	"sync"

	"github.com/streamsql/streamsql/engine"
)

// receiverTracker runs the receivers of pushed inputs.
type receiverTracker struct {
	inputs  []*engine.InputStream
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// startReceivers starts those of inputs that are pushed. They call wake when they need a batch.
func startReceivers(ctx context.Context, inputs []*engine.InputStream, wake func()) *receiverTracker {
	t := &receiverTracker{}
	ctx, t.cancel = context.WithCancel(ctx)
	for _, in := range inputs {
		if receiver, ok := in.Source.(engine.Pushed); ok {
			t.inputs = append(t.inputs, in)
			t.running.Go(func() { receiver.Receive(ctx, wake) })
		}
	}
	return t
}

// stop returns once no more input can arrive. What has arrived can still be cut.
func (t *receiverTracker) stop() {
	t.cancel()
	t.running.Wait()
}

// holding reports whether any receiver has input that no batch has taken.
func (t *receiverTracker) holding() (bool, error) {
	for _, in := range t.inputs {
		if ready, err := in.Ready(); ready || err != nil {
			return ready, err
		}
	}
	return false, nil
}
