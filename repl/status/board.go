package status

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// keptJobs is how many jobs that have ended stay on a board.
const keptJobs = 20

// Board holds the jobs that a Server shows. Its zero value is empty, and it is safe for concurrent use.
type Board struct {
	mu      sync.Mutex
	jobs    []*Tracker // in the order in which they started
	lastKey int
	// forgotten counts the background jobs that failed and are no longer held.
	forgotten int
	metrics   *prometheus.Registry
}

// Metrics returns what /metrics serves, to which tables add their own.
func (b *Board) Metrics() *prometheus.Registry {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.metrics == nil {
		b.metrics = prometheus.NewRegistry()
		b.metrics.MustRegister(collector{b}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	return b.metrics
}

// Add shows a job, in place of the oldest that has ended if there are many.
func (b *Board) Add(t *Tracker) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastKey++
	t.mu.Lock()
	t.now.Key = b.lastKey
	t.mu.Unlock()
	b.jobs = append(b.jobs, t)

	ended := 0
	for i, old := range slices.Backward(b.jobs) {
		job := old.summary()
		if job.State == running {
			continue
		}
		if ended++; ended > keptJobs {
			if b.jobs = slices.Delete(b.jobs, i, i+1); job.unhealthy() {
				b.forgotten++
			}
		}
	}
}

// unhealthy leaves out a query in the foreground, whose error goes to whoever is waiting for it.
func (s summary) unhealthy() bool { return s.State == failed && s.ID != 0 }

// failures counts the background jobs that have ever failed.
func (b *Board) failures() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := b.forgotten
	for _, t := range b.jobs {
		if t.summary().unhealthy() {
			count++
		}
	}
	return count
}

func (b *Board) trackers() []*Tracker {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.jobs)
}
