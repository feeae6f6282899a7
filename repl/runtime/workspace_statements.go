package runtime

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
)

// keeping is what an Execution knows of a statement that the workspace may have to keep.
type keeping struct {
	workspace.Definition
	at ast.Span
	// previous is the entry that it replaces or goes on with, if any, and saved is that entry's checkpoint.
	previous *entry
	saved    *restart.Saved
	// resuming is set if the statement is that of previous, whose job is to start again.
	resuming bool
	// mirrors is set if it declares an alert or a table of metrics.
	mirrors bool
	// files are as in the Definition.
	files []string
	// startsOver is set if its job reads the kept pipe from its start again.
	startsOver bool
	// edited is set if its job's checkpoint was taken under another signature, and changesRows if that gave other rows.
	edited, changesRows bool
	// entry is set once it has been stored.
	entry *entry
}

// run is Execution.Run in a workspace.
func (w *openWorkspace) run(x *Execution, statement ast.Statement) error {
	var change func() error
	switch st := statement.(type) {
	case ast.Creation, *ast.Insert, *ast.StatementSet, *ast.Copy:
		change = func() error { return w.define(x, st) }
	case *ast.Drop:
		change = func() error { return w.drop(st) }
	case *ast.StartJob:
		change = func() error { return w.startJob(x, st) }
	case *ast.StopJob:
		change = func() error { return w.stopJob(st) }
	default:
		return x.executeUnlessDone(st)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	err := change()
	return cmp.Or(err, w.settle(x.Context))
}

// define runs a statement that may leave a definition.
func (w *openWorkspace) define(x *Execution, st ast.Statement) error {
	k := &keeping{Definition: w.definitionOf(x, st), at: st.Pos()}
	if c, isCreation := st.(ast.Creation); isCreation {
		if err := checkNoCredential(k.Definition, k.at); err != nil {
			return err
		} else if k.previous = w.find(k.Key()); w.repeats(x, k, *c.Head()) {
			return w.repeat(x, k.previous, *c.Head(), k.Settings)
		}
	} else if k.previous = w.jobWith(k.Text()); k.previous != nil {
		if maps.Equal(k.Settings, k.previous.Settings) {
			return w.repeat(x, k.previous, ast.Create{}, k.Settings)
		}
		k.Folder, x.dir = k.previous.Folder, k.previous.Folder.Find(w.path)
	}
	x.keeping, k.saved = k, w.savedJob(k.previous)
	err := x.executeUnlessDone(st)
	if k.entry != nil {
		x.noteSetUp(k.entry.object, true)
	}
	return err
}

func (w *openWorkspace) jobWith(text string) *entry {
	return w.first(func(e *entry) bool { return e.Kind == ast.JobObject && e.Text() == text })
}

// repeats reports whether a CREATE asks for what is there already.
func (w *openWorkspace) repeats(x *Execution, k *keeping, head ast.Create) bool {
	switch e := k.previous; {
	case e == nil || e.Kind != k.Kind || e.Text() != k.Text():
		return false
	case !head.OrReplace:
		return true
	case e.object.unusable != nil:
		return false
	case e.object.Rows != nil && e.Job == "": // OR REPLACE means to empty it, but a script that is run again must not undo its jobs' work
		return x.inScript() && w.first(func(job *entry) bool { return job.Job != "" && slices.Contains(job.Uses, e.Key()) }) != nil
	default:
		return e.Meaning() == k.Meaning()
	}
}

// repeat answers a statement that an entry has already: its job is started if need be, and becomes the client's.
func (w *openWorkspace) repeat(x *Execution, e *entry, head ast.Create, settings map[string]string) error {
	if e.object != nil && e.object.unusable != nil {
		return head.Name.Errorf("%w", e.object.unusable)
	}
	x.noteSetUp(e.object, false)
	if !e.running() { // it is about to take these from the session
		settings = maps.Clone(settings)
		maps.DeleteFunc(settings, func(name, _ string) bool { return takesFromRun(e.Definition, name) })
	}
	switch {
	case head.OrReplace && e.object.Rows != nil && e.Job == "":
		x.Notef("The %s keeps its rows, since a job uses it; DROP it first to start afresh.", e)
	case !maps.Equal(settings, e.Settings) && e.Job != "":
		x.Notef("The %s keeps the settings under which it was made; CREATE OR REPLACE changes them.", e)
	case !x.inScript() && (e.Job == "" || e.running()):
		x.Notef("The workspace has this %s already.", e.Kind)
	}
	switch {
	case e.Job == "":
		return nil
	case !e.running():
		if e.Metrics && e.object == nil { // the latest write to a series counts, in later runs too
			w.entries = append(slices.DeleteFunc(w.entries, func(other *entry) bool { return other == e }), e)
		}
		return w.resume(x, e)
	}
	if e.job.client.Store(x.Client); e.job.view == nil && len(e.Fills) == 0 {
		x.rt.hasOutput.Store(true)
	}
	return nil
}

// declare is Runtime.Declare, which first stores the object's definition if the workspace is to keep it.
func (x *Execution) declare(o *Object) error {
	k, w := x.keeping, x.rt.workspace
	if o.uses = x.uses; k == nil {
		return x.rt.Declare(o)
	}
	if k.entry == nil {
		if err := w.keep(x, k.Definition, o); err != nil {
			return err
		}
	}
	w.retire(k.previous, k.entry)
	return x.rt.Declare(o)
}

// keep stores the statement's definition, in the place of the previous one. Its object may be nil.
func (w *openWorkspace) keep(x *Execution, d workspace.Definition, o *Object) error {
	if d.Uses = x.uses; o != nil {
		if err := w.describeObject(x, &d, o); err != nil {
			return err
		}
	}
	e := &entry{Definition: d, object: o}
	if err := w.replace(x.keeping.previous, e); err != nil {
		w.release(o)
		return err
	}
	x.keeping.entry = e
	return nil
}

// retire ends the job and closes the journal of an entry that is no longer stored, unless its successor has taken them. Both may be nil.
func (w *openWorkspace) retire(e, successor *entry) {
	if e == nil {
		return
	}
	if e.stop(); e.job != nil && (successor == nil || successor.job != e.job) {
		w.rt.jobs.remove(e.job)
	}
	w.release(e.object)
}

func (w *openWorkspace) forget(e *entry) error {
	err := w.replace(e, nil)
	if err == nil {
		w.retire(e, nil)
	}
	return err
}

func (w *openWorkspace) drop(st *ast.Drop) error {
	if e := w.find(workspace.Key(st.Kind, st.Name.Name)); e != nil && e.Kind == st.Kind {
		if err := w.forget(e); err != nil {
			return err
		}
	}
	return w.rt.drop(st)
}

// startJob does what running the jobs' statements again would do.
func (w *openWorkspace) startJob(x *Execution, st *ast.StartJob) error {
	jobs, err := w.rt.jobsNamed(st.Span, st.Job)
	for _, j := range jobs {
		switch e := w.first(func(e *entry) bool { return e.job == j }); {
		case j.Running():
			x.Notef("Job %d (%s) is running already.", j.ID, j.Name)
		case e == nil:
			err = errors.Join(err, st.Errorf("the workspace has not kept this job; run its statement again"))
		default:
			err = errors.Join(err, w.repeat(w.rt.Begin(x.Context, x.Request), e, ast.Create{}, e.Settings))
		}
	}
	return err
}

// stopJob has the jobs stay stopped in later runs too or, for DROP JOB, forgets how far they had got.
func (w *openWorkspace) stopJob(st *ast.StopJob) (err error) {
	jobs, err := w.rt.jobsNamed(st.Span, st.Job)
	for _, j := range jobs {
		switch e := w.first(func(e *entry) bool { return e.job == j }); {
		case e == nil:
		case !st.Drop:
			e.stop()
			e.Stopped = true
		case e.object != nil:
			err = errors.Join(err, st.Errorf("this job belongs to the %s; DROP that instead", e))
		default:
			err = errors.Join(err, w.forget(e))
		}
	}
	return err
}
