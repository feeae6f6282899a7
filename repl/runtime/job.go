package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/footprint"
	"github.com/streamsql/streamsql/repl/runtime/monitor"
	"github.com/streamsql/streamsql/repl/runtime/reject"
)

// Job is one run of a statement's graph. All that other sessions may read of it is set before it joins the jobList.
type Job struct {
	ID      int // counts background jobs from 1
	Name    string
	Finite  bool
	Graph   *engine.Graph
	Monitor *monitor.Monitor

	client     atomic.Pointer[Client] // changes when a script repeats the statement of a workspace's job
	at         ast.Span               // its statement
	background bool
	// streaming and readsStream are as in Scope.
	streaming, readsStream bool
	tables                 []*Object // that it writes to
	view                   *Object   // the materialized view or mirror that it keeps up to date, or nil
	follows                []*Object // the tables in memory that it reads
	readsStdin             bool
	writesOnlyMemory       bool
	widening               *widening // as in pipeline

	// checkpoint is nil if it keeps none, and savedAs is its name in the folder.
	checkpoint *scheduler.Checkpointing
	savedAs    string
	pinned     []*Object // tables in memory that must not change while it runs
	// restoresRows is set if its first new batch gives tables in memory the rows of earlier runs.
	restoresRows bool
	// forgetsGaps is set if a gap in an input, found before it has recovered, calls for another attempt.
	forgetsGaps bool
	gap         string // that input's fingerprint

	// restart starts its successor, which takes its number. It is nil without Config.WarmRestarts.
	restart     func(context.Context) error
	predecessor *Job
	restarting  atomic.Bool

	query     *scheduler.Query
	rejects   *reject.Handler
	footprint *footprint.Footprint
	stopping  atomic.Bool
	lagging   atomic.Bool // a workspace has started it, and it has yet to recover
	opening   atomic.Bool // it is lagging, and its sources have yet to start
	done      chan struct{}
	err       error       // set before done is closed
	reported  atomic.Bool // Failures has returned err
}

// run starts a job and, unless it is for the background, waits for it. The end of ctx stops
// that job gracefully. connect is called last of all that can fail, since it opens sinks.
func (x *Execution) run(ctx context.Context, j *Job, connect func() (*engine.Graph, error)) (err error) {
	if j.rejects, err = x.newRejects(j); err != nil {
		return err
	}
	if j.Graph, err = connect(); err != nil {
		return errors.Join(err, j.rejects.Close())
	}
	j.client.Store(x.Client)
	x.learnt.job, x.Inference.Restarter = j, j.widening
	j.Monitor, j.footprint = monitor.New(j.Graph, j.rejects.Counts), footprint.New(j.Graph)
	if x.Interactive || x.Display.IsTerminal() { // or nobody could see it
		j.Monitor.Diagnosis = new(x.diagnosis(j))
	}
	config := x.Settings.Scheduling()
	config.MemoryLimit = x.rt.memory.admit(j.Graph, x.Settings.Values)
	if config.Rejects, config.Checkpoint = j.rejects, j.checkpoint; x.rt.realTime() {
		config.Seed = rand.Uint64()
	} else {
		config.Clock = x.rt.config.Clock
	}
	config.Listeners = []scheduler.Listener{j.listen, x.diskWarnings(j)}
	if !j.background {
		listener, end := x.Display.Watch(j)
		defer end()
		config.Listeners = append(config.Listeners, listener)
	}
	x.rt.jobs.number(j)
	endObserving, recovered := x.observe(j, &config), make(chan struct{})
	config.Listeners = append(config.Listeners, j.onRecovery(func() { close(recovered) }))
	j.query, j.done = scheduler.NewQuery(j.Graph, config), make(chan struct{})
	x.rt.jobs.add(j)
	defer context.AfterFunc(ctx, j.stop)()
	failed := x.startQuery(j, recovered)
	go x.finish(j, endObserving, failed == nil)
	if j.background && failed == nil {
		if x.Interactive && !x.unattended {
			x.Notef("Job %d (%s) runs in the background; SHOW JOBS lists it, and STOP JOB %[1]d ends it.", j.ID, j.Name)
		}
		return nil
	}
	<-j.done
	x.rt.jobs.remove(j)
	switch {
	case j.err != nil || !j.Finite || !j.stopping.Load():
	case xslices.Every(j.Graph.Outputs(), func(o *engine.OutputStream) bool { return o.AtEnd }):
		x.Notef("Stopped early: the result is written only once all input has been read.")
	default:
		x.Notef("Stopped early: the result covers only the input read so far.")
	}
	return j.err
}

func (x *Execution) newRejects(j *Job) (*reject.Handler, error) {
	config := reject.Config{
		Settings: x.Settings, Speller: x.speller(), Finite: j.Finite, Retry: j.widening,
		DeadLetters: x.deadLetterPath(j), Checkpoint: j.checkpoint, Notef: x.Notef, Redact: x.redact, Shows: x.rt.realTime(),
	}
	if config.Job = j.savedAs; j.background {
		config.Job = cmp.Or(j.savedAs, x.redact(j.Name))
		config.Notef = func(format string, args ...any) {
			if others := x.rt.jobs.where(func(other *Job) bool { return other != j && other.background }); len(others) > 0 && x.rt.realTime() {
				format, args = "Job %s: "+format, append([]any{j.Name}, args...)
			}
			x.Notef(format, args...)
		}
	}
	if x.Interactive {
		config.Recent, config.Watched = &x.skipped, !j.background
	}
	if x.Interactive && j.background { // its notes come among those of other jobs
		config.Label = func() string { return fmt.Sprintf("Job %d (%s): ", j.ID, j.Name) }
	}
	return reject.New(config)
}

// listen is the first of the job's listeners, so the others find its status up to date.
func (j *Job) listen(e scheduler.Event) {
	switch e := e.(type) {
	case scheduler.BatchCompleted:
		j.Monitor.Observe(e)
		j.footprint.Measure()
		if err := j.rejects.EndBatch(e.BatchInfo); err != nil {
			j.query.Abort(err)
		}
	case scheduler.CheckpointCompleted:
		if e.Batch > 0 { // it covers some rows
			j.widening.Disable()
		}
	}
}

// onRecovery calls f once the job has recovered, and its tables in memory have their saved rows.
func (j *Job) onRecovery(f func()) scheduler.Listener {
	f = sync.OnceFunc(f)
	return func(e scheduler.Event) {
		_, checkpointed := e.(scheduler.CheckpointCompleted)
		if batch, ok := e.(scheduler.BatchCompleted); ok && !batch.Replayed || checkpointed && !j.restoresRows {
			f()
		}
	}
}

// startPatience is how long a workspace waits for one of its jobs, whose source or sink may be away, before it goes on to the rest.
const startPatience = 2 * time.Second

// errStoppedLagging is how a lagging job is stopped, since it may be waiting where no graceful stop can reach it.
var errStoppedLagging = errors.New("stopped before it had recovered")

func (x *Execution) startQuery(j *Job, recovered <-chan struct{}) error {
	if !j.background {
		return j.start(x.rt.holdStill(j.follows), recovered)
	} else if !x.unattended || j.forgetsGaps {
		return j.start(func() {}, recovered)
	}
	started := make(chan error, 1)
	j.lagging.Store(true)
	j.opening.Store(true)
	go func() {
		err := j.start(func() { j.opening.Store(false) }, recovered)
		j.lagging.Store(false)
		started <- err
	}()
	select {
	case err := <-started:
		return err
	case <-time.After(startPatience):
		x.Notef("Job %d (%s) has not caught up yet, and goes on trying.", j.ID, j.Name)
		return nil
	}
}

// start starts the query, and waits for its recovery if the next statement or attempt depends on that.
// It calls opened once the sources have started.
func (j *Job) start(opened func(), recovered <-chan struct{}) error {
	err := j.query.Start(context.Background())
	opened()
	if err == nil && (j.forgetsGaps || j.restoresRows || j.lagging.Load()) {
		select {
		case <-recovered:
		case <-j.query.Done():
			err = j.query.Wait()
		}
	}
	if errors.Is(err, errStoppedLagging) {
		return nil
	}
	if j.forgetsGaps {
		j.gap = gapIn(err)
	}
	return err
}

// finish waits for a job's query to end, releases what it held, and then marks the job done.
func (x *Execution) finish(j *Job, endObserving func(), started bool) {
	err := j.rejects.Explain(x.rt.memory.release(j, j.query.Wait(), x.speller()))
	if errors.Is(err, errStoppedLagging) {
		err = nil
	} else if err != nil && started {
		err = j.withPosition(err)
	}
	j.err = x.rt.Secrets.RedactError(errors.Join(err, j.rejects.Close()))
	endObserving()
	close(j.done)
	switch client := j.client.Load(); {
	case j.err == nil || !j.background || j.gap != "":
	case client.unattended && started:
		x.Notef("Warning: job %d (%s) stays defined, but has failed: %v%s", j.ID, j.Name, j.err, x.restartHint(j))
	case client.Interactive && x.Interactive && started: // nobody may press Enter for hours, and the job may be an alert
		if !j.reported.Swap(true) {
			x.Notef("%v%s", j.failure(), x.restartHint(j))
		}
	case client.JobFailed != nil:
		client.JobFailed(j.err)
	}
}

func (j *Job) failure() error { return fmt.Errorf("job %d (%s) failed: %w", j.ID, j.Name, j.err) }

// restartHint is a line to end the report of a job's failure with, if the job can be continued at the prompt.
func (x *Execution) restartHint(j *Job) string {
	if !x.Interactive || x.rt.workspace == nil || j == nil {
		return ""
	}
	return fmt.Sprintf("\nOnce that is put right, START JOB %d continues it.", j.ID)
}

// endedJob stands in the list of jobs for one that is not running.
func endedJob(name string, client *Client, failure error) *Job {
	j := &Job{Name: name, background: true, Graph: engine.NewGraph(), done: make(chan struct{}), err: failure}
	j.Monitor, j.query = monitor.New(j.Graph, nil), scheduler.NewQuery(j.Graph, scheduler.Config{})
	j.client.Store(client)
	close(j.done)
	return j
}

// withPosition gives a failure that has no position of its own that of its statement, if that is in a script.
func (j *Job) withPosition(err error) error {
	_, inRecord := errors.AsType[reject.RecordError](err)
	_, inSQL := errors.AsType[*ast.Error](err)
	if inRecord || inSQL || errors.Is(err, ErrAborted) || j.at.Source == nil || j.at.Source.Name == "" {
		return err
	}
	line, column := j.at.LineColumn()
	return fmt.Errorf("%s:%d:%d: %w", j.at.Source.Name, line, column, err)
}

func (j *Job) stop() {
	j.stopping.Store(true)
	if j.query.Stop(); j.lagging.Load() {
		j.query.Abort(errStoppedLagging)
	}
}

func (j *Job) stopAndWait() {
	j.stop()
	<-j.done
}

// Tick runs one batch now. If that ends the job, it also waits for the job's last output.
func (j *Job) Tick() {
	if err := j.query.Tick(); err != nil || j.query.Stopped() {
		<-j.done
	}
}

// Running reports whether the job has yet to end.
func (j *Job) Running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// State is "running", "failed", "stopped" or "finished".
func (j *Job) State() string {
	if j.Running() {
		return "running"
	}
	return j.outcome()
}

func (j *Job) outcome() string {
	switch {
	case j.err != nil:
		return "failed"
	case j.stopping.Load():
		return "stopped"
	}
	return "finished"
}
