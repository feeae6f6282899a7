package scheduler

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// errFinished ends the generator's loop when the query has no more to do.
var errFinished = errors.New("the query has finished")

// generatorEvent is one of the types below. The loop takes them while a batch runs, and
// keeps only the latest tick, so they do not pile up.
type generatorEvent interface{ generatorEvent() }

type (
	generateJobs        struct{ at time.Time }
	awaitIdle           struct{ idle chan<- struct{} }
	batchRequested      struct{}
	clearMetadata       struct{}
	doCheckpoint        struct{}
	clearCheckpointData struct{ err error }
	stopGracefully      struct{}
)

func (generateJobs) generatorEvent()        {}
func (awaitIdle) generatorEvent()           {}
func (batchRequested) generatorEvent()      {}
func (clearMetadata) generatorEvent()       {}
func (doCheckpoint) generatorEvent()        {}
func (clearCheckpointData) generatorEvent() {}
func (stopGracefully) generatorEvent()      {}

// jobGenerator decides when a batch begins and what it reads, and when a checkpoint is taken.
type jobGenerator struct {
	graph       *engine.Graph
	config      Config
	loop        *eventLoop[generatorEvent]
	scheduler   *jobScheduler
	receivers   *receiverTracker
	rate        *rateController
	tickSkipper tickSkipper
	checkpoints *checkpointer // nil if the query takes none

	ctx    context.Context // of run
	phase  phase
	replay []engine.Entry // the logged batches that are still to run again
	last   engine.Batch
	// inFlight is set from a batch's submission until its metadata is cleared and its checkpoint, if any, written.
	inFlight            bool
	tick                time.Time // the latest that no batch has served, or zero
	stopping, finishing bool
	drained             bool // it is stopping, and reads no more
	waiters             []chan<- struct{}
	// savedTables counts the loaded tables that a checkpoint covers. The stream waits while it is being taken.
	savedTables  int
	savingTables bool
}

// run returns what stopped the query, which is errFinished if all went well.
func (g *jobGenerator) run(ctx context.Context) error {
	g.ctx = ctx
	defer g.receivers.stop()
	if g.checkpoints != nil {
		defer g.checkpoints.background.Wait()
	} else if err := g.goLive(); err != nil {
		return err
	}
	g.loop.post(batchRequested{})
	return g.loop.run(ctx, g.handle)
}

func (g *jobGenerator) handle(e generatorEvent) (err error) {
	switch e := e.(type) {
	case generateJobs:
		g.tick = e.at
	case awaitIdle:
		g.waiters = append(g.waiters, e.idle)
	case batchRequested:
	case clearMetadata:
		err = g.clearMetadata()
	case doCheckpoint:
		g.inFlight, err = false, g.checkpoints.begin(&g.last, engine.WhileRunning)
	case clearCheckpointData:
		g.checkpoints.durable, err = true, e.err
	case stopGracefully:
		g.stop()
	}
	if err != nil || g.inFlight {
		return err
	}
	return g.proceed()
}

// clearMetadata ends a batch.
func (g *jobGenerator) clearMetadata() error {
	if g.checkpoints != nil {
		if err := g.checkpoints.awaitLog(); err != nil {
			return err
		}
	}
	if err := g.graph.Acknowledge(&g.last); err != nil {
		return err
	}
	g.inFlight = false
	g.graph.ClearMetadata()
	switch {
	case g.phase != live:
	case !g.last.Final && g.graph.LimitReached():
		g.graph.EndInputs()
		return g.generate(g.config.Clock.Now(), g.readsBetweenTicks)
	case g.graph.Done(): // with --once, input is exhausted without ending, and a listener may have taken more since
		g.stop()
	case g.checkpoints != nil && g.checkpoints.isDue():
		g.inFlight = true
		g.loop.post(doCheckpoint{})
	}
	return nil
}

func (g *jobGenerator) stop() {
	g.stopping = true
	g.receivers.stop()
}

// proceed starts the next batch, if one is due.
func (g *jobGenerator) proceed() error {
	busy := false
	if g.checkpoints != nil {
		if err := g.checkpoints.publish(); err != nil {
			return err
		}
		busy = g.checkpoints.busy()
	}
	unsavedTables := g.checkpoints != nil && g.phase == live && !g.finishing && g.graph.LoadedTables() > g.savedTables
	switch g.savingTables = g.savingTables && busy; {
	case busy && (g.phase != live || g.config.manual() || g.savingTables || unsavedTables):
		return nil
	case unsavedTables: // a replay of the stream's batches must not need their files, which may change
		g.savedTables, g.savingTables = g.graph.LoadedTables(), true
		return g.checkpoints.begin(&g.last, engine.WhileRunning)
	case g.phase == recovering:
		return g.recover()
	case g.phase == firstCheckpoint:
		return g.goLive()
	case g.phase == lastCheckpoint:
		return errFinished
	case g.finishing:
		return g.finish()
	case g.stopping:
		return g.drain()
	case !g.tick.IsZero():
		at := g.tick
		g.tick = time.Time{}
		if skips, err := g.tickSkipper.skips(at.Sub(g.last.Time), g.graph.Inputs()); err != nil {
			return err
		} else if skips {
			return g.proceed()
		}
		return g.generate(at, func(*engine.InputStream) bool { return true })
	case g.behind():
		return g.generate(g.config.Clock.Now(), g.readsBetweenTicks)
	}
	for _, idle := range g.waiters {
		close(idle)
	}
	g.waiters = nil
	return nil
}

// readsBetweenTicks reports whether an input is read between ticks.
func (g *jobGenerator) readsBetweenTicks(in *engine.InputStream) bool {
	return in.Finite || !g.config.manual()
}

func (g *jobGenerator) behind() bool {
	inputs := g.graph.Inputs()
	return len(inputs) == 0 || slices.ContainsFunc(inputs, func(in *engine.InputStream) bool {
		return g.readsBetweenTicks(in) && !in.Waiting() && in.Behind()
	})
}

// drain runs what receivers hold, which cannot be read again, and the tables that it waits for.
// Failing that, it runs an empty batch if operators have put off their updates.
func (g *jobGenerator) drain() error {
	hasBuffered, err := engine.AnyReady(g.receivers.inputs)
	switch {
	case err != nil:
		return err
	case !hasBuffered && !g.last.DeferOutput:
		return g.finish()
	}
	g.drained = !hasBuffered
	return g.generate(g.config.Clock.Now(), func(in *engine.InputStream) bool {
		return hasBuffered && (g.graph.Awaited(in) || slices.Contains(g.receivers.inputs, in))
	})
}

// generate cuts a batch from the inputs that take part, and submits its jobs.
func (g *jobGenerator) generate(at time.Time, included func(*engine.InputStream) bool) error {
	b := g.nextBatch(at)
	err := g.graph.Cut(b, func(in *engine.InputStream) (engine.Limit, bool) { return g.limit(in), included(in) })
	if err != nil {
		return err
	}
	b.Exhausted = g.graph.Done()
	if g.checkpoints == nil {
		b.DeferOutput = !b.Final && !g.drained && g.graph.OnlyFinalResultIsRead()
	} else if err := g.checkpoints.log(b); err != nil {
		return err
	}
	g.submit(b)
	return nil
}

func (g *jobGenerator) submit(b *engine.Batch) {
	g.last, g.inFlight = *b, true
	info := BatchInfo{Number: b.Number, Time: b.Time, Final: b.Final, Replayed: b.Replayed}
	g.scheduler.loop.post(jobSet{info, g.graph.Jobs(b)})
}

func (g *jobGenerator) nextBatch(at time.Time) *engine.Batch {
	number := g.last.Number + 1
	return &engine.Batch{
		Number:   number,
		Time:     slices.MaxFunc([]time.Time{batchTime(at), g.last.Time, g.graph.ZeroTime()}, time.Time.Compare),
		Previous: g.last.Time,
		Seed:     rand.NewPCG(g.config.Seed, uint64(number)).Uint64(),
		Workers:  g.config.Workers,
		Rejects:  g.config.Rejects,
		Context:  g.ctx,
	}
}

// batchTime drops what NOW() would not show.
func batchTime(at time.Time) time.Time { return at.Truncate(time.Millisecond) }

// limit leaves finite input, and any on a manual clock, to bounds that do not depend on timing.
func (g *jobGenerator) limit(in *engine.InputStream) engine.Limit {
	limit := engine.Limit{Rows: g.config.BatchRows, Bytes: g.config.BatchBytes}
	if g.graph.WantsLongBatches() { // only a backlog fills one, and then the rate matters more than the delay
		limit.Bytes *= longBatch
	} else if !in.Finite && !g.config.manual() && (limit.Rows == 0 || g.rate.rows < limit.Rows) {
		limit.Rows = g.rate.rows
	}
	return limit
}
