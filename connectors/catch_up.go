package connectors

import (
	"cmp"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// longestCatchUp is how long a run may read its backlog before the result counts all the same, since some inputs never run dry.
const longestCatchUp = 30 * time.Second

// CatchUp tells a sink when its result describes the present. While a run reads its backlog, the result
// describes the past, or only part of the input. The zero value is ready for a run's first batch.
type CatchUp struct {
	began time.Time // the time of the first new batch
	done  bool
}

// Done must be given each batch in turn.
func (c *CatchUp) Done(b *engine.Batch, how Write) bool {
	if b.Replayed {
		return b.Final
	}
	c.began = cmp.Or(c.began, b.Time)
	c.done = c.done || !b.Backlog || how.Endless && b.Time.Sub(c.began) >= longestCatchUp
	return c.done
}
