package scheduler

import (
	"cmp"
	"math"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// The defaults of Config.
const (
	DefaultInterval = 250 * time.Millisecond
	// Workers wait for each other at the end of a batch, so each needs many morsels of it.
	leastBatchBytes, batchBytesPerWorker = 32 << 20, 16 << 20
	// A batch may make state many times its own size, and that can spill only between batches.
	batchesInMemory = 32
	// longBatch, in ordinary ones, is for state on disk.
	longBatch = 4
)

// Config says how a query runs. Only Rejects is required.
type Config struct {
	Clock    Clock         // systemClock by default
	Interval time.Duration // between ticks
	// BatchRows and BatchBytes bound what a batch takes from each source. Rows have no bound by default.
	BatchRows, BatchBytes int64
	Workers               int // all cores by default
	ConcurrentJobs        int // 1 by default
	// MemoryLimit, if set, is that of the process. A small one makes batches smaller.
	MemoryLimit int64
	// Seed, with the batch's number, decides RAND() and UUID(). Equal seeds give equal runs.
	Seed uint64
	engine.ReadPolicy
	Rejects   engine.Rejects
	Listeners []Listener
	// Checkpoint is nil for a query that keeps nothing.
	Checkpoint *Checkpointing
}

func (c Config) withDefaults() Config {
	if c.Clock == nil {
		c.Clock = systemClock{}
	}
	c.Interval = cmp.Or(c.Interval, DefaultInterval)
	c.Workers = cmp.Or(c.Workers, engine.Cores)
	c.BatchBytes = cmp.Or(c.BatchBytes, min(max(int64(c.Workers)*batchBytesPerWorker, leastBatchBytes), cmp.Or(c.MemoryLimit, math.MaxInt64)/batchesInMemory))
	c.ConcurrentJobs = cmp.Or(c.ConcurrentJobs, 1)
	return c
}

func (c Config) manual() bool {
	_, ok := c.Clock.(*ManualClock)
	return ok
}
