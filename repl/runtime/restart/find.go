package restart

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
)

// Find returns the earlier job that a job continues, or nil. That has an output in common with it.
// inScript reports whether the script has a statement, which is then left its own job.
func Find(job Job, earlier []*Saved, inScript func(statement string) bool) (*Saved, error) {
	now, under := job.notes(), map[compat.Version]Notes{}
	for _, s := range earlier { // signatures can be compared only under the same rules
		if _, ok := under[s.Notes.Rules]; !ok {
			then, err := job.withRules(s.Notes.Rules)
			if err != nil {
				then = job // which no job of those rules can have been
			}
			under[s.Notes.Rules] = then.notes()
		}
	}
	similarity := func(s *Saved) []int { return under[s.Notes.Rules].similarity(s) }
	candidates := xslices.Filter(earlier, func(s *Saved) bool {
		another := s.Notes.Statement != job.Statement && inScript(s.Notes.Statement)
		return !another && shared(now.Outputs, s.Notes.Outputs) > 0 && (!s.Finished() || under[s.Notes.Rules].wouldRepeat(s.Notes))
	})
	if len(candidates) == 0 {
		return nil, nil
	}
	best := slices.MaxFunc(candidates, func(a, b *Saved) int { return slices.Compare(similarity(a), similarity(b)) })
	for _, o := range now.Outputs {
		for _, other := range candidates {
			if o.kind != connectors.Volatile && !best.Notes.writesTo(o) && other.Notes.writesTo(o) && shared(now.inputs(), other.Notes.inputs()) > 0 {
				return nil, fmt.Errorf("this statement joins the jobs %s and %s, which have each read to a place of their own; "+
					"keep them as two statements, or start afresh with another checkpoint folder", best.Name, other.Name)
			}
		}
	}
	return best, nil
}

// CheckRespelled refuses a job that reaches the folder of an earlier one by another
// path. It would not be taken for that job, and would write all its rows there again.
func CheckRespelled(job Job, earlier []*Saved, inScript func(statement string) bool) error {
	for _, o := range job.notes().Outputs {
		if o.Site == "" || slices.ContainsFunc(earlier, func(s *Saved) bool { return s.Notes.writesTo(o) }) {
			continue
		}
		for _, s := range earlier {
			i := slices.IndexFunc(s.Notes.Outputs, func(was output) bool { return was.Site == o.Site })
			if i >= 0 && !inScript(s.Notes.Statement) {
				return fmt.Errorf("%s is where job %s has written, as %s, and a new job would write those rows again; "+
					"give the paths as they were, and run it from the same folder", o.Label, s.Name, s.Notes.Outputs[i].Label)
			}
		}
	}
	return nil
}

// CheckNew refuses a new job that would write again what another job wrote before it lost that output.
func CheckNew(job Job, earlier []*Saved) error {
	now := job.notes()
	for _, s := range earlier {
		for _, o := range now.Outputs {
			if o.kind != connectors.Volatile && slices.Contains(s.Notes.Former, o.Signature) && shared(now.inputs(), s.Notes.inputs()) > 0 {
				return fmt.Errorf("%s was an output of the job %s, and a job of its own would write its rows again; "+
					"put this INSERT back in that statement set, or write to another place", o.Label, s.Name)
			}
		}
	}
	return nil
}

// wouldRepeat reports whether a job would do again some of what a finished one did.
func (n Notes) wouldRepeat(finished Notes) bool {
	stores := slices.ContainsFunc(n.Outputs, func(o output) bool { return o.kind != connectors.Volatile })
	return n.sameAs(finished) || stores && shared(n.inputs(), finished.inputs()) > 0
}

// sameAs reports whether two queries give the same rows to the same sinks.
func (n Notes) sameAs(other Notes) bool {
	results := func(n Notes) []string {
		return slices.Sorted(slices.Values(xslices.Map(n.Outputs, func(o output) string { return o.Signature + o.Context + o.Filters })))
	}
	return slices.Equal(results(n), results(other))
}

// similarity scores how much an earlier job is like this one. Scores compare as words do, so the first number matters most.
func (n Notes) similarity(s *Saved) []int {
	rank := func(holds bool) int {
		if holds {
			return 1
		}
		return 0
	}
	return []int{
		rank(n.sameAs(s.Notes)), shared(n.Parts, s.Notes.Parts), rank(n.Statement == s.Notes.Statement),
		shared(n.Outputs, s.Notes.Outputs), rank(!s.Finished()), -len(s.Name),
	}
}

func (n Notes) writesTo(o output) bool { return shared([]output{o}, n.Outputs) > 0 }

// shared counts those of some that mean the same as one of others.
func shared[T interface{ signature() string }](some, others []T) int {
	return len(xslices.Filter(some, func(a T) bool {
		return slices.ContainsFunc(others, func(b T) bool { return a.signature() == b.signature() })
	}))
}

func (id identity) signature() string { return id.Signature }
