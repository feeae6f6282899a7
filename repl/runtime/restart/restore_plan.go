package restart

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
)

// Policy says what to do when a checkpoint does not fit an edited query.
type Policy string

// The policies.
const (
	Refuse Policy = "refuse"
	Replay Policy = "replay" // rebuild all state from the start of the sources
	Reset  Policy = "reset"  // start what does not fit empty, at the saved positions
)

// Policies lists every policy.
var Policies = []Policy{Refuse, Replay, Reset}

// Choice is what the user wants done.
type Choice struct {
	Policy Policy
	// Spell says how this user gives a setting a value.
	Spell func(setting, value string) string
	// Gaps has the fingerprints of inputs that cannot go on from their positions. Only Reset heeds it.
	Gaps []string
}

func (c Choice) way(p Policy) string { return c.Spell("on-change", string(p)) }

// RestorePlan is how a job starts.
type RestorePlan struct {
	// Skip is set if it has finished.
	Skip bool
	// Forget and Rebuild are for scheduler.Checkpointing; see also Edit.Forgotten.
	Forget  []string
	Rebuild bool
	// StartsOver is set if Forget has everything, so that a kept pipe is read again.
	StartsOver bool
	// Refresh lists the outputs that are to begin with their whole result.
	Refresh []int
	// Remarks are for the user.
	Remarks []string
}

func (c *RestorePlan) remarkf(format string, args ...any) {
	c.Remarks = append(c.Remarks, fmt.Sprintf(format, args...))
}

// Decide returns how the job is to start, or why it may not.
func (e *Edit) Decide(choice Choice) (RestorePlan, error) {
	if e.saved == nil {
		return RestorePlan{}, nil
	} else if e.saved.Finished() {
		return e.afterFinish(choice)
	} else if err := e.checkReplacedViews(); err != nil && choice.Policy != Adapt {
		return RestorePlan{}, err
	}
	for _, in := range xslices.Filter(e.kept, func(p part) bool { return p.Input && p.node.Input().Pushed && e.saved.hasEnded(p) }) {
		if choice.Policy != Reset && choice.Policy != Adapt {
			return RestorePlan{}, fmt.Errorf("%s closed in an earlier run of job %s, which then stopped waiting for its rows, so new ones may belong to closed windows; "+
				"%s reads it again, or use --once in every run to leave windows open", in.Label, e.saved.Name, choice.way(Reset))
		}
		choice.Gaps = append(slices.Clip(choice.Gaps), in.ID)
	}
	c, err := e.choose(choice)
	e.remarkOnSpoiled(&c, choice)
	if choice.Policy != Adapt { // or the workspace gives them up itself
		e.remarkOnAbandoned(&c)
	}
	for i, sink := range e.job.Sinks {
		if sink.Kind == connectors.Volatile && e.awaitsRefresh(i) || len(e.derivedParts(i, e.added)) > 0 || sink.Whole && len(e.derivedParts(i, e.kept)) > 0 {
			c.Refresh = append(c.Refresh, i)
		}
	}
	c.Refresh = slices.Compact(slices.Sorted(slices.Values(c.Refresh)))
	return c, err
}

// checkReplacedViews refuses to go on if a sink that cannot be corrected reads a materialized view that has been
// replaced. The new view has rows for old input too, and nothing tells those from the rows that the sink still lacks.
func (e *Edit) checkReplacedViews() error {
	for _, view := range xslices.Filter(e.added, func(p part) bool { return e.isReplacedInput(p) && slices.Contains(e.job.Views, p.Label) }) {
		for i, o := range e.now.Outputs {
			if e.before[i] != nil && e.Resumes() && o.kind != connectors.Volatile && !e.correctable(i) && slices.Contains(physical.Upstream(o.node), view.node) {
				return fmt.Errorf("%s has been replaced, and %s only takes new rows, so it would get those for earlier input twice; "+
					"to write all of the new view, DROP JOB %s, and run its statement again", view.Label, o.Label, column.QuoteName(e.saved.Name))
			}
		}
	}
	return nil
}

// remarkOnAbandoned names what another system keeps only for inputs that the job no longer has.
func (e *Edit) remarkOnAbandoned(c *RestorePlan) {
	saved := e.saved.Saved().Inputs
	kept := checkpoint.Holds(xslices.Filter(saved, func(in checkpoint.Input) bool {
		return slices.ContainsFunc(e.kept, func(p part) bool { return p.ID == in.Fingerprint })
	})...)
	for _, held := range checkpoint.Holds(saved...) {
		if !slices.Contains(kept, held) {
			c.remarkf("Job %s no longer uses %s; drop it on its server, which keeps data for it.", e.saved.Name, held)
		}
	}
}

func (e *Edit) choose(choice Choice) (RestorePlan, error) {
	switch fits := e.fits() && len(choice.Gaps) == 0; {
	case fits && (e.replayWasCutShort() || choice.Policy == Replay && (e.replayWouldCorrect() || e.job.canUpgrade(e.saved) || len(e.spoiled()) > 0)):
		return e.replay(choice)
	case choice.Policy == Adapt:
		return e.adapt(choice)
	case fits:
		return e.carryOn(), nil
	case choice.Policy == Replay:
		return e.replay(choice)
	case choice.Policy == Reset:
		return e.reset(choice)
	case len(e.lost)+len(e.incomplete()) == 0 && xslices.Every(e.stale(), e.refiltered):
		return RestorePlan{}, fmt.Errorf("a filter of job %s has changed, but %s may hold rows that the earlier filter let through after the last checkpoint; "+
			"run the earlier script once with --once, and then this one", e.saved.Name, e.now.Outputs[e.stale()[0]].Label)
	case len(e.lost)+len(e.stale()) == 0 && !e.Changed() && xslices.Every(e.incomplete(), func(p part) bool { return p.Copy }):
		return RestorePlan{}, fmt.Errorf("job %s cannot print its whole result, since its last run printed only changes or new rows, and kept no copy; "+
			"give emit the value that it had then.\n%s", e.saved.Name, e.remedies(choice))
	}
	return RestorePlan{}, fmt.Errorf("the query of job %s has changed, and its checkpoint no longer fits:%s\n%s", e.saved.Name, e.Account(), e.remedies(choice))
}

func (e *Edit) remedies(choice Choice) string {
	replay := choice.way(Replay) + " rebuilds all state from the start of the sources."
	if name, ok := NonReplayable(e.job.Plan); ok {
		replay = fmt.Sprintf("%s would rebuild all state, but %s cannot be read again.", choice.way(Replay), name)
	}
	outcome := "Neither writes rows twice."
	if i := slices.IndexFunc(e.added, e.isReplacedInput); i >= 0 {
		outcome = e.added[i].Label + " has been replaced, and both read all of it."
	}
	return e.branchRemedy() + replay + "\n" + choice.way(Reset) + " starts the new state empty, at the saved positions.\n" + outcome
}

// branchRemedy says, if an input is lost, what it would take to remove it as a branch of a union.
func (e *Edit) branchRemedy() string {
	i := slices.IndexFunc(e.lost, func(p part) bool { return p.Input })
	switch recorded := len(e.saved.Notes.Carryover.Unions) > 0; {
	case i < 0:
	case recorded && e.saved.hasEnded(e.lost[i]):
		return "A branch of a UNION can be removed if the rest of the query stays the same, and so do the types of the union's columns; CAST them if need be.\n"
	case recorded:
		return fmt.Sprintf("A branch of a UNION can be removed only once its input has ended, and %s has not.\n", e.lost[i].Label)
	case e.saved.hasEnded(e.lost[i]):
		return fmt.Sprintf("If %s was a branch of a UNION, run the earlier script once with --once, and then this one.\n", e.lost[i].Label)
	}
	return ""
}

func (e *Edit) afterFinish(choice Choice) (RestorePlan, error) {
	if in := e.job.Plan.FindInput(func(in *physical.Input) bool { return in.Pushed }); in != nil {
		return RestorePlan{}, fmt.Errorf("job %s has finished, and cannot take what %s has now; remove %s to start it afresh, "+
			"and use --once in every run to leave windows open for the next", e.saved.Name, in.Table.Info.Label, e.saved.Dir())
	}
	c := RestorePlan{Skip: true}
	if !e.Changed() {
		c.remarkf("Job %s has finished, and is not run again.", e.saved.Name)
		return c, nil
	}
	changed := fmt.Sprintf("%s has finished, and its query has changed since, but to run it again would write rows twice; "+
		"write to another place, or remove both what it wrote and %s", e.saved.Name, e.saved.Dir())
	if choice.Policy == Refuse {
		return c, errors.New("job " + changed)
	}
	c.remarkf("Job %s.", changed)
	return c, nil
}

func (e *Edit) carryOn() (c RestorePlan) {
	for i, o := range e.now.Outputs {
		if e.before[i] == nil && o.kind != connectors.Volatile && e.Resumes() && e.missesRows(o.node) {
			c.remarkf("%s is new to job %s, and gets rows from the saved positions on.", o.Label, e.saved.Name)
		}
	}
	return c
}

func (e *Edit) replay(choice Choice) (RestorePlan, error) {
	if name, ok := NonReplayable(e.job.Plan); ok {
		return RestorePlan{}, fmt.Errorf("job %s cannot replay, since what %s gave earlier runs is gone; %s starts the new state empty instead",
			e.saved.Name, name, choice.way(Reset))
	}
	c := RestorePlan{Rebuild: true}
	c.remarkf("Job %s rebuilds its state from the start of its sources.", e.saved.Name)
	stale := e.stale()
	for i, o := range e.now.Outputs {
		switch {
		case o.kind == connectors.Volatile:
			continue
		case e.before[i] == nil && (o.kind == connectors.Keyed || o.Updating):
			c.remarkf("%s is new, and first gets the whole result.", o.Label)
		case o.WholeLog != "":
			c.remarkf("%s gets the new result, and loses the rows that only the earlier query gave.", o.Label)
		case o.kind == connectors.Keyed:
			c.remarkf("%s gets the new result. Keys that the job wrote under another primary key, or before its checkpoint recorded them, stay there.", o.Label)
		case slices.Contains(stale, i):
			c.remarkf("%s keeps what the earlier query wrote, since that had other columns or was not recorded; later removals may not match it.", o.Label)
			continue
		default:
			continue
		}
		c.Refresh = append(c.Refresh, i)
	}
	return c, nil
}

func (e *Edit) reset(choice Choice) (RestorePlan, error) {
	r := e.newResetter(choice.Gaps)
	if r.obstacle != "" {
		return RestorePlan{}, fmt.Errorf("job %s cannot reset, since %s; %s rebuilds its state instead", e.saved.Name, r.obstacle, choice.way(Replay))
	}
	var c RestorePlan
	var emptied []string
	for _, p := range e.now.Parts {
		switch gap := slices.Contains(choice.Gaps, p.ID); {
		case !r.emptied[p.node] && !gap:
			continue
		case gap:
			c.remarkf("Job %s forgets its position in %s, and reads all that is there now.", e.saved.Name, p.Label)
		case e.isReplacedInput(p):
			c.remarkf("Job %s reads all of %s, which has been replaced.", e.saved.Name, p.Label)
		case p.Input:
			c.remarkf("Job %s reads %s again, for a join.", e.saved.Name, p.Label)
		case !p.Copy:
			emptied = append(emptied, p.Label)
		}
		c.Forget = append(c.Forget, p.ID)
	}
	if len(e.lost) > 0 {
		c.remarkf("Job %s drops: %s.", e.saved.Name, xslices.Join(e.lost, "; ", e.describe))
	}
	if len(emptied) > 0 {
		c.remarkf("Job %s starts empty: %s.", e.saved.Name, strings.Join(emptied, "; "))
	}
	stale := e.stale()
	for i, o := range e.now.Outputs {
		switch {
		case o.kind == connectors.Volatile, !slices.Contains(stale, i) && !r.losingRemovals[o.node]:
		case e.before[i] == nil:
			c.remarkf("%s is new, and lacks the rows that do not change from now on.", o.Label)
		case o.kind == connectors.Keyed:
			c.remarkf("Each row of %s is stale until its key next changes.", o.Label)
		default:
			c.remarkf("%s keeps what the earlier query wrote, which is stale and will not be taken back.", o.Label)
		}
	}
	return c, nil
}
