package scheduler

import (
	"sync"
	"time"
)

// Clock tells a query the time. It is safe for concurrent use.
type Clock interface{ Now() time.Time }

// systemClock is the time of day.
type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

// ManualClock moves only when told to. A query on it has no timer: it reads
// finite input unaided, and endless input only when Query.Tick is called.
type ManualClock struct {
	mu  sync.Mutex
	now time.Time
}

// NewManualClock returns a clock that stands at the given time.
func NewManualClock(now time.Time) *ManualClock { return &ManualClock{now: now} }

func (c *ManualClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance moves the clock. It runs no batch.
func (c *ManualClock) Advance(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(by)
}
