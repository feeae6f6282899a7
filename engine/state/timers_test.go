package state

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestEarliestTimer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var timers Timers
		ids, times := rapid.Int32Range(0, 5), rapid.Int64Range(-100, 100)
		t.Repeat(map[string]func(*rapid.T){
			"set":    func(t *rapid.T) { timers.Set(ids.Draw(t, "id"), times.Draw(t, "at")) },
			"cancel": func(t *rapid.T) { timers.Cancel(ids.Draw(t, "id")) },
			"expire": func(t *rapid.T) { timers.Expire(nil, times.Draw(t, "frontier")) },
			"": func(t *rapid.T) {
				want := int64(math.MaxInt64)
				for id := range int32(6) {
					if at, ok := timers.Time(id); ok {
						want = min(want, at)
					}
				}
				if got, ok := timers.Earliest(); got != want || ok != (want != math.MaxInt64) {
					t.Fatalf("got %d, %v; want %d", got, ok, want)
				}
			},
		})
	})
}
