package runtime

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/repl/setting"
)

// pipeline is a statement that has been planned, and can run as a job.
type pipeline struct {
	statement ast.Statement
	scope     *Scope // that bound it
	outputs   []Output
	// plan is asWritten, as its checkpoint needs it, and instance is its latest run.
	plan, asWritten *planner.Plan
	instance        *physical.Instance
	// streaming is as in Scope, at the time of planning.
	streaming    bool
	checkpointed bool
	// widening is nil unless it is finite.
	widening *widening
	// predecessor is the job that Restart has stopped, whose place the next one takes.
	predecessor *Job
}

// runPipeline plans a statement and passes it to launch, in as many attempts as it takes.
func (x *Execution) runPipeline(st ast.Statement, launch func(*pipeline) error) error {
	return x.Retry(func(sc *Scope) error { return sc.attempt(st, launch) })
}

// Launch plans a statement in this scope and runs it, in one attempt.
func (sc *Scope) Launch(st ast.Statement) error { return sc.attempt(st, sc.launch) }

func (sc *Scope) attempt(st ast.Statement, launch func(*pipeline) error) error {
	p, err := sc.plan(st)
	if p == nil {
		return err
	}
	if w := sc.learnt.untried; w != nil && w.becomesText() { // text sorts and compares in its own way
		sc.Notef("%s: %v, so the column is read as text", w.place, w.mismatch.Cause)
	}
	if sc.planned, sc.learnt.untried = true, nil; p.finite() {
		p.widening = newWidening(sc.Results, p, sc.learnt.refused)
	}
	return launch(p)
}

// plan returns nil and no error for a CREATE with nothing to do.
//
// The first attempt binds the statement to the present contents of tables in memory, which tells
// what it reads. If that makes it continuous, the next attempt follows their changes.
func (sc *Scope) plan(st ast.Statement) (*pipeline, error) {
	_, isQuery := st.(*ast.QueryStatement)
	sc.inspecting = isQuery && !sc.Included
	mode := sc.learnt.reading
	if mode != snapshots {
		sc.read = sc.follower(st, mode == followAppendOnly)
	} else if _, isCopy := st.(*ast.Copy); (isQuery || isCopy) && sc.rt.workspace != nil && sc.inScript() && !sc.unattended {
		sc.read = sc.snapshotAfterBacklog
	}
	outputs, err := sc.BindOutputs(st)
	if err != nil || outputs == nil {
		return nil, err
	}
	checkpointed := sc.needsCheckpoint(st, outputs)
	if checkpointed && !sc.rt.config.WarmRestarts && sc.keeping == nil { // so that the plan is the same with --once, it never follows a table in memory
		if err := sc.checkNotStreamed(st); err != nil {
			return nil, err
		}
	} else if mode == snapshots && len(sc.inMemory) > 0 && (sc.continuous(st) || checkpointed) {
		return nil, errContinuous
	}
	p := &pipeline{statement: st, scope: sc, outputs: outputs, streaming: sc.streaming(), checkpointed: checkpointed}
	if err := p.prepare(); err != nil {
		return nil, err
	} else if mode == followChanges && p.plan.OutlivesTTL {
		return nil, errOutlivesTTL
	} else if err := p.checkRoom(); err != nil {
		return nil, err
	}
	return p, nil
}

// continuous reports whether a statement, which has been bound, keeps running as its tables change.
func (sc *Scope) continuous(st ast.Statement) bool {
	if sc.once() {
		return false
	}
	switch st := st.(type) {
	case *ast.QueryStatement:
		return st.EmitChanges || sc.readsStream()
	case *ast.CreateView, *ast.CreateAlert:
		return true
	case *ast.Copy:
		return sc.readsStream()
	}
	return sc.streaming()
}

// prepare plans the outputs, and checks that their sinks can take them.
func (p *pipeline) prepare() error {
	sc := p.scope
	settings := sc.Settings.Planning()
	settings.Env, settings.Checkpointed = sc.env(), p.checkpointed
	settings.OnlyFinal = xslices.Every(p.outputs, sc.wantsOnlyFinal)
	_, settings.StateMemory = memoryBounds(sc.Settings.Values)
	if p.checkpointed && sc.checkpoints != nil {
		settings.Sizes, settings.Choices = sc.checkpoints.planningBasis()
	}
	planned, err := planner.New(settings, xslices.Map(p.outputs, func(o Output) *plan.Query { return o.query })...)
	if err != nil {
		return WithSpan(err, p.outputs[0].at)
	}
	for i, o := range p.outputs {
		if err := sc.checkWritable(o, planned.Outputs[i], planned.Warnings); err != nil {
			return err
		}
	}
	p.plan, p.asWritten = planned, planned
	return nil
}

// wantsOnlyFinal reports whether nobody would see an output change, if its input is finite.
func (sc *Scope) wantsOnlyFinal(o Output) bool {
	if emit := setting.Emit.Of(sc.Settings.Values); o.isResult {
		return !o.query.EmitChanges && (emit == setting.Emit.Default || emit == "final")
	}
	return o.query.Final || o.inMemory() // a table in memory takes finite input as one transaction
}

var errRemovals = errors.New("this result changes as input arrives")

// checkWritable refuses a result that its sink cannot hold as the query asks.
func (sc *Scope) checkWritable(o Output, planned physical.Output, warnings []string) error {
	switch {
	case planned.Updating && !o.TakesRemovals:
		final := "SELECT it with " + sc.speller().Spell(setting.Emit.Name, "final")
		if planned.Finite {
			final = "write its final state to a file with COPY (SELECT …) TO 'path'"
		}
		why, first := "", "group by a window over a table with a watermark"
		if len(planned.Revisers) > 0 {
			why, first = ", since "+strings.Join(planned.Revisers, " and "), "leave that out"
		}
		return o.at.Errorf("%w%s, and %s cannot take a row back; %s, %s, or %s%s", errRemovals, why, o.Label,
			first, cmp.Or(o.Remedy, "write the changes with the format debezium-json"), final, xslices.Join(warnings, "", func(w string) string { return "\n" + w }))
	case planned.Order == physical.SortedWhole && !o.isResult:
		return o.at.Errorf("this input has no end, so %s can get its rows in no order but that of time; "+
			"begin ORDER BY with a rising time that has a watermark, or leave it out", o.Label)
	case o.vet != nil:
		return o.vet(planned)
	}
	return nil
}

// connect opens the sinks, and returns the graph that feeds them.
func (p *pipeline) connect(mode openMode) (_ *engine.Graph, err error) {
	if !mode.checkpointed { // or attachCheckpoint has done it
		if p.instance, err = p.plan.Instantiate(p.scope.notify); err != nil {
			return nil, err
		}
	}
	var targets []physical.Target
	for i, o := range p.outputs {
		mode.resumed, mode.ordinal = o.resumed, i
		sink, err := o.open(p.plan.Outputs[i], mode)
		if err != nil {
			for _, opened := range targets {
				_ = opened.Sink.Close(err) // the first error is the one to tell
			}
			return nil, WithSpan(err, o.at)
		}
		target := physical.Target{Label: o.Label, Sink: sink, Key: o.key, Check: o.check}
		if o.reconcile != nil {
			target.Reconcile, target.Peers = materialize.NewReconcile(*o.reconcile), p.keyedPeers(i)
		}
		targets = append(targets, target)
	}
	return p.instance.Graph(targets...), nil
}

func (p *pipeline) finite() bool {
	return !slices.ContainsFunc(p.plan.Outputs, func(o physical.Output) bool { return !o.Finite })
}

// ends reports whether its job ends by itself: it is finite, or stops at the input that is there.
func (p *pipeline) ends() bool { return p.finite() || p.scope.once() }

func (p *pipeline) labels() []string {
	return xslices.Map(p.outputs, func(o Output) string { return o.Label })
}

// launch runs a pipeline to its end or, if it is endless and nobody waits for its rows, starts it in the background.
func (x *Execution) launch(p *pipeline) (err error) {
	if !x.learnt.warned {
		x.warn(p)
		x.noteUnseen(p.statement)
		x.noteRawLines()
	}
	x.learnt.warned = false
	if o := p.mirror(); o != nil && (x.keeping == nil || !p.checkpointed) { // two must not stand for one name at once
		x.rt.stopView(x.rt.Catalog.namespace(o.Kind).Find(o.Name))
	}
	switch w := x.rt.workspace; {
	case x.keeping != nil && p.checkpointed:
		err = w.launch(x, p)
	case x.keeping != nil && !p.outputs[0].creates: // it defines nothing, so other sessions need not wait for it
		w.mu.Unlock()
		defer w.mu.Lock()
		err = x.start(x.newJob(p), p)
	case p.checkpointed && (!x.rt.config.WarmRestarts || !p.ends()):
		err = x.launchCheckpointed(p)
	case x.rt.config.Preview == nil:
		err = x.start(x.newJob(p), p)
	}
	if err != nil {
		return err
	}
	streamed := p.streaming || slices.ContainsFunc(p.scope.inMemory, func(o *Object) bool { return o.streamed.Load() })
	for _, o := range p.outputs {
		if !o.inMemory() && !x.unattended {
			x.rt.hasOutput.Store(true)
		}
		if o.Table != nil && streamed {
			o.Table.streamed.Store(true)
		}
	}
	if first := p.outputs[0]; first.creates {
		return x.declare(first.Table)
	}
	return nil
}

func (x *Execution) warn(p *pipeline) {
	if !p.checkpointed {
		x.warnOfRules(p)
	}
	x.notifyAll(slices.Concat(p.plan.Warnings, p.alertWarnings()))
}

func (x *Execution) newJob(p *pipeline) *Job {
	j := &Job{
		at: p.statement.Pos(), Finite: p.finite(), streaming: p.streaming, readsStream: p.scope.readsStream(),
		widening: p.widening, predecessor: p.predecessor, follows: p.scope.inMemory,
		writesOnlyMemory: xslices.Every(p.outputs, Output.inMemory), readsStdin: p.scope.readsStdin(),
	}
	j.background = !p.ends() && !x.rt.waitsFor(p.statement)
	var names []string
	for _, o := range p.outputs {
		if o.Table == nil {
			names = append(names, o.Label)
		} else if !slices.Contains(j.tables, o.Table) {
			names, j.tables = append(names, o.Table.Name), append(j.tables, o.Table)
		}
	}
	j.Name = strings.Join(names, ", ")
	if _, isView := p.statement.(*ast.CreateView); isView || p.mirror() != nil {
		j.view = j.tables[0]
	}
	return j
}

// waitsFor reports whether a statement runs in the foreground even if it is endless. A query does,
// unless the clock is manual: that moves only between statements, so the query would wait for ever.
func (rt *Runtime) waitsFor(st ast.Statement) bool {
	_, isQuery := st.(*ast.QueryStatement)
	return isQuery && rt.realTime()
}

func (x *Execution) start(j *Job, p *pipeline) error {
	return x.run(x.Context, j, func() (*engine.Graph, error) {
		return p.connect(openMode{ends: p.ends(), checkpointed: j.checkpoint != nil})
	})
}
