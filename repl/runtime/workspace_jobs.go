package runtime

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/stateid"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
	"github.com/streamsql/streamsql/repl/setting"
)

// settle brings the jobs in line with the definitions, and then frees the files that none of those names. It starts each job whose
// signature is not the one that it was last tried with: all of them at first, and later those that use something which has changed.
func (w *openWorkspace) settle(ctx context.Context) error {
	for ctx.Err() == nil {
		e := w.first(func(e *entry) bool { return e.Job != "" && e.triedWith != w.signature(e.Definition) })
		if e == nil {
			break
		}
		x, journals := w.rt.Begin(ctx, w.request), w.journals()
		if len(e.Fills) > 0 && e.object == nil && !slices.ContainsFunc(e.Fills, func(j string) bool { return slices.Contains(journals, j) }) {
			x.Notef("The %s is dropped, with the table that it filled.", e)
			if err := w.forget(e); err != nil {
				return err
			}
		} else {
			w.restart(x, e)
		}
	}
	return w.prune()
}

// signature is a digest of all that a job's statement means: its own definition, and those of the names that it uses.
func (w *openWorkspace) signature(d workspace.Definition) string {
	meanings := []string{d.Meaning()}
	for _, key := range d.Uses {
		switch used := w.find(key); {
		case used == nil:
		case used.object.Rows != nil: // whatever fills it, the job reads its changes
			meanings = append(meanings, key, used.Journal)
		default:
			meanings = append(meanings, key, used.Meaning())
		}
	}
	return stateid.Digest(meanings...)
}

// restart starts an entry's job again for the client that it had, unless it has been stopped or has finished. A failure is only reported.
func (w *openWorkspace) restart(x *Execution, e *entry) {
	e.stop()
	e.triedWith = w.signature(e.Definition)
	switch saved := w.savedJob(e); {
	case e.Stopped, e.ReadsStdin && (e.job == nil || e.job.client.Load().unattended):
		w.listIdle(e, nil).stopping.Store(true)
	case saved != nil && saved.Finished() && !e.Metrics && (e.object == nil || saved.Notes.Statement == e.triedWith):
		w.listIdle(e, nil)
	default:
		if err := x.rt.Secrets.RedactError(engine.Guard(func() error { return w.resume(x, e) })); err != nil {
			x.Notef("Warning: the %s stays defined, but is not running: %v%s", e, err, x.restartHint(e.job))
		} else if next := x.keeping.entry.job; e.job != nil {
			next.client.Store(e.job.client.Load())
		}
	}
}

// resume runs an entry's statement as it was first run, so that its job goes on.
func (w *openWorkspace) resume(x *Execution, e *entry) (err error) {
	k := &keeping{Definition: e.Definition, previous: e, saved: w.savedJob(e), resuming: true}
	defer func() {
		if e.triedWith = w.signature(e.Definition); err != nil && k.entry == nil {
			w.listIdle(e, x.rt.Secrets.RedactError(err))
		}
	}()
	st, err := w.parse(e.Definition)
	if err != nil {
		return err
	} else if c, ok := st.(ast.Creation); ok {
		c.Head().OrReplace, c.Head().IfNotExists = true, false
	}
	if path := setting.DeadLetter.Of(x.Settings.Values); path != "" { // the job's folder may be another
		x.Settings, _ = x.Settings.With(option.Given{Name: setting.DeadLetter.Name, Value: x.absolute(path)})
	}
	if x.Settings, err = w.settingsOf(e.Definition, x.Settings); err != nil {
		return err
	}
	x.keeping, x.dir, k.at = k, e.Folder.Find(w.path), st.Pos()
	return x.execute(st)
}

func (e *entry) running() bool { return e.job != nil && e.job.Running() }

// stop ends an entry's job, which settle will start again unless the entry has gone.
func (e *entry) stop() {
	if e != nil && e.running() {
		e.job.stopAndWait()
		e.triedWith = ""
	}
}

// listIdle has SHOW JOBS list an entry whose job is not running.
func (w *openWorkspace) listIdle(e *entry, failure error) *Job {
	j := endedJob(e.Name, w.request.Client, failure)
	if j.predecessor = e.job; e.Kind != ast.TableObject {
		j.view = e.object
	}
	w.rt.jobs.number(j)
	w.rt.jobs.add(j)
	e.job = j
	return j
}

// outlivesStatement reports whether a statement, which has been bound, has a job for the workspace to keep. It does not depend on --once.
func (sc *Scope) outlivesStatement(st ast.Statement) bool {
	if sc.keeping.resuming || sc.readsStream() {
		return true
	}
	switch st.(type) {
	case *ast.Insert, *ast.StatementSet, *ast.CreateTable:
		return sc.streaming() || sc.once() && slices.ContainsFunc(sc.inMemory, func(o *Object) bool { return o.streamed.Load() })
	case *ast.Copy:
		return false
	}
	return len(sc.inMemory) > 0
}

// launch is Execution.launchCheckpointed for a job that the workspace keeps.
func (w *openWorkspace) launch(x *Execution, p *pipeline) (err error) {
	k := x.keeping
	k.Uses, k.Stopped, k.ReadsStdin, k.mirrors = x.uses, false, p.scope.readsStdin(), p.mirror() != nil
	k.Metrics = xslices.Every(p.outputs, Output.isMetrics)
	if err := cmp.Or(checkNoCredential(k.Definition, k.at), w.checkNoCycle(k)); err != nil {
		return err
	}
	if !p.scope.readsStream() { // it goes on following its tables until the process ends
		x.Settings, _ = x.Settings.With(option.Given{Name: setting.Once.Name, Value: "false"})
	}
	j := x.newJob(p)
	if x.learnt.jobName == "" {
		if x.learnt.jobName, err = w.claim(x, p, x.redact(j.Name)); err != nil {
			return err
		}
	}
	restore, err := x.planRestore(j, p)
	if err != nil {
		return j.withPosition(err)
	}
	x.notifyAll(restore.Remarks)
	if err := w.keepJob(x, j, p); err != nil {
		return err
	}
	e := k.entry
	if e.triedWith = w.signature(e.Definition); k.previous != nil {
		e.job, j.predecessor = k.previous.job, k.previous.job
	}
	oldSources := w.releasers[x.learnt.jobName]
	if !restore.Skip {
		w.releasers[x.learnt.jobName] = checkpoint.ReleasersOf(xslices.Map(p.plan.Nodes(), p.instance.Stream))
		err = x.start(j, p)
	}
	saved := w.savedJob(e)
	if x.policy() == restart.Adapt && saved != nil {
		w.releaseHolds(x.learnt.jobName, oldSources, k.saved.Saved(), saved.Saved())
	}
	if err != nil && (j.gap != "" || j.widening.Pending() || saved == nil || !saved.Began() || saved.Notes.Statement != e.triedWith) {
		w.releasers[x.learnt.jobName] = oldSources
		return w.takeBack(k, err)
	} else if err == nil && j.background && !restore.Skip {
		e.job = j
		return nil
	}
	if w.listIdle(e, err); err != nil && e.object != nil { // it has written rows, so it stays defined
		return errors.Join(err, x.declare(e.object))
	}
	return err
}

// takeBack restores the previous definition, after a failure that has left its checkpoint as it was.
func (w *openWorkspace) takeBack(k *keeping, failure error) error {
	e := k.entry
	if i := slices.Index(w.entries, e); k.previous == nil {
		w.entries = slices.Delete(w.entries, i, i+1)
	} else {
		w.entries[i] = k.previous
	}
	k.entry = nil
	w.release(e.object)
	return cmp.Or(failure, w.store())
}

// checkNoCycle refuses a view or table that would be computed from its own rows.
func (w *openWorkspace) checkNoCycle(k *keeping) error {
	uses := func(key string) []string {
		if e := w.find(key); e != nil && e.Job != "" { // whose Uses has those of the plain views that it reads
			return e.Uses
		}
		return nil
	}
	if k.Kind != ast.JobObject && slices.Contains(xslices.PostOrder(k.Uses, uses), k.Key()) {
		return k.at.Errorf("the %s would be computed from its own rows; give the new one another name", k.Definition)
	}
	return nil
}

// claim stops the job that the statement goes on with, if there is one, and returns the name of its checkpoint or of a new one.
func (w *openWorkspace) claim(x *Execution, p *pipeline, name string) (_ string, err error) {
	k := x.keeping
	if k.Kind == ast.JobObject && k.previous == nil {
		if k.previous, err = w.editedBy(x, p); err != nil {
			return "", err
		}
	}
	k.previous.stop()
	k.saved = w.savedJob(k.previous)
	k.edited = k.saved != nil && k.saved.Notes.Statement != w.signature(k.Definition)
	switch {
	case k.previous == nil || k.previous.Job == "":
	case k.saved != nil && k.saved.Finished() && (k.adapts() || k.Metrics):
	case k.Kind == ast.TableObject && !k.resuming && (p.outputs[0].inMemory() || k.previous.object.Rows != nil): // a new table starts empty
	default:
		return k.previous.Job, nil
	}
	k.saved, k.edited = nil, false
	taken := func(name string) bool { return w.first(func(e *entry) bool { return e.Job == name }) != nil }
	return restart.Unused(name, taken), w.prune() // so that it finds no files of an earlier job of that name
}

// adapts reports whether the job is that of a view or a mirror whose meaning has changed.
func (k *keeping) adapts() bool {
	return k != nil && k.edited && (k.Kind == ast.MaterializedViewObject || k.mirrors)
}

// editedBy returns the job of which a statement is a new version: one that has a sink and a source in common with it,
// and that is either not running or no longer in the script. A second job would write the same rows again.
func (w *openWorkspace) editedBy(x *Execution, p *pipeline) (*entry, error) {
	candidates := xslices.Filter(w.entries, func(e *entry) bool {
		return e.Kind == ast.JobObject && (x.inScript() && !x.InScript(digestOfText(e.SQL)) || !x.inScript() && !e.running())
	})
	saved, err := restart.FindEdited(x.describeJob(p), w.savedJobs(candidates))
	if saved == nil {
		return nil, err
	}
	x.Notef("This statement takes the place of job %s, which has the same source and sink.", saved.Name)
	return w.first(func(e *entry) bool { return e.Job == saved.Name }), nil
}

// keepJob stores the definition of a job that is about to start.
func (w *openWorkspace) keepJob(x *Execution, j *Job, p *pipeline) error {
	k, first := x.keeping, p.outputs[0]
	d := k.Definition
	if d.Job, d.Fills = x.learnt.jobName, nil; xslices.Every(p.outputs, Output.inMemory) && !first.creates {
		d.Fills = xslices.Map(j.tables, func(o *Object) string { return o.Rows.JournalName() })
	}
	if !first.creates {
		d.Name = d.Job
		return w.keep(x, d, nil)
	}
	if o := first.Table; o.Kind == ast.MaterializedViewObject {
		if o.AppendOnly, o.viewKeys = !p.plan.Outputs[0].Updating, p.plan.Outputs[0].Keys; k.suitsReadersOfPrevious(o) {
			o.inherit(k.previous.object)
		}
	}
	return w.keep(x, d, first.Table)
}

// suitsReadersOfPrevious reports whether the jobs that read a materialized view can simply
// take the changes that lead to its successor's rows. If it only grows, they could take none back.
func (k *keeping) suitsReadersOfPrevious(o *Object) bool {
	e := k.previous
	return e != nil && e.object.unusable == nil && o.hasColumnsOf(e.object) && slices.EqualFunc(o.viewKeys, e.Keys, slices.Equal) &&
		o.AppendOnly == e.AppendOnly && (!o.AppendOnly || k.saved != nil && !k.changesRows)
}
