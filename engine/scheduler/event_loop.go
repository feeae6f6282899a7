package scheduler

import (
	"context"
	"sync"
)

// eventLoop hands events to one goroutine, in order. Posting never waits, so a loop
// may post to itself; each loop's events say what bounds their number.
type eventLoop[E any] struct {
	mu     sync.Mutex
	queue  []E
	posted chan struct{}
}

func newEventLoop[E any]() *eventLoop[E] { return &eventLoop[E]{posted: make(chan struct{}, 1)} }

func (l *eventLoop[E]) post(e E) {
	l.mu.Lock()
	l.queue = append(l.queue, e)
	l.mu.Unlock()
	select {
	case l.posted <- struct{}{}:
	default:
	}
}

// run handles events until one fails or ctx is done, and returns the cause.
func (l *eventLoop[E]) run(ctx context.Context, handle func(E) error) error {
	var events []E
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-l.posted:
		}
		l.mu.Lock()
		events, l.queue = l.queue, events[:0]
		l.mu.Unlock()
		for _, e := range events {
			if err := handle(e); err != nil {
				return err
			}
		}
	}
}
