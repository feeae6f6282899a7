package scheduler

import (
	"testing"
	"time"
)

func TestRateControllerSettlesOnOneInterval(t *testing.T) {
	c := newRateController(time.Second)
	for _, rate := range []int64{10_000_000, 20_000, 300_000, 10} {
		for range 8 {
			c.update(c.rows, time.Duration(c.rows)*time.Second/time.Duration(rate))
		}
		if want := max(rate, floorRows); c.rows < want*95/100 || c.rows > want*105/100 {
			t.Errorf("at %d rows a second the cap is %d", rate, c.rows)
		}
	}
}

func TestRateControllerLearnsNothingFromATrickle(t *testing.T) {
	c := newRateController(time.Second)
	c.update(3, 10*time.Millisecond)
	c.update(0, time.Minute)
	equal(t, "cap", c.rows, firstRows)
}

func TestOnlyEndlessInputIsCapped(t *testing.T) {
	bubble(t, "in the first batch", func(t *testing.T, out *sink) {
		var first []InputInfo
		listener := func(e Event) {
			if e, ok := e.(BatchCompleted); ok && e.Number == 1 {
				first = e.Inputs
			}
		}
		rows := make([]int64, firstRows+1)
		start(t, Config{Listeners: []Listener{listener}}, out, finite(rows), endless(rows))
		pass(0)
		equal(t, "finite", first[0].BatchRecords, firstRows+1)
		equal(t, "endless", first[1].BatchRecords, firstRows)
	})
}
