package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// Options say how a run goes on from a job's last checkpoint.
type Options struct {
	Notes json.RawMessage
	// Forget has the fingerprints of states and inputs that are to start afresh.
	Forget []string
	// Rebuild starts all state empty, and inputs from their origins.
	Rebuild bool
	Workers int
	Now     time.Time
}

// Run is a job while a graph runs it. Its methods are called one at a time, between batches unless they say otherwise.
type Run struct {
	job        *Job
	graph      *engine.Graph
	options    Options
	last       Manifest // the last checkpoint taken, or else what a new job starts from
	states     []*keptState
	log        *batchLog
	outputLogs map[*engine.OutputStream]*outputLog
}

// Resume gives a graph that has not started the job's state and positions. It changes
// nothing on disk. A job can be resumed once, and the Run must be closed.
func (j *Job) Resume(ctx context.Context, graph *engine.Graph, options Options) (*Run, error) {
	r := &Run{job: j, graph: graph, options: options, outputLogs: map[*engine.OutputStream]*outputLog{}}
	r.last = Manifest{Name: j.name, ID: strings.ToLower(rand.Text()), Phase: Running}
	if j.saved != nil {
		r.last = *j.saved
	}
	r.log = newBatchLog(j.disk, j.path(logPrefix, j.newFileNumber()))
	if r.last.Phase != Running {
		return r, nil
	}
	for _, stream := range graph.Streams() {
		if err := r.resume(ctx, stream); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Run) resume(ctx context.Context, stream *engine.DStream) error {
	kept := func(fingerprint string) bool {
		return fingerprint == stream.Fingerprint && !slices.Contains(r.options.Forget, fingerprint)
	}
	if reader, ok := stream.Operator.(engine.ExternalReader); ok {
		reader.UseLog(r.newOperatorLog(stream))
	}
	switch operator := stream.Operator.(type) {
	case *engine.InputStream:
		if i := slices.IndexFunc(r.last.Inputs, func(in Input) bool { return kept(in.Fingerprint) }); i >= 0 {
			return operator.Resume(&r.last.Inputs[i].Position, r.options.Rebuild)
		}
		return operator.Resume(nil, false)
	case engine.Durable:
		s := &keptState{operator: operator, parts: operator.Track()}
		if i := slices.IndexFunc(r.last.States, func(s State) bool { return kept(s.Fingerprint) }); i >= 0 && !r.options.Rebuild {
			s.State = r.last.States[i]
		}
		layouts := operator.StateLayouts()
		if err := r.job.checkLayouts(s.State, layouts); err != nil {
			return err
		}
		s.Fingerprint, s.Label, s.Layouts = stream.Fingerprint, stream.Label, layouts
		r.states = append(r.states, s)
		if spilling, ok := operator.(engine.Spilling); ok {
			if err := spilling.UseFolder(spillFolder{r.job}, s.Spill); err != nil {
				return err
			}
		}
		err := r.job.load(ctx, s, r.options.Workers)
		if expiring, ok := operator.(engine.Expiring); ok && err == nil {
			expiring.StartTTL(r.options.Now)
		}
		return err
	case engine.Stateful:
		return fmt.Errorf("internal error: the state of %s cannot be saved; please report it with the query", stream.Label)
	}
	return nil
}

// Last returns the last checkpoint that was taken or, before any, the one that the run goes on from.
func (r *Run) Last() *Manifest { return &r.last }

// Recover syncs what the last run left, since that run may have been killed before
// it could, and then brings each sink in line with it. The graph must have started.
func (r *Run) Recover(ctx context.Context) error {
	if err := disk.MakeFolder(r.job.disk, r.job.dir, folderMode); err != nil {
		return failed(err)
	}
	if err := r.job.disk.SyncFolder(r.job.dir); err != nil {
		return failed(err)
	}
	for _, e := range r.job.maybeUnsynced { // a second sync would not report that the first had lost them
		if err := r.log.add(e); err != nil {
			return err
		}
	}
	if err := r.log.flush(); err != nil {
		return err
	}
	for _, o := range r.graph.Outputs() {
		if err := r.recoverSink(ctx, o); err != nil {
			return err
		}
		if err := r.recoverOutputLog(o); err != nil {
			return err
		}
	}
	r.job.logged, r.job.maybeUnsynced = nil, nil
	return nil
}

func (r *Run) recoverSink(ctx context.Context, o *engine.OutputStream) error {
	lastLogged := r.last.Batch + int64(len(r.job.logged))
	committed := max(r.last.Batch, lastLogged-1) // a batch is logged only after the one before is committed
	sink, ok := o.Sink.(engine.RecoverableSink)
	if !ok {
		o.Held = committed
		return nil
	}
	from := engine.Recovery{ID: r.last.ID + "-" + shortHash(o.Key), Batch: r.last.Batch, Committed: committed, Documents: sinkDocuments{r.job, o.Key}, Folder: r.job.dir}
	if i := slices.IndexFunc(r.last.Outputs, func(saved Output) bool { return saved.Key == o.Key }); i >= 0 {
		from.Staged, from.Held = r.last.Outputs[i].Staged, r.last.Outputs[i].Held
	}
	held, err := sink.Recover(ctx, from)
	if err == nil && held > lastLogged {
		return fmt.Errorf("%s holds batch %d, but the checkpoint %s ends at batch %d, so rows would be written twice; "+
			"use the latest copy of the checkpoint", o.Label, held, r.job.dir, lastLogged)
	}
	o.Held = max(held, r.last.Batch)
	return err
}

// recoverOutputLog comes once it is known which batches the output's sink holds.
func (r *Run) recoverOutputLog(o *engine.OutputStream) error {
	logger, ok := o.Parent.Operator.(engine.OutputLogger)
	if !ok || r.last.Phase != Running {
		return nil
	}
	layout, keyed := logger.Layout()
	log := r.job.newOutputLog(outputPrefix+shortHash(o.Key+layout), keyed, o.Held)
	r.outputLogs[o] = log
	logger.UseLog(log)
	var saved OutputLog
	if i := slices.IndexFunc(r.last.Outputs, func(o Output) bool { return o.Log.File == log.File }); i >= 0 {
		saved = r.last.Outputs[i].Log
	}
	return log.recover(saved.Batch)
}

// Log adds a batch that has just been cut. Until its jobs have ended, anyone
// may call durable, which returns once the batch and those before it would survive a crash.
func (r *Run) Log(b *engine.Batch) (durable func() error, hasInput bool, err error) {
	entry := r.graph.Entry(b)
	return sync.OnceValue(func() error {
		err := r.log.flush()
		if err == nil {
			r.graph.Logged()
		}
		return err
	}), entry.HasInput(), r.log.add(entry)
}

// longestLog bounds the input that is written ahead, and with it what recovery holds in memory.
const longestLog = 256 << 20

// Overdue reports whether a checkpoint is needed, however recent the last.
func (r *Run) Overdue() bool {
	return r.log.size > longestLog || slices.ContainsFunc(r.graph.Inputs(), r.hasJustEnded) ||
		slices.ContainsFunc(r.states, func(s *keptState) bool { return requestsCheckpoint(s.operator) }) ||
		slices.ContainsFunc(r.graph.Outputs(), func(o *engine.OutputStream) bool { return requestsCheckpoint(o.Sink) })
}

// hasJustEnded reports whether an input has ended since the last checkpoint, in a job
// that goes on without end. Once a checkpoint says so, the input may be deleted, or taken out of the query.
func (r *Run) hasJustEnded(in *engine.InputStream) bool {
	return in.Ended() && slices.ContainsFunc(r.graph.Inputs(), func(other *engine.InputStream) bool { return !other.Finite }) &&
		slices.ContainsFunc(r.last.Inputs, func(saved Input) bool { return saved.Fingerprint == in.Fingerprint() && !saved.Ended })
}

func requestsCheckpoint(operatorOrSink any) bool {
	requester, ok := operatorOrSink.(engine.CheckpointRequester)
	return ok && requester.NeedsCheckpoint()
}

// Close lets go of the job's files.
func (r *Run) Close() {
	r.log.close()
	for _, log := range r.outputLogs {
		log.close()
	}
}
