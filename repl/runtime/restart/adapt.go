package restart

import (
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
)

// Adapt is the policy for a view or an alert that has been replaced, and is none that a user can choose. It keeps the state if that is
// what the new query would have built. Otherwise it rebuilds it or, if the sources cannot be read again, starts what does not fit empty.
const Adapt Policy = "adapt"

func (e *Edit) adapt(choice Choice) (c RestorePlan, err error) {
	name, nonReplayable := NonReplayable(e.job.Plan)
	switch fits := e.fits() && len(choice.Gaps) == 0; {
	case !e.Resumes():
	case fits && !e.hasRefilteredState():
		c.remarkf("Job %s keeps its state.", e.saved.Name)
	case nonReplayable && e.job.KeptPipe:
		c.Forget, c.StartsOver = xslices.Map(e.now.Parts, func(p part) string { return p.ID }), true
		c.remarkf("Job %s rebuilds its state from the start of this pipe.%s", e.saved.Name, e.accountOfRebuild())
	case fits && nonReplayable:
		c.remarkf("Job %s keeps its state. The new filter applies from now on, since %s cannot be read again.", e.saved.Name, name)
	case nonReplayable, len(choice.Gaps) > 0:
		return e.reset(choice)
	default:
		if c, err = e.replay(choice); err == nil && !fits {
			c.Remarks[0] += e.accountOfRebuild()
		}
	}
	return c, err
}

// hasRefilteredState reports whether some state holds rows that went through other filters than the job now has.
func (e *Edit) hasRefilteredState() bool {
	return slices.ContainsFunc(e.kept, func(p part) bool {
		return slices.ContainsFunc(e.saved.Notes.Parts, func(was part) bool { return was.ID == p.ID && was.Filters != p.Filters })
	})
}

// accountOfRebuild names, a line each, the inputs and states that are the reason for a rebuild.
func (e *Edit) accountOfRebuild() string {
	if i := slices.IndexFunc(e.added, e.isReplacedInput); i >= 0 {
		return "\n  " + e.added[i].Label + " has been replaced"
	}
	added := xslices.Filter(e.added, func(p part) bool { return !p.Copy })
	return xslices.Join(e.lost, "", func(p part) string { return "\n  was: " + p.Label }) +
		xslices.Join(added, "", func(p part) string { return "\n  now: " + e.describeNew(p) })
}

// isReplacedInput reports whether a part is an input that has the name of an earlier one, but not its position, as a view with new columns has.
func (e *Edit) isReplacedInput(p part) bool {
	return p.Input && slices.ContainsFunc(e.lost, func(was part) bool { return was.Input && was.Label == p.Label })
}

// FindEdited is Find among the jobs that also have an input in common with this one.
func FindEdited(job Job, earlier []*Saved) (*Saved, error) {
	inputs := job.notes().inputs()
	related := xslices.Filter(earlier, func(s *Saved) bool { return shared(inputs, s.Notes.inputs()) > 0 })
	return Find(job, related, func(string) bool { return false })
}
