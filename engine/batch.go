package engine

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Batch is one step of a query: what every operator may know about it.
type Batch struct {
	Number int64 // from 1
	// Time is what NOW() returns, and Previous what it returned in the batch before.
	Time, Previous time.Time
	Seed           uint64 // of RAND() and UUID()
	// Final is set when all input ends with this batch. A stop does not set it.
	Final bool
	// Exhausted is set when the run has no more to read after this batch, even if its input has not ended: see ReadPolicy.Once.
	Exhausted bool
	// Backlog is set if an input has more at hand than this batch takes, or is a DerivedSource with a backlog upstream.
	Backlog bool
	// DeferOutput is set if nobody will look at the result until after a later batch,
	// so that an operator may put off its updates.
	DeferOutput bool
	// Replayed is set if an earlier run read the batch's input. Its Number may then repeat.
	Replayed bool
	// Workers is the same for every batch of a run.
	Workers int
	Rejects Rejects
	// Context ends when the query is aborted, and with it any wait for another system.
	Context context.Context
	// Logged, if set, returns once the batch is durably in the log. No sink gets its rows before.
	Logged func() error

	// hypothetical marks a batch that never runs, in which every watermark is Time: see Frontier.Passes.
	hypothetical bool
	// preview marks a batch that only copies of operators run, in which all input ends: see Preview.
	preview bool
}

// Task is one part of some work, and the worker that does it.
// Each worker does one task at a time, in rising order of parts.
type Task struct{ Worker, Part int }

// Emit receives a chunk, which it may only read, and only until it returns.
type Emit func(*column.Chunk) error

// Delta is a stream's change in one batch. Each part must be read exactly once, within
// one call of Batch.Run, since reading may update state. Rows count as ordered by part,
// but a removal may come before the addition that it cancels.
type Delta struct {
	Parts int
	Read  func(Task, Emit) error
}

// Cores is how many workers keep the machine busy. It stays the same when a terminal adds a thread for its keys.
var Cores = runtime.GOMAXPROCS(0)

// RunTasks calls do for each part, on so many workers, and waits. After an error or a panic no more
// parts start, and the error of the lowest part is returned, so that it does not depend on timing.
func RunTasks(workers, parts int, do func(Task) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failure  error
		failedAt = parts
	)
	work := func(worker int) {
		for {
			part := int(next.Add(1)) - 1
			if part >= parts {
				return
			}
			if err := Guard(func() error { return do(Task{worker, part}) }); err != nil {
				next.Store(int64(parts))
				mu.Lock()
				if part < failedAt {
					failure, failedAt = err, part
				}
				mu.Unlock()
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, parts); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return failure
}

// Run is RunTasks on the batch's workers. It starts no task once the query has been aborted.
func (b *Batch) Run(parts int, do func(Task) error) error {
	return RunTasks(b.Workers, parts, func(t Task) error {
		if b.Context != nil && b.Context.Err() != nil {
			return context.Cause(b.Context)
		}
		return do(t)
	})
}

// Drain reads all of d, on all workers.
func (b *Batch) Drain(d Delta, each func(Task, *column.Chunk) error) error {
	return b.Run(d.Parts, func(t Task) error {
		return d.Read(t, func(c *column.Chunk) error { return each(t, c) })
	})
}

// PerWorker holds one T for each worker, made when that worker first needs it.
type PerWorker[T any] struct {
	New   func() *T
	slots []*T
}

// Prepare makes room for a batch's workers. It must be called before they start.
func (p *PerWorker[T]) Prepare(b *Batch) {
	p.slots = append(p.slots, make([]*T, max(0, b.Workers-len(p.slots)))...)
}

// Of returns the T of a task's worker.
func (p *PerWorker[T]) Of(t Task) *T {
	if p.slots[t.Worker] == nil {
		p.slots[t.Worker] = p.New()
	}
	return p.slots[t.Worker]
}

// All returns every T made so far. No worker may be calling Of.
func (p *PerWorker[T]) All() []*T {
	return xslices.Filter(p.slots, func(slot *T) bool { return slot != nil })
}
