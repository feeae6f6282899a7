package guest

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/repl/runtime/footprint"
)

const (
	checkInterval = 20 * time.Millisecond
	// Once the heap has reached crowdedShare of the process's limit, no guest may hold more than modestBytes. The owner's jobs get the rest.
	crowdedShare, modestBytes = 0.7, 8 << 20
)

// chunkBytes bounds the values of one chunk, of which each worker may hold a few.
func (l Limits) chunkBytes() int { return int(l.Memory / 8) }

func (l Limits) checkSize(c *column.Chunk) error {
	if bytesOf(c) > l.chunkBytes() {
		return expr.ErrByteLimit
	}
	return nil
}

func (l Limits) timedOut() error {
	return fmt.Errorf("%w: its limit is %v; have the server's owner make it a materialized view, or raise --statement-timeout", ErrTimeout, l.Time)
}

// watchdog stops a job at its session's limits. It runs only while a batch does.
//
// State can be measured only between batches. Within one, the job is charged with all that the heap has gained and the owner's jobs have not.
type watchdog struct {
	session   *Session
	limits    Limits
	endless   bool
	footprint *footprint.Footprint
	abort     func(error)

	mu       sync.Mutex
	timer    *time.Timer
	since    time.Time     // when the job last began to work, or zero while it does not
	worked   time.Duration // before that
	measured int64         // after the last batch
	baseline int64         // the heap, less the owner's jobs, at the first check since then; or zero
}

func newWatchdog(j *Job, graph *engine.Graph) *watchdog {
	w := &watchdog{session: j.session, limits: j.session.Limits, endless: j.Endless, footprint: footprint.New(graph), abort: j.cancel}
	w.timer = time.AfterFunc(time.Hour, w.check)
	return w
}

func (w *watchdog) listen(e scheduler.Event) {
	switch e.(type) {
	case scheduler.BatchStarted:
		w.resume()
	case scheduler.BatchCompleted:
		w.pause()
		w.footprint.Measure()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.record(w.footprint.Estimate())
		if w.judge(0); w.endless {
			w.worked = 0
		}
	}
}

func (w *watchdog) record(bytes int64) {
	w.session.used.Add(bytes - w.measured)
	w.measured = bytes
}

// pause stops the clock, and returns resume.
func (w *watchdog) pause() (resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer.Stop(); !w.since.IsZero() {
		w.worked += time.Since(w.since)
	}
	w.since, w.baseline = time.Time{}, 0
	return w.resume
}

func (w *watchdog) resume() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
	w.timer.Reset(min(checkInterval, w.limits.Time-w.worked))
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		return
	}
	owners := w.session.Runtime.Footprint()
	if w.baseline == 0 {
		w.baseline = memlimit.WithGarbage() - owners
	}
	live, _ := memlimit.Live()
	if w.judge(max(0, live-owners-w.baseline)); w.worked+time.Since(w.since) >= w.limits.Time {
		w.abort(w.limits.timedOut())
	}
	w.timer.Reset(checkInterval)
}

// judge stops the job if it holds too much, given what it has gained within the batch.
func (w *watchdog) judge(gained int64) {
	if w.session.used.Load()+gained > w.limits.Memory {
		w.abort(fmt.Errorf("%w: a client's limit is %s; have the server's owner make it a materialized view, or raise --client-memory",
			ErrMemory, humanize.IBytes(uint64(w.limits.Memory))))
	} else if w.measured+gained > modestBytes {
		if live, limit := memlimit.Live(); float64(live) > crowdedShare*float64(limit) {
			w.abort(memlimit.ErrFull)
		}
	}
}

func (w *watchdog) close() {
	w.pause()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record(0)
}

// explained returns a job's error in a guest's terms.
func explained(err error) error {
	if errors.Is(err, memlimit.ErrFull) {
		return fmt.Errorf("%w: the server is near its memory limit, and keeps the rest for its views; try again later", ErrMemory)
	}
	return err
}
