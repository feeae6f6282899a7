package scheduler

import (
	"time"

	"github.com/streamsql/streamsql/engine"
)

// tickSkipper spares an idle query most of the empty batches of a short interval. Each tick
// still asks the inputs, so no row waits longer, and it changes no result: a graph that
// reads the clock skips none, and the others still have a batch at the default interval.
type tickSkipper struct {
	longest time.Duration // between batches, or zero if every tick has one
	empty   int           // batches in a row that read no record
}

// settlingBatches follow the last input, since what a batch does to a watermark shows in the next.
const settlingBatches = 2

func newTickSkipper(untimed bool, c Config) tickSkipper {
	longest := DefaultInterval
	if c.IdleTimeout > 0 {
		longest = min(longest, c.IdleTimeout/10)
	}
	if !untimed || c.manual() || c.Once || c.IdleAdvance || longest < 2*c.Interval {
		return tickSkipper{}
	}
	return tickSkipper{longest: longest}
}

// skips reports whether a tick, so long after the last batch, needs none.
func (s *tickSkipper) skips(sinceLast time.Duration, inputs []*engine.InputStream) (bool, error) {
	if s.empty < settlingBatches || sinceLast < 0 || sinceLast >= s.longest {
		return false, nil
	}
	ready, err := engine.AnyReady(inputs)
	return !ready && err == nil, err
}

// listen is a Listener.
func (s *tickSkipper) listen(e Event) {
	if batch, ok := e.(BatchCompleted); ok {
		if s.empty++; batch.Records() > 0 {
			s.empty = 0
		}
	}
}
