package connectors

import (
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// StartOption says where to begin in a log of messages.
var StartOption = option.New(option.Spec{Name: "start", Doc: "Where to begin reading. A job that has a checkpoint continues from there instead."},
	"'beginning', 'end', a time ago such as '-15m', or a timestamp", func(s string) (string, bool) {
		_, ok := parseStart(s, time.Time{}, time.UTC)
		return s, ok
	})

// Start is a place in a log. Its zero value is the beginning.
type Start struct {
	AtEnd bool
	Time  time.Time
}

// StartOf returns what a value of StartOption means.
func StartOf(value string, now time.Time, zone *time.Location) Start {
	start, _ := parseStart(value, now, zone) // only none is invalid here
	return start
}

func parseStart(s string, now time.Time, zone *time.Location) (Start, bool) {
	if ago, relative := strings.CutPrefix(s, "-"); relative {
		d, ok := text.ParseDuration(ago)
		return Start{Time: now.Add(-d)}, ok
	} else if micros, err := text.ParseTimestamp(s, column.TimestampLTZ, zone); err == nil {
		return Start{Time: time.UnixMicro(max(0, micros))}, true
	}
	atEnd := strings.EqualFold(s, "end")
	return Start{AtEnd: atEnd}, atEnd || strings.EqualFold(s, "beginning")
}
