package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/runtime/monitor"
)

const separator = " · "

// Status is a running query's figures, to be worded.
type Status monitor.Status

// Report gives an output's live view, if it has one, its query's status.
func (s Status) Report(o *engine.OutputStream) {
	if p := paneOf(o); p != nil {
		_ = p.view.edit(func() { p.status = s }) // the next batch meets the same error
	}
}

// ShowsStatus reports whether a live view is on the screen, with its query's status.
func (c *Console) ShowsStatus() bool { return c.live.Load() != nil }

// Lines words the status for a screen of some width.
func (s Status) Lines(columns int) []string {
	if s.Batch == 0 {
		return wrap(columns, "", "waiting for the first batch")
	}
	parts := []string{"batch " + humanize.Comma(s.Batch), rateText(s.Rate) + " rows/s", "read " + humanize.Comma(s.Read)}
	parts = append(append(parts, s.losses()...), "emitted "+humanize.Comma(s.Emitted))
	if s.StateDisk > 0 {
		parts = append(parts, "state "+humanize.Bytes(uint64(s.StateBytes))+" + "+humanize.Bytes(uint64(s.StateDisk))+" on disk")
	} else if s.StateBytes > 0 {
		parts = append(parts, "state "+humanize.Bytes(uint64(s.StateBytes)))
	}
	if s.Watermark != "" {
		parts = append(parts, "watermark "+s.Watermark)
	}
	var waits []string
	for _, clause := range s.Waits { // one that is too wide is broken between words
		waits = append(waits, wrap(columns, " ", strings.Split(Escape(clause), " ")...)...)
	}
	return append(wrap(columns, separator, parts...), wrap(columns, "; ", waits...)...)
}

// losses words the rows that have not arrived, or have been left unread or dropped.
func (s Status) losses() (parts []string) {
	if s.Stale {
		parts = append(parts, "STALE")
	}
	if s.Lag > 0 {
		parts = append(parts, "lag "+humanize.Comma(s.Lag))
	}
	if s.Skipped > 0 {
		parts = append(parts, "skipped "+humanize.Comma(s.Skipped))
	}
	if s.Late > 0 {
		parts = append(parts, "late "+humanize.Comma(s.Late))
	}
	return parts
}

func rateText(rate float64) string {
	if 0 < rate && rate < 0.95 {
		return fmt.Sprintf("%.1g", rate)
	}
	return humanize.Comma(int64(math.Round(rate)))
}

// wrap joins escaped parts into lines of a width, and cuts only a part that is wider than that.
func wrap(columns int, between string, parts ...string) []string {
	return flow(columns, between, xslices.Map(parts, func(part string) string { return clip(part, columns) }))
}

// flow is wrap for parts that each fit, and may be styled.
func flow(columns int, between string, parts []string) (lines []string) {
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && width(unstyled(lines[last]+between+part)) <= columns {
			lines[last] += between + part
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}
