package status

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/repl/runtime/stall"
)

// longestText is the most characters that are shown of a label, a name or an error.
const longestText = 2000

// Job describes a query that is about to start.
type Job struct {
	ID           int // as in SHOW JOBS, or 0 for a query in the foreground
	Name         string
	Graph        *engine.Graph
	Started      time.Time
	Interval     time.Duration
	Checkpointed bool
	// Resumes is set if it continues from a checkpoint, which covers the batches up to Saved.
	Resumes bool
	Saved   int64
	// Zone returns the zone in which an input's watermark is shown.
	Zone    func(*engine.InputStream) *time.Location
	Advisor stall.Advisor
	// Skipped counts the records that the job has skipped so far.
	Skipped func() (bad, late int64)
	Now     func() time.Time
	// Redact takes the secrets out of some text. It must be safe for concurrent use.
	Redact func(string) string
}

// Tracker follows one job. A batch costs it a copy of some counters, and its memory is bounded.
type Tracker struct {
	redact func(string) string

	mu  sync.Mutex
	job Job // zero once it has ended, so that its graph can be freed
	now snapshot

	endless bool
	begun   bool   // a batch has begun, so the sources have started
	unread  streak // of records that no source could decode
}

// NewTracker returns a tracker, whose Listen must be among the job's listeners.
func NewTracker(job Job) *Tracker {
	t := &Tracker{redact: job.Redact, job: job}
	t.now = snapshot{
		summary: summary{ID: job.ID, Name: t.shown(job.Name), State: running, Batch: job.Saved},
		Started: job.Started, Interval: job.Interval.Seconds(), Checkpoints: checkpoints{Enabled: job.Checkpointed}, Recovering: job.Resumes,
		Inputs: []input{}, History: []period{},
	}
	t.now.Problems = []problem{}
	numbers := map[*engine.DStream]int{}
	for i, stream := range job.Graph.Streams() {
		numbers[stream] = i
		n := node{Label: t.shown(stream.Label), Kind: Kind(stream.Label), Parents: []int{}}
		for _, parent := range stream.Parents {
			n.Parents = append(n.Parents, numbers[parent])
		}
		switch operator := stream.Operator.(type) {
		case *engine.InputStream:
			t.endless = t.endless || !operator.Finite
			_, lagging := operator.Source.(engine.LagReporter)
			n.Role, t.now.Inputs = inputRole, append(t.now.Inputs, input{Node: i, Name: t.shown(operator.Name), Lagging: lagging})
		case engine.Stateful:
			n.Role, n.Keeps = statefulRole, true
		}
		t.now.Nodes = append(t.now.Nodes, n)
	}
	for _, o := range job.Graph.Outputs() {
		_, keeps := engine.Unwrap(o.Sink).(engine.TableSink)
		t.now.Nodes = append(t.now.Nodes, node{Label: t.shown(o.Label), Kind: "Output", Role: outputRole, Keeps: keeps, Parents: []int{numbers[o.Parent]}})
	}
	return t
}

// shown makes some text fit to leave the process. Secrets go first, since a cut could disguise one.
func (t *Tracker) shown(text string) string {
	return fmt.Sprintf("%.*s", longestText, strings.ToValidUTF8(t.redact(text), "\uFFFD"))
}

// Listen is a scheduler.Listener.
func (t *Tracker) Listen(e scheduler.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case scheduler.BatchStarted:
		t.now.BusySince, t.begun = e.Started, true
	case scheduler.BatchCompleted:
		t.now.Batch, t.now.BusySince = e.Number, time.Time{}
		t.now.record(totals{1, e.Records(), e.ProcessingDelay().Seconds(), max(0, e.SchedulingDelay().Seconds())}, e.Completed)
		badBefore := t.now.Bad
		t.now.Bad, t.now.Late = t.job.Skipped()
		skippedByNodes := t.copyNodes(e)
		t.unread.extend(max(0, t.now.Bad-badBefore-skippedByNodes), e.Records() > 0, e.Completed)
		t.copyInputs(e.Inputs, e.Completed)
	case scheduler.CheckpointCompleted:
		t.now.Recovering = false // a run's first checkpoint ends its recovery
		t.now.Checkpoints = checkpoints{true, t.now.Checkpoints.Count + 1, e.Batch, e.Bytes, e.Took.Seconds(), time.Now()}
	}
}

// copyNodes returns how many rows the nodes have skipped in this batch.
func (t *Tracker) copyNodes(e scheduler.BatchCompleted) (skipped int64) {
	streams, states, now := t.job.Graph.Streams(), e.States, e.Completed
	for i, stream := range streams {
		n, taken := &t.now.Nodes[i], int64(0)
		for _, parent := range stream.Parents {
			taken += parent.Rows()
		}
		skipped += n.count(taken, stream.Skipped(), stream.Rows() > n.Rows, now)
		n.Rows = stream.Rows()
		if len(states) > 0 && states[0].Stream == stream {
			n.StateRows, n.StateBytes, n.StateDisk, states = states[0].Rows, states[0].Bytes, states[0].Disk, states[1:]
		}
	}
	for i, o := range t.job.Graph.Outputs() {
		n := &t.now.Nodes[len(streams)+i]
		refused, added := o.Refused()
		n.Rows, skipped = o.Parent.Rows(), skipped+n.count(added, refused, false, now)
		if n.Keeps {
			n.StateRows, n.StateBytes, n.StateDisk = e.Tables[i].Rows, e.Tables[i].Bytes, e.Tables[i].Disk
		}
	}
	return skipped
}

// count takes a node's totals after a batch, and returns how many rows it skipped in that.
func (n *node) count(taken, skipped int64, produced bool, now time.Time) int64 {
	more := skipped - n.Skipped
	n.streak.extend(more, produced || taken-n.taken > more, now)
	n.taken, n.Skipped = taken, skipped
	return more
}

func (t *Tracker) copyInputs(infos []scheduler.InputInfo, now time.Time) {
	for i, info := range infos {
		in := &t.now.Inputs[i]
		if in.Trouble == "" {
			in.troubledSince = now
		}
		in.Records, in.Done, in.Total, in.Lag = info.Records, info.Done, info.Total, info.Lag
		in.HeldBy, in.Trouble, in.Idle, in.Ended = info.HeldBy, info.Trouble, info.Idle, info.Ended
		zone := t.job.Zone(t.job.Graph.Inputs()[i])
		in.Stall = t.job.Advisor.Report(info.InputStatus, zone)
		if info.HasWatermark && info.Watermark != engine.BeginningOfTime && info.Watermark != engine.EndOfTime {
			in.Watermark = time.UnixMicro(info.Watermark).In(zone)
		}
	}
}

// End is called once, after the last event, with the job's state as SHOW JOBS words it.
func (t *Tracker) End(state string, failure error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.now.State, t.now.Until, t.now.BusySince = state, t.job.Now(), time.Time{}
	if failure != nil {
		t.now.Error = t.shown(failure.Error())
	}
	t.now.Bad, t.now.Late = t.job.Skipped()
	t.job = Job{}
}

func (t *Tracker) summary() summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now.summary
}

// snapshot formats and redacts the texts that may change with each batch. Doing that on demand keeps it out of every batch.
func (t *Tracker) snapshot() snapshot {
	t.mu.Lock()
	s := t.now
	s.Nodes, s.Inputs, s.History = slices.Clone(s.Nodes), slices.Clone(s.Inputs), slices.Clone(s.History) // which later batches change
	if s.State == running {
		s.Until = t.job.Now()
		s.Problems = t.problems(s)
		t.refreshLag(s)
	}
	t.mu.Unlock()
	for i := range s.Problems {
		s.Problems[i].Text = t.shown(s.Problems[i].Text)
	}
	for i := range s.Inputs {
		in := &s.Inputs[i]
		in.HeldBy, in.Trouble = t.shown(in.HeldBy), t.shown(in.Trouble)
		in.Stall.Partition, in.Stall.Problem = t.shown(in.Stall.Partition), t.shown(in.Stall.Problem)
		if s.State != running {
			in.Stall = stall.Report{}
		}
		if !in.Watermark.IsZero() {
			in.WatermarkText = in.Watermark.Format("2006-01-02 15:04:05.000")
		}
	}
	return s
}

// refreshLag asks the sources again if a batch is overdue. The records of that batch count too, since no sink has them.
func (t *Tracker) refreshLag(s snapshot) {
	if !t.begun || s.Until.Sub(s.LastBatch) < t.job.Interval+time.Second {
		return
	}
	for i, in := range t.job.Graph.Inputs() {
		if source, ok := in.Source.(engine.LagReporter); ok {
			node := s.Inputs[i].Node
			s.Inputs[i].Lag = source.Lag() + t.job.Graph.Streams()[node].Rows() - s.Nodes[node].Rows
		}
	}
}
