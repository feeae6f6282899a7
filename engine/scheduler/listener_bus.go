package scheduler

import (
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// Listener hears a query's events, in order and one at a time. The query waits for it, so
// it must be quick, and must not call Wait or Tick. It may keep an event, but not change it.
type Listener func(Event)

// Event is one of the types below.
type Event interface{ event() }

type (
	// BatchStarted comes before the batch's first job.
	BatchStarted struct{ BatchInfo }
	// BatchCompleted says that every output has committed. A batch that fails has none.
	BatchCompleted struct {
		BatchInfo
		Inputs []InputInfo        // in the order of Graph.Inputs
		States []StateInfo        // in the order of Graph.Streams
		Tables []engine.StateSize // for each of Graph.Outputs, or zero unless it has an engine.TableSink
	}
	// CheckpointCompleted says that the state after a batch is durable, and how many Bytes of it were written.
	CheckpointCompleted struct {
		Batch, Bytes int64
		Took         time.Duration
	}
)

func (BatchStarted) event()        {}
func (BatchCompleted) event()      {}
func (CheckpointCompleted) event() {}

// BatchInfo describes a batch. Completed is zero while it runs.
type BatchInfo struct {
	Number             int64
	Time               time.Time
	Final, Replayed    bool
	Started, Completed time.Time
}

// SchedulingDelay is how long after its time the batch started.
func (b BatchInfo) SchedulingDelay() time.Duration { return b.Started.Sub(b.Time) }

// ProcessingDelay is how long its jobs took.
func (b BatchInfo) ProcessingDelay() time.Duration { return b.Completed.Sub(b.Started) }

// InputInfo is how an input stands after a batch.
type InputInfo struct {
	engine.InputStatus
	BatchRecords int64
}

// StateInfo is the size of what a stateful stream keeps.
type StateInfo struct {
	Stream *engine.DStream
	engine.StateSize
}

// Records returns the number of records that the batch read.
func (e BatchCompleted) Records() (records int64) {
	for _, in := range e.Inputs {
		records += in.BatchRecords
	}
	return records
}

// StateSize returns the size of all state.
func (e BatchCompleted) StateSize() (size engine.StateSize) {
	for _, s := range e.States {
		size = size.Plus(s.StateSize)
	}
	for _, table := range e.Tables {
		size = size.Plus(table)
	}
	return size
}

// listenerBus delivers events as they are posted, so it has no queue to bound and drops none.
type listenerBus struct {
	mu        sync.Mutex
	listeners []Listener
}

func (bus *listenerBus) post(e Event) {
	bus.mu.Lock()
	defer bus.mu.Unlock()
	for _, listener := range bus.listeners {
		listener(e)
	}
}
