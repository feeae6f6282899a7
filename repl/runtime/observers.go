package runtime

import (
	"cmp"
	"fmt"
	"time"

	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/runtime/footprint"
	"github.com/streamsql/streamsql/repl/runtime/monitor"
	"github.com/streamsql/streamsql/repl/runtime/stall"
	"github.com/streamsql/streamsql/repl/secret"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/status"
)

// observe shows a job on the status page and in the log, or else warns of its stalls, by adding listeners to config.
// end is called before the job counts as done, so that its last line is out before the process exits.
func (x *Execution) observe(j *Job, config *scheduler.Config) (end func()) {
	board, logger := x.rt.config.Board, x.rt.config.Log
	logged := logger != nil && !j.Finite && !config.Once
	if !logged && !j.Finite && x.rt.realTime() {
		config.Listeners = append(config.Listeners, x.stallWarnings(j))
	}
	if board == nil && !logged {
		return func() {}
	}
	diagnosis := x.diagnosis(j)
	described := status.Job{
		ID: j.ID, Name: cmp.Or(j.Name, "statement"), Graph: j.Graph, Started: time.Now(), Interval: config.Interval,
		Zone: diagnosis.WatermarkZone, Advisor: diagnosis.Advisor, Skipped: j.rejects.Counts, Now: time.Now,
		Redact: func(text string) string { return secret.Mask(x.redact(text)) },
	}
	if c := config.Checkpoint; c != nil {
		if described.Checkpointed = true; c.Job.Saved() != nil {
			described.Resumes, described.Saved = true, c.Job.Saved().Batch
		}
	}
	tracker := status.NewTracker(described)
	if config.Listeners = append(config.Listeners, tracker.Listen); board != nil {
		board.Add(tracker)
	}
	endTracking := func() {
		if j.err != nil && j.widening.Pending() {
			tracker.End("retried", nil)
		} else {
			tracker.End(j.outcome(), j.err)
		}
	}
	if !logged {
		return endTracking
	}
	log := status.NewLog(logger, tracker)
	config.Listeners = append(config.Listeners, log.Listen)
	stopChecks := everySecond(log.CheckHealth)
	return func() {
		stopChecks()
		endTracking()
		log.End()
	}
}

func (x *Execution) diagnosis(j *Job) monitor.Diagnosis {
	advisor := stall.Advisor{Speller: x.speller(), Checkpointed: j.checkpoint != nil}
	zone := setting.TimeZone.Of(x.Settings.Values)
	stale := func() []string { return xslices.Map(x.rt.StaleViews(j.follows...), (*Job).staleClause) }
	return monitor.Diagnosis{Graph: j.Graph, Zone: zone, Advisor: advisor, Unseen: x.unseenFields, Stale: stale, Sprintf: x.rt.Secrets.Redactf}
}

// stallWarnings tells the user what a job's log would, unless its status line does.
func (x *Execution) stallWarnings(j *Job) scheduler.Listener {
	shown := func() bool { return !j.background && x.Display.ShowsStatus() }
	return x.diagnosis(j).Warnings(x.once(), shown, func(r stall.Report) {
		if j.background {
			r.Problem = fmt.Sprintf("job %d (%s): %s", j.ID, j.Name, r.Problem)
		}
		x.Notef("Warning: %s.", secret.Mask(r.String()))
	})
}

// diskWarnings tells the user long before what a job has spilled fills the disk.
func (x *Execution) diskWarnings(j *Job) scheduler.Listener {
	folder, hints := &footprint.Disk{Dir: cmp.Or(setting.TempDir.Of(x.Settings.Values), disk.TempDir()), Free: disk.Free}, x.speller()
	if j.checkpoint != nil {
		folder.Dir, folder.Checkpointed = j.checkpoint.Job.Dir(), true
	}
	return func(e scheduler.Event) {
		if _, ok := e.(scheduler.BatchCompleted); !ok {
			return
		}
		if warning, ok := j.footprint.DiskWarning(folder, j.Finite, hints); ok && j.background {
			x.Notef("Warning: job %d (%s): %s.", j.ID, j.Name, secret.Mask(warning))
		} else if ok {
			x.Notef("Warning: %s.", secret.Mask(warning))
		}
	}
}

func everySecond(do func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(time.Second); ; do() {
			select {
			case <-ticks:
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() { <-stopped }
}
