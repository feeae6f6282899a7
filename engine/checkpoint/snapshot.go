package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// Snapshot is a checkpoint that has been written, and is not yet durable.
type Snapshot struct {
	Manifest Manifest
	// Bytes counts the state that it wrote.
	Bytes int64

	job     *Job
	files   []disk.File
	spills  []engine.SpillFile // stay open
	covered int                // bytes of entries that were waiting in the log
}

// Snapshot records the inputs, states and outputs after a batch. Commit must follow, and
// then Publish, before the next. After an error the run cannot go on.
func (r *Run) Snapshot(after *engine.Batch, why engine.CheckpointReason) (*Snapshot, error) {
	s := &Snapshot{job: r.job, covered: r.log.waiting(), Manifest: Manifest{
		Name: r.job.name, ID: r.last.ID, Batch: after.Number, Time: after.Time, Phase: Running, Notes: r.options.Notes,
	}}
	if why == engine.AtEnd {
		s.Manifest.Phase = Ended
	}
	if err := r.record(s, why); err != nil {
		_ = s.closeFiles() // the first error is the one to tell
		return nil, err
	}
	s.Manifest.Log = r.job.newFileNumber()
	r.log.moveTo(r.job.path(logPrefix, s.Manifest.Log))
	r.last = s.Manifest
	return s, nil
}

func (r *Run) record(s *Snapshot, why engine.CheckpointReason) error {
	for _, in := range r.graph.Inputs() {
		at, err := in.Position()
		if err != nil {
			return err
		}
		s.Manifest.Inputs = append(s.Manifest.Inputs, Input{in.Fingerprint(), in.Name, at})
	}
	if err := r.recordStates(s); err != nil {
		return err
	}
	return r.recordOutputs(s, why)
}

// recordStates saves none before the first batch or after the last.
func (r *Run) recordStates(s *Snapshot) error {
	for _, kept := range r.states {
		saved := State{Fingerprint: kept.Fingerprint, Label: kept.Label, Layouts: kept.Layouts}
		if err := s.noteSpill(kept); err != nil {
			return err
		}
		if s.Manifest.Batch > 0 && s.Manifest.Phase == Running {
			file, written, err := r.job.save(kept, r.options.Workers)
			if file != nil {
				s.files = append(s.files, file)
			}
			if err != nil {
				return err
			}
			saved, s.Bytes = kept.State, s.Bytes+written
		}
		s.Manifest.States = append(s.Manifest.States, saved)
	}
	return nil
}

// noteSpill makes a state that has moved to disk, or back, be saved whole.
func (s *Snapshot) noteSpill(kept *keptState) error {
	spilling, ok := kept.operator.(engine.Spilling)
	if !ok {
		return nil
	}
	spilled, err := spilling.BeginCheckpoint()
	if kept.Spill = spilled.Number; spilled.Moved {
		kept.File = 0
	}
	if spilled.File != nil && s.Manifest.Phase == Running {
		s.spills = append(s.spills, spilled.File)
	}
	return failed(err)
}

func (r *Run) recordOutputs(s *Snapshot, why engine.CheckpointReason) (err error) {
	for _, o := range r.graph.Outputs() {
		saved := Output{Key: o.Key, Label: o.Label}
		if log := r.outputLogs[o]; log != nil && why != engine.AtEnd {
			saved.Log = log.OutputLog
		}
		switch sink := o.Sink.(type) {
		case engine.StagingSink:
			if saved.Staged, err = sink.Stage(why); err != nil {
				return err
			}
		case engine.TransactionalSink:
			saved.Held = new(sink.Held())
		}
		s.Manifest.Outputs = append(s.Manifest.Outputs, saved)
	}
	return nil
}

// Commit makes the checkpoint durable. Batches may run meanwhile.
func (s *Snapshot) Commit() error {
	var err error
	for _, f := range s.spills {
		err = cmp.Or(err, f.Sync())
	}
	for _, f := range s.files {
		err = cmp.Or(err, f.Sync())
	}
	if err = cmp.Or(err, s.closeFiles()); err == nil && len(s.files) > 0 {
		err = s.job.disk.SyncFolder(s.job.dir)
	}
	if err != nil {
		return failed(err)
	}
	return s.job.commit(&s.Manifest)
}

func (s *Snapshot) closeFiles() (err error) {
	for _, f := range s.files {
		err = cmp.Or(err, f.Close())
	}
	return err
}

// Publish lets sinks show what a committed checkpoint covers.
func (r *Run) Publish(s *Snapshot) error {
	if r.log.size == 0 { // otherwise the covered entries have been written, together with a later one
		r.log.drop(s.covered)
	}
	for _, o := range r.graph.Outputs() {
		if sink, ok := o.Sink.(engine.StagingSink); ok {
			if err := sink.Publish(); err != nil {
				return err
			}
		}
		if log := r.outputLogs[o]; log != nil && s.Manifest.Phase == Running {
			if err := log.compact(s.Manifest.Batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// Stages reports whether any sink shows rows only once a checkpoint covers them.
func (r *Run) Stages() bool {
	return slices.ContainsFunc(r.graph.Outputs(), func(o *engine.OutputStream) bool {
		_, ok := o.Sink.(engine.StagingSink)
		return ok
	})
}

// Finish marks a job that has Ended as one never to run again. It comes after its sinks are closed, since
// a printer shows its result only then. The last snapshot needs a Commit first only if the run Stages.
// What other systems keep for the job is released.
func (r *Run) Finish() error {
	m := r.last
	released, err := ReleasersOf(r.graph.Streams()).Release(context.Background(), &m)
	for _, in := range m.Inputs {
		for i := range in.Marks {
			if slices.Contains(released, in.Marks[i].Holds) {
				in.Marks[i].Holds = ""
			}
		}
	}
	m.Phase, m.Outputs = Finished, slices.Clone(m.Outputs)
	for i := range m.Outputs {
		m.Outputs[i].Staged = nil
	}
	return cmp.Or(r.job.commit(&m), err)
}
