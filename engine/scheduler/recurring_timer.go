package scheduler

import (
	"context"
	"time"
)

// recurringTimer ticks at the multiples of a period since 1970.
type recurringTimer struct {
	clock  Clock
	period time.Duration
}

// run calls tick until ctx is done. Of ticks that it slept through, it gives only the last.
func (t recurringTimer) run(ctx context.Context, tick func(time.Time)) error {
	last := t.floor(t.clock.Now())
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(last.Add(t.period).Sub(t.clock.Now())):
		}
		// If the clock was set back, ticks go on from its new time.
		if at := t.floor(t.clock.Now()); !at.Equal(last) {
			last = at
			tick(at)
		}
	}
}

// floor returns the last tick at or before a time.
func (t recurringTimer) floor(at time.Time) time.Time {
	past := time.Duration(at.UnixNano()) % t.period
	if past < 0 {
		past += t.period
	}
	return at.Round(0).Add(-past)
}
