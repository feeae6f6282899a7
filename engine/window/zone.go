package window

import "time"

// Windows over a TIMESTAMP_LTZ follow the wall clock, so that a day is a local day.
// The planner converts the column with a cast, and its frontier with WallFrontier.

// WallFrontier maps a frontier of instants to the least wall-clock time still to come.
// Before the clocks go back, that is the time that they will go back to.
func WallFrontier(zone *time.Location) func(int64) int64 {
	wall := func(t time.Time) int64 {
		_, offset := t.Zone()
		return t.UnixMicro() + int64(offset)*1e6
	}
	return func(instant int64) int64 {
		t := time.UnixMicro(instant).In(zone)
		if _, change := t.ZoneBounds(); !change.IsZero() {
			return min(wall(t), wall(change))
		}
		return wall(t)
	}
}
