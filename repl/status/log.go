package status

import (
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/runtime/stall"
)

// progressPeriod is the time between two lines of progress.
const progressPeriod = time.Minute

// Log writes the start, progress, problems and end of an unattended job to a logger.
type Log struct {
	logger  *slog.Logger
	tracker *Tracker

	recovering bool
	troubled   []bool   // for each input
	notices    []string // the last that was logged of each input
	// reportedAt and reported are as of the last line of progress.
	reportedAt time.Time
	reported   totals

	// Only CheckHealth uses these.
	warnedAt time.Time      // of a problem that has not ended
	stalls   []stall.Warner // for each input
}

// NewLog logs that a job starts. Its Listen must hear each event after the tracker's.
func NewLog(logger *slog.Logger, tracker *Tracker) *Log {
	job := tracker.snapshot()
	l := &Log{logger: logger.With("job", job.ID, "name", job.Name), tracker: tracker, troubled: make([]bool, len(job.Inputs)), reportedAt: job.Started}
	l.notices = make([]string, len(job.Inputs))
	l.stalls = make([]stall.Warner, len(job.Inputs))
	names := xslices.Join(job.Inputs, ", ", func(in input) string { return in.Name })
	l.logger.Info("job started", "inputs", names, "checkpointed", job.Checkpoints.Enabled)
	if l.recovering = job.Recovering; l.recovering {
		l.logger.Info("job recovering", "checkpoint_batch", job.Batch)
	}
	return l
}

// Listen is a scheduler.Listener.
func (l *Log) Listen(e scheduler.Event) {
	switch e := e.(type) {
	case scheduler.BatchCompleted:
		l.noteTrouble(e.Inputs)
		if e.Completed.Sub(l.reportedAt) >= progressPeriod {
			l.noteProgress(e.Completed)
		}
	case scheduler.CheckpointCompleted:
		if l.recovering {
			job := l.tracker.snapshot()
			l.logger.Info("job recovered", "batch", e.Batch, "replayed_batches", job.Total.Batches, "took", job.age())
			l.recovering = false
		}
	}
}

// noteTrouble logs when trouble begins and ends, but not each new wording of it, and each new notice.
func (l *Log) noteTrouble(inputs []scheduler.InputInfo) {
	for i, info := range inputs {
		if info.Notice != "" && info.Notice != l.notices[i] {
			l.notices[i] = info.Notice
			l.logger.Info("input notice", "input", l.tracker.snapshot().Inputs[i].Name, "notice", l.tracker.shown(info.Notice))
		}
		if troubled := info.Trouble != ""; troubled == l.troubled[i] {
			continue
		}
		l.troubled[i] = !l.troubled[i]
		if in := l.tracker.snapshot().Inputs[i]; l.troubled[i] {
			l.logger.Warn("input in trouble", "input", in.Name, "trouble", in.Trouble)
		} else {
			l.logger.Info("input is back", "input", in.Name)
		}
	}
}

// CheckHealth logs when problems and stalls begin and end, and once a minute between. A job that is
// stuck has no events, so this is called from a timer, by one goroutine, which need not be Listen's.
func (l *Log) CheckHealth() {
	job := l.tracker.snapshot()
	l.noteStalls(job)
	switch {
	case len(job.Problems) > 0 && job.Until.Sub(l.warnedAt) >= progressPeriod:
		for _, p := range job.Problems {
			facts := []any{"reason", p.Reason, "problem", p.Text, "for", job.Until.Sub(p.Since).Round(time.Second)}
			l.logger.Warn("job unhealthy", append(facts, job.backlog()...)...)
		}
		l.warnedAt = job.Until
	case len(job.Problems) == 0 && !l.warnedAt.IsZero():
		l.logger.Info("job healthy again")
		l.warnedAt = time.Time{}
	}
}

func (l *Log) noteStalls(job snapshot) {
	for i, in := range job.Inputs {
		if over, ended := l.stalls[i].Ended(in.Stall); ended {
			l.logger.Info("watermark no longer held back", "input", in.Name, "partition", over.Partition, "watermark", in.WatermarkText)
		}
		if r := in.Stall; l.stalls[i].Warns(r, job.Until, progressPeriod) {
			l.logger.Warn("watermark held back", "input", in.Name, "partition", r.Partition, "reason", r.Reason, "problem", r.Problem, "remedy", r.Remedy)
		}
	}
}

func (l *Log) noteProgress(now time.Time) {
	job := l.tracker.snapshot()
	rate := float64(job.Total.Records-l.reported.Records) / now.Sub(l.reportedAt).Seconds()
	inMemory, onDisk := job.stateBytes()
	facts := append(job.counts(), "rows_per_second", math.Round(rate*10)/10, "state_bytes", inMemory)
	if onDisk > 0 {
		facts = append(facts, "state_disk_bytes", onDisk)
	}
	l.logger.Info("progress", append(facts, job.backlog()...)...)
	l.reportedAt, l.reported = now, job.Total
}

// End logs how the job ended, once the tracker knows.
func (l *Log) End() {
	job := l.tracker.snapshot()
	facts := append(job.counts(), "took", job.age())
	if job.State == failed {
		cause, _, _ := strings.Cut(job.Error, "\n") // the whole message follows, as in any run
		l.logger.Error("job failed", append(facts, "error", cause)...)
	} else {
		l.logger.Info("job "+job.State, facts...)
	}
}

func (s snapshot) age() time.Duration { return s.Until.Sub(s.Started).Round(time.Millisecond) }

func (s snapshot) counts() []any {
	return []any{"batch", s.Batch, "read", s.Total.Records, "emitted", s.emitted(), "bad", s.Bad, "late", s.Late}
}

// backlog gives the total lag, the earliest watermark and the last checkpoint, if the job has them.
func (s snapshot) backlog() (facts []any) {
	var (
		lag      int64
		lagging  bool
		earliest *input
	)
	for _, in := range s.Inputs {
		lag, lagging = lag+in.Lag, lagging || in.Lagging
		if !in.Ended && !in.Watermark.IsZero() && (earliest == nil || in.Watermark.Before(earliest.Watermark)) {
			earliest = &in
		}
	}
	if lagging {
		facts = append(facts, "lag", lag)
	}
	if earliest != nil {
		facts = append(facts, "watermark", earliest.WatermarkText)
	}
	if s.Checkpoints.Count > 0 {
		facts = append(facts, "checkpoint_batch", s.Checkpoints.Batch)
	}
	return facts
}
