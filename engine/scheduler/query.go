package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
)

// Query is one run of a graph. Its methods are safe for concurrent use.
type Query struct {
	graph     *engine.Graph
	config    Config
	generator *jobGenerator

	ctx     context.Context // its cause is what ended the query
	cancel  context.CancelCauseFunc
	started atomic.Bool
	done    chan struct{}
	err     error // set before done is closed
}

// NewQuery returns a query that has not started.
func NewQuery(graph *engine.Graph, config Config) *Query {
	config = config.withDefaults()
	rate := newRateController(config.Interval)
	generator := &jobGenerator{graph: graph, config: config, loop: newEventLoop[generatorEvent](), rate: rate}
	generator.tickSkipper = newTickSkipper(graph.Untimed, config)
	generator.receivers = newReceiverTracker(graph.Inputs())
	generator.scheduler = &jobScheduler{
		graph: graph, config: config, loop: newEventLoop[jobSet](),
		bus:       &listenerBus{listeners: append(slices.Clone(config.Listeners), rate.listen, generator.tickSkipper.listen)},
		completed: func() { generator.loop.post(clearMetadata{}) },
	}
	q := &Query{graph: graph, config: config, generator: generator, done: make(chan struct{})}
	q.ctx, q.cancel = context.WithCancelCause(graph.Outages.Context(context.Background()))
	return q
}

// Start starts the inputs, and then runs the query in the background until its input
// ends, its outputs are done, it fails or it is stopped. The end of ctx aborts it. If an
// input cannot start, the query is stopped and its sinks are closed.
//
// On a ManualClock, Start also waits for the finite input to be read, so that what
// follows does not race with it. Errors in that are left to Wait.
func (q *Query) Start(ctx context.Context) error {
	if q.started.Swap(true) {
		return errors.New("the query has already been started")
	}
	detach := context.AfterFunc(ctx, func() { q.Abort(context.Cause(ctx)) })
	if err := engine.Guard(q.open); err != nil {
		detach()
		q.cancel(err)
		q.close()
		return q.err
	}
	go func() {
		q.run()
		detach()
		q.close()
	}()
	if q.config.manual() {
		q.awaitIdle()
	}
	return nil
}

// open starts the graph, from the checkpoint if there is one.
func (q *Query) open() (err error) {
	for _, o := range q.graph.Outputs() {
		if sink, ok := o.Sink.(engine.ConnectingSink); ok {
			if err := sink.Connect(q.ctx); err != nil {
				return err
			}
		}
	}
	g := q.generator
	start := func() error { return q.graph.Start(q.ctx, batchTime(q.config.Clock.Now()), q.config.ReadPolicy) }
	if q.config.Checkpoint == nil {
		return start()
	}
	committed := func(err error) { g.loop.post(clearCheckpointData{err}) }
	if g.checkpoints, err = newCheckpointer(q.ctx, q.graph, q.config, g.scheduler.bus, committed); err != nil {
		return err
	}
	saved := g.checkpoints.run.Last()
	g.phase, g.replay, g.last = recovering, q.config.Checkpoint.Job.Logged(), engine.Batch{Number: saved.Batch, Time: saved.Time}
	if saved.Phase != checkpoint.Running {
		g.phase = lastCheckpoint // its sinks have only to finish publishing
	} else if err := start(); err != nil {
		return err
	}
	return g.checkpoints.run.Recover(q.ctx)
}

// run returns when every role has stopped. The first to return stops the others.
func (q *Query) run() {
	var roles sync.WaitGroup
	start := func(role func(context.Context) error) {
		roles.Go(func() { q.cancel(engine.Guard(func() error { return role(q.ctx) })) })
	}
	start(q.generator.run)
	start(q.generator.scheduler.run)
	if !q.config.manual() {
		start(func(ctx context.Context) error {
			timer := recurringTimer{q.config.Clock, q.config.Interval}
			return timer.run(ctx, func(at time.Time) { q.generator.loop.post(generateJobs{at}) })
		})
	}
	roles.Wait()
}

func (q *Query) close() {
	failure := context.Cause(q.ctx)
	if errors.Is(failure, errFinished) {
		failure = nil
	}
	q.err = q.graph.Close(failure)
	if c := q.generator.checkpoints; c != nil {
		q.err = c.close(q.err)
	}
	close(q.done)
}

// Tick runs one batch at the clock's present time, and waits for it. It is for a query
// that has started on a ManualClock. If the query has stopped, it returns what Wait does.
func (q *Query) Tick() error {
	q.post(generateJobs{q.config.Clock.Now()})
	if q.awaitIdle() {
		return nil
	}
	return q.err
}

// awaitIdle waits until no batch is running or due, or else the query has stopped.
func (q *Query) awaitIdle() bool {
	idle := make(chan struct{})
	q.post(awaitIdle{idle})
	select {
	case <-idle:
		return true
	case <-q.done:
		return false
	}
}

func (q *Query) post(e generatorEvent) {
	if q.ctx.Err() == nil {
		q.generator.loop.post(e)
	}
}

// Stop asks the query to finish its batch, run what its receivers hold, commit and close
// its sinks. It closes no windows, and does not wait.
func (q *Query) Stop() { q.post(stopGracefully{}) }

// Abort makes the query fail with cause, in the middle of a batch if need be. It does not wait.
func (q *Query) Abort(cause error) { q.cancel(cause) }

// Stopped reports whether Done is closed.
func (q *Query) Stopped() bool {
	select {
	case <-q.done:
		return true
	default:
		return false
	}
}

// Done is closed when the query has stopped and its sinks are closed.
func (q *Query) Done() <-chan struct{} { return q.done }

// Wait waits for the query to stop, and returns its first error.
func (q *Query) Wait() error {
	<-q.done
	return q.err
}
