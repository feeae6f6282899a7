package parts

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// stagedState is what a checkpoint holds of a sink. Its names start from the sink's folder, which may therefore move.
type stagedState struct {
	Format string `json:"format"`
	Shape  string `json:"shape"`
	progress
	Open []savedInProgress `json:"open,omitempty"`
	// Finished are not to be published yet, and Ready is.
	Finished []pendingFile `json:"finished,omitempty"`
	Ready    renameSet     `json:"ready,omitzero"`
}

// progress is what must not be done twice.
type progress struct {
	// Written is set once the one file has been finished, and Ended once a finite result has.
	Written *writtenFile `json:"written,omitempty"`
	Ended   bool         `json:"ended,omitempty"`
}

type savedInProgress struct {
	Target   string        `json:"target"`
	Replaces bool          `json:"replaces,omitempty"`
	Body     durablePrefix `json:"body"`
	Waiting  durablePrefix `json:"waiting,omitzero"`
	Footer   []byte        `json:"footer,omitempty"`
	Begun    time.Time     `json:"begun"`
	Written  time.Time     `json:"written"`
}

// durablePrefix is the durable start of a file.
type durablePrefix struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// NeedsCheckpoint implements engine.CheckpointRequester.
func (s *Sink) NeedsCheckpoint() bool { return s.Endless && len(s.pending) > 0 }

// Stage implements engine.StagingSink.
func (s *Sink) Stage(why engine.CheckpointReason) ([]byte, error) {
	if why == engine.AtEnd || why == engine.AtStop && s.Endless {
		if err := s.finishAll(); err != nil {
			return nil, err
		}
	}
	if err := inParallel(s.open, (*inProgressFile).sync); err != nil {
		return nil, s.failed(err)
	}
	if s.unsyncedNames.Swap(false) {
		if err := s.Disk.SyncFolder(s.Folder); err != nil {
			return nil, s.failed(err)
		}
	}
	if s.Endless || s.Ended {
		s.ready.Drafts, s.pending = append(s.ready.Drafts, s.pending...), nil
	}
	state := stagedState{Format: s.Format, Shape: s.Shape, progress: s.progress, Finished: s.pending, Ready: s.ready}
	for _, d := range s.open {
		state.Open = append(state.Open, d.describe())
		s.obsolete, d.obsolete = append(s.obsolete, d.obsolete...), nil
	}
	s.deletable, s.obsolete = append(s.deletable, s.obsolete...), nil
	return json.Marshal(state)
}

func (d *inProgressFile) describe() savedInProgress {
	o := savedInProgress{
		Target: d.target, Replaces: d.replaces, Body: durablePrefix{d.body.name, d.body.size()},
		Footer: d.footer(), Begun: d.begun, Written: d.written,
	}
	if d.ungrouped != nil && d.ungrouped.size() > 0 {
		o.Waiting = durablePrefix{d.ungrouped.name, d.ungrouped.size()}
	}
	return o
}

// Recover implements engine.RecoverableSink.
func (s *Sink) Recover(ctx context.Context, from engine.Recovery) (int64, error) {
	if s.Bucket.during(ctx, s.Endless); s.Bucket != nil {
		s.Folder = from.Folder
	}
	s.prefix = hiddenPrefix + from.ID + "."
	state := stagedState{Format: s.Format, Shape: s.Shape}
	if len(from.Staged) > 0 {
		if err := json.Unmarshal(from.Staged, &state); err != nil {
			return 0, s.errorf("the checkpoint's record of it is not that of files; use a new checkpoint folder")
		}
	}
	if len(state.Open) > 0 && state.Format != s.Format {
		return 0, s.errorf("is half written as %s; run the query as it was and stop it, and then change the format", state.Format)
	}
	if err := s.restore(state); err != nil {
		return 0, err
	}
	switch reshaped := state.Format != s.Format || state.Shape != s.Shape; {
	case s.File != "":
		return from.Batch, s.resumeFile(reshaped)
	case reshaped:
		return from.Batch, s.finish(everyFile) // the edited query's rows go to parts of their own
	}
	return from.Batch, nil
}

// restore makes the folder and the sink as they were once the checkpoint had been published.
func (s *Sink) restore(state stagedState) error {
	needed := state.needed()
	keep := map[string]bool{}
	for _, e := range needed {
		if info, err := os.Stat(s.path(e.Name)); err != nil || info.Size() < e.Size {
			return s.errorf("its unfinished file %s is gone or cut short; put it back, or start again with a new checkpoint folder", e.Name)
		}
		keep[e.Name] = true
	}
	s.progress, s.pending, s.ready = state.progress, state.Finished, state.Ready
	for i := range s.ready.Drafts {
		s.ready.Drafts[i].maybePublished = true
	}
	if err := s.Publish(); err != nil {
		return err
	}
	for _, o := range state.Open {
		if err := s.reopen(o); err != nil {
			return err
		}
	}
	return s.failed(s.removeHidden(s.prefix, keep))
}

// needed returns the hidden files that must be there.
func (state stagedState) needed() (all []durablePrefix) {
	for _, o := range state.Open {
		if all = append(all, o.Body); o.Waiting.Size > 0 {
			all = append(all, o.Waiting)
		}
	}
	for _, d := range state.Finished {
		all = append(all, durablePrefix{d.Name, d.Size})
	}
	return all
}

func (s *Sink) reopen(o savedInProgress) error {
	stored := func(e durablePrefix) *tempFile {
		return &tempFile{set: &s.tempFileSet, name: e.Name, stored: e.Size, created: true}
	}
	d := &inProgressFile{target: o.Target, replaces: o.Replaces, body: stored(o.Body), begun: o.Begun, written: o.Written}
	if o.Waiting.Size > 0 {
		d.ungrouped = stored(o.Waiting)
	}
	if err := s.addOpen(d, o.Footer); err != nil {
		return err
	}
	return s.failed(d.eachTempFile(func(t *tempFile) error { return t.truncate(t.stored) }))
}
