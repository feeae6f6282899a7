package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/runtime/stall"
	"github.com/streamsql/streamsql/repl/setting"
)

// Diagnosis answers "why is nothing coming out?" for one job.
type Diagnosis struct {
	Graph   *engine.Graph
	Zone    *time.Location // the user's
	Advisor stall.Advisor
	// Unseen, if set, returns a clause for each field that the query names, and that no record has had.
	Unseen func() []string
	// Stale, if set, returns a clause for each view that the query reads, and that is no longer kept up to date.
	Stale func() []string
	// Sprintf formats a clause, and takes the secrets out of it.
	Sprintf func(format string, args ...any) string
}

// of returns the watermark, if there is one, and the clauses of the answer. It is called between batches.
func (d Diagnosis) of(inputs []scheduler.InputInfo, status Status) (watermark string, clauses []string) {
	slowest, zone := d.slowest(inputs)
	if slowest != nil && slowest.Watermark != engine.BeginningOfTime {
		watermark = time.UnixMicro(slowest.Watermark).In(zone).Format(time.DateTime)
	}
	if problems := append(d.troubles(inputs), d.stalled(inputs)...); problems != nil {
		return watermark, problems
	}
	if wait, waiting := d.earliestWait(); waiting {
		return watermark, d.waitsFor(wait, slowest, zone)
	}
	return watermark, d.missingRows(inputs, status)
}

func (d Diagnosis) earliestWait() (engine.Wait, bool) {
	return engine.EarliestWait(xslices.Map(d.Graph.Streams(), func(s *engine.DStream) engine.Operator { return s.Operator })...)
}

// stalled describes the stall of the input with the least watermark, among those that have one.
func (d Diagnosis) stalled(inputs []scheduler.InputInfo) (clauses []string) {
	least := int64(engine.EndOfTime)
	for i, in := range inputs {
		if !in.HasWatermark || in.Watermark >= least {
			continue
		}
		if r := d.Advisor.Report(in.InputStatus, d.zoneOf(i)); r.Reason != "" {
			least, clauses = in.Watermark, []string{d.Sprintf("%s", r.Problem), r.Remedy}
		}
	}
	return clauses
}

// slowest returns the input with the least watermark, if any has one, and the zone to show it in.
func (d Diagnosis) slowest(inputs []scheduler.InputInfo) (slowest *engine.InputStatus, zone *time.Location) {
	zone = d.Zone
	for i, in := range inputs {
		if in.HasWatermark && !in.Ended && (slowest == nil || in.Watermark < slowest.Watermark) {
			slowest, zone = &in.InputStatus, d.zoneOf(i)
		}
	}
	return slowest, zone
}

func (d Diagnosis) zoneOf(input int) *time.Location { return d.WatermarkZone(d.Graph.Inputs()[input]) }

// WatermarkZone returns the zone in which an input's watermark reads as its times do.
func (d Diagnosis) WatermarkZone(in *engine.InputStream) *time.Location {
	if in.Watermark != nil && in.Watermark.Type.Kind == column.TimestampLTZ {
		return d.Zone
	}
	return time.UTC
}

// troubles returns the sources' troubles and notices, which outrank any other answer.
func (d Diagnosis) troubles(inputs []scheduler.InputInfo) (clauses []string) {
	for _, in := range inputs {
		if said := cmp.Or(in.Trouble, in.Notice); said != "" {
			clauses = append(clauses, d.Sprintf("%s: %s", in.Name, said))
		}
	}
	return clauses
}

func (d Diagnosis) waitsFor(wait engine.Wait, slowest *engine.InputStatus, zone *time.Location) []string {
	event, at := "the next row is released", time.UnixMicro(wait.Watermark).In(zone)
	if wait.Window {
		event = "the next window closes"
	}
	when := at.Format("15:04:05.999")
	if slowest == nil {
		return []string{d.Sprintf("%s at %s, by the clock", event, when)}
	}
	if at.Format(time.DateOnly) != time.UnixMicro(slowest.Watermark).In(zone).Format(time.DateOnly) {
		when = at.Format(time.DateOnly) + " " + when
	}
	waits := d.Sprintf("%s at watermark %s", event, when)
	if slowest.Idle || slowest.Quiet {
		remedy := "--" + setting.IdleAdvance.Name // a flag that takes no value
		if d.Advisor.AtPrompt {
			remedy = d.Advisor.Spell(setting.IdleAdvance.Name, "true")
		}
		return []string{waits, d.Sprintf("%s is idle", cmp.Or(slowest.HeldBy, slowest.Name)), remedy + " lets the clock move it"}
	}
	return []string{waits, d.Sprintf("held back by %s", cmp.Or(slowest.HeldBy, slowest.Name))}
}

// missingRows names the inputs that have given nothing, or else the step that has let nothing through.
func (d Diagnosis) missingRows(inputs []scheduler.InputInfo, status Status) (clauses []string) {
	var silent, open []string
	for _, in := range inputs {
		if !in.Ended {
			if open = append(open, in.Name); in.Records == 0 {
				silent = append(silent, in.Name)
			}
		}
	}
	if silent != nil {
		return []string{d.Sprintf("waiting for the first row from %s", strings.Join(silent, ", "))}
	}
	isEmpty := func(s *engine.DStream) bool { return s.Rows() == 0 }
	for _, stream := range d.Graph.Streams() {
		if status.Emitted == 0 && isEmpty(stream) && len(stream.Parents) > 0 && !slices.ContainsFunc(stream.Parents, isEmpty) {
			return []string{d.Sprintf("no row has got past %s", stream.Label)}
		}
	}
	if status.Rate == 0 && open != nil {
		return []string{d.Sprintf("waiting for more from %s", strings.Join(open, ", "))}
	}
	return nil
}

// warningPeriod is longer than the log's, since these warnings may come between rows or above the prompt.
const warningPeriod = 10 * time.Minute

// Warnings returns a listener that warns of stalled watermarks, for a job that has no log, unless shown reports
// that a status line does. If once is set, it also says at the end why windows are left open.
func (d Diagnosis) Warnings(once bool, shown func() bool, warn func(stall.Report)) scheduler.Listener {
	warners := make([]stall.Warner, len(d.Graph.Inputs()))
	return func(e scheduler.Event) {
		batch, ok := e.(scheduler.BatchCompleted)
		if !ok || batch.Replayed {
			return
		}
		offer := func(input int, r stall.Report) {
			if warners[input].Warns(r, batch.Completed, warningPeriod) {
				warn(r)
			}
		}
		for i, in := range batch.Inputs {
			if !shown() {
				offer(i, d.Advisor.Report(in.InputStatus, d.zoneOf(i)))
			}
		}
		if !once || !d.Graph.Done() {
			return
		}
		if next, waiting := d.earliestWait(); waiting {
			silent := xslices.Every(d.Graph.Outputs(), func(o *engine.OutputStream) bool { return o.Parent.Rows() == 0 })
			for i, in := range batch.Inputs {
				r := d.Advisor.LeftOpen(in.InputStatus, d.zoneOf(i), next)
				silent = silent && r.Reason == ""
				offer(i, r)
			}
			if silent && next.Window && !d.Advisor.Checkpointed { // with a checkpoint, a later run closes them
				warn(d.Advisor.NoneClosed())
			}
		}
	}
}
