package scheduler

import (
	"testing"
	"time"
)

func TestTicksAreMultiplesSince1970(t *testing.T) {
	timer := recurringTimer{period: 7 * time.Second}
	for at, want := range map[int64]int64{0: 0, 6: 0, 7: 7, 700_001: 700_000, -1: -7, -7: -7, -8: -14} {
		equal(t, "tick", timer.floor(time.Unix(at, 1)).UnixNano(), want*1e9)
	}
}
