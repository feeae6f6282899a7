package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/text"
)

const (
	// grace is how long a problem lasts before it is shown, so that one retry or one odd batch is none.
	grace = 3 * time.Second
	// longestGap is how much more than its interval an endless job may take from one batch to the next.
	longestGap = 30 * time.Second
	// shortestStreak is how many rows in a row must be skipped before that is a problem.
	shortestStreak = 5
)

// The reasons for which a running job is unhealthy.
const (
	outage   = "outage"
	stalled  = "stalled"
	skipping = "skipping"
)

var reasons = []string{outage, stalled, skipping}

// problem is something that keeps a running job's input from reaching its sinks.
type problem struct {
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Text   string    `json:"text"`
}

// streak counts the rows that a node has skipped since it last let one through.
type streak struct {
	rows  int64
	since time.Time
}

// extend takes one batch's counts.
func (s *streak) extend(skipped int64, passed bool, now time.Time) {
	switch {
	case passed:
		*s = streak{}
	case s.rows == 0:
		*s = streak{skipped, now}
	default:
		s.rows += skipped
	}
}

// problems lists those that have lasted by the time Until. Its texts have yet to lose their secrets.
func (t *Tracker) problems(s snapshot) []problem {
	found := []problem{}
	add := func(reason string, since time.Time, message string, args ...any) {
		if s.Until.Sub(since) >= grace {
			found = append(found, problem{reason, since, fmt.Sprintf(message, args...)})
		}
	}
	for _, o := range t.job.Graph.Outages.Current() {
		add(outage, o.Since, "%s", o.Cause)
	}
	for _, in := range s.Inputs {
		if in.Trouble != "" && !slices.ContainsFunc(found, func(p problem) bool { return strings.HasSuffix(p.Text, ": "+in.Trouble) }) {
			add(outage, in.troubledSince, "%s: %s", in.Name, in.Trouble)
		}
	}
	last := s.LastBatch
	if last.IsZero() {
		last = s.Started
	}
	if gap := s.Until.Sub(last); len(found) == 0 && t.endless && gap > t.job.Interval+longestGap {
		add(stalled, last, "no batch has ended for %s", gap.Round(time.Second))
	}
	if t.unread.rows >= shortestStreak {
		add(skipping, t.unread.since, "none of the last %s could be read; all were skipped as bad", text.Count(t.unread.rows, "record"))
	}
	for _, n := range s.Nodes {
		if n.streak.rows >= shortestStreak {
			add(skipping, n.streak.since, "the last %s were all skipped at %s", text.Count(n.streak.rows, "row"), n.Label)
		}
	}
	return found
}
