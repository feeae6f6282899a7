// Package stall says why a watermark does not move, and what to do about it. The status line,
// the log, the status page and the metrics all take their words from here.
package stall

import (
	"fmt"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/setting"
)

// Reason is a kind of stall, as the log and the metrics name it.
type Reason string

// The reasons.
const (
	Quiet       Reason = "quiet"
	Unreachable Reason = "unreachable"
	WrongClock  Reason = "wrong_clock"
	Spoiled     Reason = "spoiled"
)

// Report describes one input's stall. Its zero value is none.
type Report struct {
	Reason Reason `json:"reason"`
	// Partition is the one at fault. For Spoiled it is the whole input.
	Partition string `json:"partition"`
	Problem   string `json:"problem"`
	Remedy    string `json:"remedy"`
}

func (r Report) String() string { return r.Problem + "; " + r.Remedy }

// Advisor writes the reports of one job, with remedies that suit its user.
type Advisor struct {
	setting.Speller
	Checkpointed bool
}

// Report describes an input's stall, if it has one. zone is that of its watermark.
func (a Advisor) Report(in engine.InputStatus, zone *time.Location) Report {
	const held = "the watermark is held back by %s, which "
	s, lasted := in.Stall, in.Stall.Quiet.Round(time.Second)
	switch {
	case in.Ended:
	case in.Stranded:
		return a.report(Spoiled, in.Name, "the latest rows of %s are all far behind its watermark, %s", timeText(in.Watermark, zone))
	case s.Unreachable:
		return a.report(Unreachable, s.Partition, held+"has been unreachable for %s", lasted)
	case s.Leap.Rows > 0:
		return a.report(WrongClock, s.Partition, held+"ends in %s too far ahead to count yet, near %s",
			text.Count(s.Leap.Rows, "row"), timeText(s.Leap.To, zone))
	case s.Partition != "":
		return a.report(Quiet, s.Partition, held+"has had no row for %s", lasted)
	}
	return Report{}
}

// report formats the problem with the partition, and then args.
func (a Advisor) report(reason Reason, partition, problem string, args ...any) Report {
	return Report{reason, partition, fmt.Sprintf(problem, append([]any{partition}, args...)...), a.remedy(reason)}
}

func (a Advisor) remedy(reason Reason) string {
	switch {
	case reason == Quiet:
		return a.Spell(setting.IdleTimeout.Name, "10s") + " stops waiting for it, but makes its older rows late"
	case reason == Unreachable:
		return "restore the connection to it, since it may hold older rows"
	case reason == WrongClock:
		return "correct its writer's clock; if that is right, the rows count once more follow"
	case a.Checkpointed:
		return "if a wrong clock moved the watermark, restart with " + a.Spell(setting.OnChange.Name, "replay") + ", or reset"
	}
	return "if a wrong clock moved the watermark, run the query again without its rows"
}

// Remedies lists the remedy for each reason, for the help text of a metric.
func Remedies() string {
	var sentences []string
	for _, reason := range []Reason{Quiet, Unreachable, WrongClock, Spoiled} {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", reason, Advisor{Checkpointed: true}.remedy(reason)))
	}
	return strings.Join(sentences, " ")
}

// LeftOpen describes a partition that is behind the others at the end of a run with --once,
// if their rows would have released the next result.
func (a Advisor) LeftOpen(in engine.InputStatus, zone *time.Location, next engine.Wait) Report {
	if in.HeldBy == "" || in.Watermark >= next.Watermark || in.Ahead < next.Watermark {
		return Report{}
	}
	r := a.report(Quiet, in.HeldBy, "windows are left open: the watermark is held back by %s, although others have reached %s", timeText(in.Ahead, zone))
	if a.Checkpointed {
		r.Remedy = "in a later run, " + r.Remedy
	} else {
		r.Remedy = "input that ends, such as files without tail(), closes every window"
	}
	return r
}

// NoneClosed describes a run with --once that has ended with no result, while windows are open.
func (a Advisor) NoneClosed() Report {
	flag := "--" + setting.EarlyResults.Name // which takes no value
	if a.AtPrompt {
		flag = a.Spell(setting.EarlyResults.Name, "true")
	}
	return Report{Reason: Quiet, Problem: "there is no result yet, and windows are left open", Remedy: flag + " shows what they hold"}
}

func timeText(at int64, zone *time.Location) string {
	return time.UnixMicro(at).In(zone).Format(time.DateTime)
}

// Warner decides when one input's stall is worth a message. A slow partition may stall and move
// on many times a minute, and quiet ones may take turns, so warnings are spaced out.
type Warner struct {
	warned   Report
	warnedAt time.Time
	lasts    bool // the stall that was last warned of
}

// Warns takes the input's present report, and reports whether to warn of it now: once a period for the
// same stall, sooner for another partition, and at once for another reason.
func (w *Warner) Warns(r Report, now time.Time, period time.Duration) bool {
	if r.Partition != w.warned.Partition {
		period /= 6
	}
	if r.Reason == "" || r.Reason == w.warned.Reason && now.Sub(w.warnedAt) < period {
		return false
	}
	w.warned, w.warnedAt, w.lasts = r, now, true
	return true
}

// Ended takes the input's present report. When the stall that was last warned of is over, it returns that, once.
func (w *Warner) Ended(r Report) (Report, bool) {
	if !w.lasts || r.Reason != "" && r.Partition == w.warned.Partition {
		return Report{}, false
	}
	w.lasts = false
	return w.warned, true
}
