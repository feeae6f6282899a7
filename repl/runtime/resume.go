package runtime

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/spool"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/stateid"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/setting"
)

// needsCheckpoint reports whether a statement, which has been bound, is to go on where it stopped. One that
// only fills or shows tables in memory from finite input must run again, and so does a SELECT at the prompt.
func (sc *Scope) needsCheckpoint(st ast.Statement, outputs []Output) bool {
	switch {
	case sc.checkpointDir() == "":
		return false
	case sc.keeping != nil:
		return sc.outlivesStatement(st) || xslices.Every(outputs, Output.isMetrics)
	case sc.rt.config.WarmRestarts:
		return sc.continuous(st)
	case outputs[0].isResult:
		return sc.ReadsExternal() && !sc.Interactive
	}
	return sc.readsStream() || !xslices.Every(outputs, func(o Output) bool { return o.inMemory() || o.isMetrics() })
}

// checkNotStreamed refuses to checkpoint a statement that reads a table in memory whose rows come from a stream.
func (sc *Scope) checkNotStreamed(st ast.Statement) error {
	if i := slices.IndexFunc(sc.inMemory, func(o *Object) bool { return o.streamed.Load() }); i >= 0 {
		return st.Pos().Errorf("%s is in memory and another job feeds it, so a checkpoint of this statement could not agree with that job's; "+
			"make %[1]s a plain VIEW, or write both INSERTs in one EXECUTE STATEMENT SET over such a view", sc.inMemory[i].Name)
	}
	return nil
}

// launchCheckpointed runs a pipeline from where an earlier run left it.
func (x *Execution) launchCheckpointed(p *pipeline) error {
	j := x.newJob(p)
	restore, err := x.planRestore(j, p)
	switch {
	case err != nil:
		return j.withPosition(err)
	case x.rt.config.Preview != nil:
		return nil
	}
	x.notifyAll(restore.Remarks)
	switch {
	case restore.Skip:
		return x.refill(p)
	case x.rt.config.WarmRestarts:
		x.allowRestart(j, p)
	default:
		j.pinned = p.scope.inMemory
	}
	return x.start(j, p)
}

// refill runs again the outputs of a finished job that go to tables in memory.
func (x *Execution) refill(finished *pipeline) error {
	p := &pipeline{statement: finished.statement, scope: finished.scope, streaming: finished.streaming}
	if p.outputs = xslices.Filter(finished.outputs, Output.inMemory); len(p.outputs) == 0 {
		return nil
	}
	if err := p.prepare(); err != nil {
		return err
	}
	return x.start(x.newJob(p), p)
}

// planRestore finds a job's checkpoint, decides how it goes on from there, and prepares both job and pipeline for that.
func (x *Execution) planRestore(j *Job, p *pipeline) (restore restart.RestorePlan, err error) {
	p.plan = p.asWritten
	planned, learnt := x.describeJob(p), &x.learnt
	if learnt.jobName == "" {
		if learnt.jobName, err = x.claim(planned, x.redact(j.Name)); err != nil {
			return restore, err
		}
	}
	saved, err := restart.LoadJob(x.checkpoints.Folder, learnt.jobName)
	if err == nil {
		err = x.checkHome(saved, p)
	}
	if err != nil {
		return restore, err
	}
	choice := restart.Choice{Policy: x.policy(), Gaps: learnt.gaps, Spell: x.speller().Spell}
	rules := restart.RulesFor(planned, saved, choice.Policy)
	if rules > learnt.rules.Needed() {
		return restore, errCurrentRules
	} else if p.plan, err = p.asWritten.WithRules(rules); err != nil {
		return restore, err
	}
	if x.warnOfRules(p) && rules == compat.FirstRelease && len(p.scope.inMemory) > 0 {
		learnt.rules.Predates(compat.MemoryTableTypes)
	}
	planned = x.describeJob(p)
	planned.Plan = restart.FindCarryover(planned, saved, choice.Policy)
	if carried, _ := restart.Compare(planned, saved).Decide(choice); carried.Rebuild || learnt.ranNarrow() { // no state is kept
		planned.Plan = p.plan
	}
	p.plan = planned.Plan
	edit := restart.Compare(planned, saved)
	if x.rt.config.Release {
		return restore, x.release(p, saved)
	} else if x.rt.config.Preview != nil {
		return restore, x.Results.Text(x.redact(edit.Preview(learnt.jobName, choice)))
	}
	if k := x.keeping; k != nil && saved != nil {
		k.changesRows = edit.Changed() || x.policy() == restart.Replay
	}
	if saved == nil && x.recalls() {
		return restore, errResample
	}
	if learnt.ranNarrow() { // the first attempt has shown nothing, and its state has the narrow types
		restore.Rebuild = true
	} else if restore, err = edit.Decide(choice); err != nil || restore.Skip {
		return restore, err
	}
	if restore.StartsOver {
		x.keeping.startsOver = true
	}
	for _, i := range restore.Refresh {
		if p.outputs[i].kind() == connectors.Volatile {
			p.plan = p.plan.WithCopy(i, physical.EmitCopy)
		} else {
			p.plan = p.plan.WithCopy(i, physical.EmitCopyOnce)
		}
		if spec := p.outputs[i].reconcile; spec != nil {
			spec.Refresh = true
		}
	}
	if _, nonReplayable := restart.NonReplayable(p.plan); nonReplayable || saved != nil && !learnt.ranNarrow() {
		p.widening, j.widening = nil, nil // rows may have been seen, or cannot be read again
	}
	planned.Plan = p.plan
	return restore, x.attachCheckpoint(j, p, restart.Compare(planned, saved), restore)
}

// policy returns what to do if the job does not fit its checkpoint.
func (x *Execution) policy() restart.Policy {
	chosen := restart.Policy(setting.OnChange.Of(x.Settings.Values))
	if chosen == restart.Refuse && x.keeping.adapts() {
		return restart.Adapt
	}
	return chosen
}

// release gives up what other systems keep for the inputs of a job, which may be new.
func (x *Execution) release(p *pipeline, saved *restart.Saved) error {
	if saved == nil {
		return x.Results.Text(x.redact(fmt.Sprintf("Job %s has no checkpoint.", x.learnt.jobName)))
	}
	instance, err := p.plan.Instantiate(x.notify)
	if err != nil {
		return err
	}
	released, err := checkpoint.ReleasersOf(xslices.Map(p.plan.Nodes(), instance.Stream)).Release(x.Context, saved.Saved())
	if err != nil {
		return err
	}
	what := cmp.Or(strings.Join(released, " and "), "nothing")
	return x.Results.Text(x.redact(fmt.Sprintf("Job %s has dropped %s.", saved.Name, what)))
}

// recalls reports whether the statement has taken an input's columns from a checkpoint.
func (x *Execution) recalls() bool {
	for key := range x.Inference.Inferred() {
		if _, ok := x.Inference.Recalled[key]; ok {
			return true
		}
	}
	return false
}

// describeJob completes a plan for a checkpoint.
func (x *Execution) describeJob(p *pipeline) restart.Job {
	planned := restart.Job{Statement: Digest(p.statement), Binding: x.learnt.rules, Home: x.home(), Hide: x.redact}
	if k := x.keeping; k != nil {
		planned.Statement = x.rt.workspace.signature(k.Definition)
	}
	for _, o := range p.scope.inMemory {
		if o.Kind == ast.MaterializedViewObject {
			planned.Views = append(planned.Views, o.Name)
		}
	}
	_, kept := x.Stdin.(*spool.Spool)
	planned.KeptPipe = kept && p.plan.FindInput(func(in *physical.Input) bool { return in.NonReplayable && !isStdin(in.Table.Info) }) == nil
	for i, o := range p.outputs {
		keeps, shows := x.needsWhole(o, p.plan.Outputs[i], p.ends())
		if keeps && shows {
			p.plan = p.plan.WithCopy(i, physical.EmitCopy)
		} else if keeps {
			p.plan = p.plan.WithCopy(i, physical.KeepCopy)
		}
		p.outputs[i].Label, p.outputs[i].reconcile = x.redact(o.Label), p.reconcileSpec(i)
		sink := restart.Sink{Place: placeDigest(o.place), Site: x.site(o.place.Path), Label: p.outputs[i].Label, Kind: o.kind(), Whole: keeps && shows}
		if spec := p.outputs[i].reconcile; spec != nil {
			sink.LogLayout = spec.Layout
		}
		planned.Sinks = append(planned.Sinks, sink)
	}
	planned.Plan = p.plan
	return planned
}

// redactLabels takes the secrets out of the labels that a checkpoint holds.
func (x *Execution) redactLabels(p *pipeline) {
	for _, stream := range xslices.Map(p.plan.Nodes(), p.instance.Stream) {
		stream.Label = x.redact(stream.Label)
		if in, ok := stream.Operator.(*engine.InputStream); ok {
			in.Name = x.redact(in.Name)
		}
	}
}

// needsWhole reports whether a checkpoint keeps an output's whole result, and whether this run's sink begins with it.
// The first must not depend on --once or on a terminal.
func (x *Execution) needsWhole(o Output, planned physical.Output, ends bool) (keeps, shows bool) {
	if o.mirrors {
		return planned.Updating || o.isMetrics(), true
	}
	if warm := x.rt.config.WarmRestarts; warm || !o.isResult {
		return o.inMemory() && o.kind() == connectors.Volatile && !warm, true
	}
	shows = x.Results.ShowsWhole(x.result(planned, openMode{ends: ends, checkpointed: true}))
	return shows || setting.Emit.Of(x.Settings.Values) == setting.Emit.Default && !showsAsItComes(planned), shows
}

func (o Output) kind() connectors.SinkKind {
	if o.place.Sink == connectors.Keyed && !o.TakesRemovals {
		return connectors.Appending
	}
	return o.place.Sink
}

// attachCheckpoint gives a job its checkpoint, and its outputs their keys.
func (x *Execution) attachCheckpoint(j *Job, p *pipeline, edit *restart.Edit, restore restart.RestorePlan) error {
	inferred, err := json.Marshal(x.Inference.Inferred())
	if err != nil {
		return err
	}
	if p.instance, err = p.plan.Instantiate(x.notify); err != nil {
		return err
	}
	x.redactLabels(p)
	restore, streamed := edit.Attach(p.instance, restore), xslices.Map(edit.Streamed(), p.instance.Input)
	x.notifyAll(restore.Remarks)
	c := &scheduler.Checkpointing{Interval: setting.CheckpointInterval.Of(x.Settings.Values), Forget: edit.Forgotten(restore), Rebuild: restore.Rebuild}
	if c.Notes, err = edit.Notes(restore, inferred); err != nil {
		return err
	}
	if c.Job, err = x.checkpoints.open(x.learnt.jobName, p.plan); err != nil {
		return err
	}
	for i := range p.outputs {
		p.outputs[i].key, p.outputs[i].resumed = edit.Output(i)
	}
	if !p.plan.WaitsForTime { // so the end of a pipe has nothing to release, and the next run may bring another
		for _, in := range streamed {
			in.Reopens = true
		}
	}
	j.savedAs, j.checkpoint = x.learnt.jobName, c
	j.restoresRows = edit.Resumes() && !x.rt.config.WarmRestarts && slices.ContainsFunc(p.outputs, Output.inMemory)
	j.forgetsGaps = x.mayForgetGaps() && c.Job.Saved() != nil
	if j.forgetsGaps && !restore.Rebuild {
		x.skipGaps(j.savedAs, streamed)
	}
	return nil
}

func (x *Execution) mayForgetGaps() bool {
	return x.policy() == restart.Reset || x.policy() == restart.Adapt
}

// skipGaps has sources of several partitions go on past a gap in some. Any other fails, and is then forgotten whole.
func (x *Execution) skipGaps(job string, inputs []*engine.InputStream) {
	for _, in := range inputs {
		if source, ok := in.Source.(connectors.GapSkipper); ok {
			source.SkipGaps(func(gap *connectors.Gap) { x.Notef("Job %s skips a gap in %s: %s.", job, gap.Input, gap.Cause) })
		}
	}
}

// gapIn returns the fingerprint of the input that a failure finds gone or changed, if any.
func gapIn(failure error) string {
	in, ok := errors.AsType[*engine.InputError](failure)
	if _, gap := errors.AsType[*connectors.Gap](failure); ok && gap {
		return in.Fingerprint
	}
	return ""
}

// reconcileSpec says what a checkpoint records of an output's sink, for a later replay to correct: the keys
// of a keyed sink, or the rows of a changelog. It returns nil for any other sink, and for a job that cannot replay.
func (p *pipeline) reconcileSpec(i int) *materialize.Reconcile {
	o, planned := p.outputs[i], p.plan.Outputs[i]
	if _, nonReplayable := restart.NonReplayable(p.plan); nonReplayable || o.kind() == connectors.Volatile {
		return nil
	}
	spec, recorded := &materialize.Reconcile{Input: planned.Types}, planned.Columns
	if o.Table != nil {
		recorded = p.scope.WrittenFields(o.Table)
	}
	switch {
	case o.kind() == connectors.Keyed:
		spec.Key, recorded = o.query.Key, xslices.Pick(recorded, o.query.Key)
	case !planned.Updating:
		return nil
	}
	spec.Layout = stateid.Digest(xslices.Map(recorded, func(f column.Field) string { return strings.ToLower(f.Name) + " " + stateid.TypeTag(f.Type) })...)
	return spec
}

// keyedPeers lists the other outputs that write to an output's keyed sink, if it is to be refreshed.
func (p *pipeline) keyedPeers(i int) []int {
	own := p.outputs[i]
	if !own.reconcile.Refresh || own.kind() != connectors.Keyed {
		return nil
	}
	return xslices.Filter(xslices.Range(0, len(p.outputs)), func(j int) bool {
		other := p.outputs[j]
		return j != i && placeDigest(other.place) == placeDigest(own.place) &&
			other.reconcile != nil && other.reconcile.Layout == own.reconcile.Layout && slices.Equal(other.reconcile.Key, own.reconcile.Key)
	})
}
