package restart

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
)

// Edit is how a job differs from the one that wrote its checkpoint.
type Edit struct {
	job   Job
	saved *Saved // nil for a new job
	now   Notes
	// kept and added are parts of the job, and lost are parts of the checkpoint.
	kept, added, lost []part
	losesCopy         bool      // which is not among lost, since no other state needs it
	before            []*output // for each output, or nil
}

// Compare maps the parts and outputs of a checkpoint, which may be nil, to those of a job. It changes neither.
func Compare(job Job, saved *Saved) *Edit {
	e := &Edit{job: job, saved: saved, now: job.notes()}
	var old Notes
	if saved != nil {
		old = saved.Notes
	}
	was, lost := matchIDs(e.now.Parts, old.Parts)
	for i, p := range e.now.Parts {
		if was[i] != nil {
			e.kept = append(e.kept, p)
		} else {
			e.added = append(e.added, p)
		}
	}
	e.lost = xslices.Filter(lost, func(p part) bool { return !p.Copy })
	e.losesCopy = len(e.lost) < len(lost)
	if len(e.now.Carryover.Removed) > 0 {
		dropped := xslices.Filter(e.lost, func(p part) bool { return p.Input && e.inRemovedBranch(p) })
		e.now.Dropped = slices.Concat(old.Dropped, xslices.Map(dropped, part.signature))
		e.lost = slices.DeleteFunc(e.lost, e.inRemovedBranch)
	}
	var dropped []output
	e.before, dropped = matchIDs(e.now.Outputs, old.Outputs)
	e.now.Former = slices.Concat(old.Former, xslices.Map(dropped, output.signature))
	for i, sink := range job.Sinks {
		if was := e.before[i]; was == nil || !e.Resumes() || was.WholeLog == sink.LogLayout {
			e.now.Outputs[i].WholeLog = sink.LogLayout
		}
	}
	return e
}

// Output returns what a checkpoint knows an output by, and whether an earlier run had it.
func (e *Edit) Output(i int) (key string, resumed bool) {
	return e.now.Outputs[i].ID, e.before[i] != nil
}

// Notes returns what the job's checkpoints are to hold.
func (e *Edit) Notes(c RestorePlan, inferred json.RawMessage) (json.RawMessage, error) {
	for _, i := range c.Refresh {
		e.now.Outputs[i].RefreshIn = e.saved.lastBatch() + 1
	}
	e.now.Inferred, e.now.Sizes, e.now.Choices = inferred, e.job.Plan.Sizes, e.job.Plan.Choices
	return json.Marshal(e.now)
}

// Resumes reports whether an earlier run has begun a batch.
func (e *Edit) Resumes() bool { return e.saved != nil && e.saved.Began() }

// Changed reports whether the job gives other rows than the earlier one, or gives them to other sinks.
func (e *Edit) Changed() bool { return !e.now.sameAs(e.saved.Notes) }

// correctable reports whether a replay can replace what earlier runs gave an output's sink.
func (e *Edit) correctable(i int) bool {
	o := e.now.Outputs[i]
	return o.kind == connectors.Keyed || o.WholeLog != "" || e.job.Sinks[i].Whole
}

// replayWouldCorrect reports whether an edit or a joined table has changed a result that a replay can correct.
func (e *Edit) replayWouldCorrect() bool {
	if _, nonReplayable := NonReplayable(e.job.Plan); nonReplayable || !e.Resumes() {
		return false
	}
	for i, o := range e.now.Outputs {
		if was := e.before[i]; e.correctable(i) && (was == nil && e.missesRows(o.node) || was != nil && (was.Context != o.Context || was.Filters != o.Filters)) {
			return true
		}
	}
	return e.tableNeedsReplay()
}

// awaitsRefresh reports whether the run that was to give an output its whole result took no checkpoint after that.
func (e *Edit) awaitsRefresh(i int) bool {
	return e.before[i] != nil && e.before[i].RefreshIn > e.saved.Saved().Batch
}

// replayWasCutShort reports whether a sink may still lack the result of an earlier run's replay.
func (e *Edit) replayWasCutShort() bool {
	for i, o := range e.now.Outputs {
		if o.kind != connectors.Volatile && e.awaitsRefresh(i) {
			return true
		}
	}
	return false
}

// missesRows reports whether a node is downstream of a kept position or state, and so will not see the rows of earlier runs.
func (e *Edit) missesRows(s *physical.Node) bool {
	upstream := physical.Upstream(s)
	return slices.ContainsFunc(e.kept, func(p part) bool { return slices.Contains(upstream, p.node) })
}

// incomplete returns the new state that would lack the rows of earlier runs, and the inputs whose rows would count twice.
func (e *Edit) incomplete() []part {
	return xslices.Filter(e.added, func(p part) bool {
		return e.missesRows(p.node) && !e.mayStartEmpty(p.node) || e.saved != nil && slices.Contains(e.saved.Notes.Dropped, p.Signature)
	})
}

// mayStartEmpty reports whether a new node has no need of the rows of earlier runs: a filter on the clock
// that a copy will fill, or one that like any filter on append-only rows affects new rows only, and its result.
func (e *Edit) mayStartEmpty(s *physical.Node) bool {
	if s.Role() == physical.CopyState && !e.losesCopy {
		upstream := s.Parents[0]
		return upstream.OnClock && slices.ContainsFunc(e.added, func(p part) bool { return p.node == upstream }) && e.mayStartEmpty(upstream)
	}
	return s.Role() == physical.DerivedState || s.OnClock && !s.Parents[0].Updating
}

// derivedParts returns those of some parts that can be rebuilt from the copy of an output's result.
func (e *Edit) derivedParts(output int, among []part) []part {
	upstream := physical.Upstream(e.now.Outputs[output].node)
	return xslices.Filter(among, func(p part) bool { return p.node.Role() == physical.DerivedState && slices.Contains(upstream, p.node) })
}

// Forgotten returns the fingerprints of all that starts afresh, given a plan that has a copy of each result that c refreshes.
func (e *Edit) Forgotten(c RestorePlan) []string {
	forgotten := slices.Clone(c.Forget)
	for _, i := range c.Refresh {
		forgotten = append(forgotten, xslices.Map(e.derivedParts(i, e.now.Parts), func(p part) string { return p.ID })...)
	}
	return forgotten
}

// Streamed returns the inputs that no join needs whole.
func (e *Edit) Streamed() []*physical.Input {
	tables := loadedBy(e.now.nodes)
	inputs := xslices.Filter(e.now.inputs(), func(p part) bool { return !slices.Contains(tables, p.node) })
	return xslices.Map(inputs, func(p part) *physical.Input { return p.node.Input() })
}

// stale lists the outputs whose sinks hold other rows than those that the job's updates would replace.
func (e *Edit) stale() (outputs []int) {
	for i, o := range e.now.Outputs {
		switch was := e.before[i]; {
		case o.kind == connectors.Volatile:
		case was == nil && o.Updating && e.missesRows(o.node),
			was != nil && (o.Updating || was.Updating) && (o.Context != was.Context || e.hasNewUpstream(o.node) || e.refiltered(i)):
			outputs = append(outputs, i)
		}
	}
	return outputs
}

// hasNewUpstream reports whether a node draws on an input or state that starts afresh, apart from the added branch of a union.
func (e *Edit) hasNewUpstream(s *physical.Node) bool {
	upstream := physical.Upstream(s)
	return slices.ContainsFunc(e.added, func(p part) bool {
		return !p.Copy && !slices.Contains(e.now.Carryover.Added, p.Signature) && slices.Contains(upstream, p.node)
	})
}

// refiltered reports whether an updating sink may hold logged batches that would now run through another filter.
func (e *Edit) refiltered(i int) bool {
	o, was := e.now.Outputs[i], e.before[i]
	return was != nil && o.Updating && (o.kind == connectors.Appending || o.kind == connectors.Keyed) &&
		o.Context == was.Context && o.Filters != was.Filters && len(e.saved.Logged()) > 0
}

// fits reports whether the job can simply go on.
func (e *Edit) fits() bool {
	return !e.Resumes() || len(e.lost)+len(e.incomplete())+len(e.stale()) == 0
}

// Account lists, a line each, what the job would keep of its checkpoint and what it would lose.
func (e *Edit) Account() string {
	var lines strings.Builder
	list := func(word string, parts []part, describe func(part) string) {
		for _, p := range parts {
			fmt.Fprintf(&lines, "\n  %-6s %s", word, describe(p))
		}
	}
	list("kept:", e.kept, e.describe)
	list("lost:", e.lost, e.describe)
	list("new:", e.added, e.describeNew)
	for _, i := range e.stale() {
		text := "%s holds rows that this query did not compute"
		if e.before[i] == nil {
			text = "%s would get updates to rows that it never had"
		}
		fmt.Fprintf(&lines, "\n  stale: "+text, e.now.Outputs[i].Label)
	}
	return lines.String()
}

func (e *Edit) describe(p part) string {
	if p.Input {
		return "the position in " + p.Label
	}
	states := e.saved.Saved().States
	if i := slices.IndexFunc(states, func(s checkpoint.State) bool { return s.Fingerprint == p.ID }); i >= 0 {
		return fmt.Sprintf("%s (%s)", p.Label, text.Count(states[i].Rows, "row"))
	}
	return p.Label
}

// describeNew tells new state from lost state that reads the same.
func (e *Edit) describeNew(p part) string {
	if !p.Input && slices.ContainsFunc(e.lost, func(old part) bool { return old.Label == p.Label }) {
		return p.Label + ", but of other rows or types, or under other settings"
	}
	return e.describe(p)
}
