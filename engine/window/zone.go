package window

import (
	"time"

	"github.com/streamsql/streamsql/engine/text"
)

// Windows over a TIMESTAMP_LTZ follow the wall clock, so that a day is a local day.
// The planner converts the column with a cast, and its frontier with WallFrontier.

// WallFrontier maps a frontier of instants to the least wall-clock time still to come.
// Before the clocks go back, that is the time that they will go back to.
func WallFrontier(zone *time.Location) func(int64) int64 {
	return func(instant int64) int64 {
		wall := text.WallClock(instant, zone)
		if _, change := time.UnixMicro(instant).In(zone).ZoneBounds(); !change.IsZero() {
			return min(wall, text.WallClock(change.UnixMicro(), zone))
		}
		return wall
	}
}
