package text

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

func TestParseIntervalReadsWhatGoAndAppendWrite(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		d := time.Duration(r.Int64() >> r.IntN(63) * (1 - 2*r.Int64N(2)))
		want := int64(d.Round(time.Microsecond) / time.Microsecond)
		for _, s := range []string{d.String(), string(appendInterval(nil, want))} {
			if got, err := ParseInterval(s, column.Interval); got != want || err != nil {
				t.Errorf("%s is %d (%v), not %d", s, got, err, want)
			}
		}
	}
}

// FuzzParseInterval holds that whatever is read is read the same once it has been written.
func FuzzParseInterval(f *testing.F) {
	for _, s := range []string{"1h30m", "-1.5µs", "1 day 02:30:00.5 ago", "-1 02:30", "99999999999999999999 weeks", "1 hour, -30 min"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if micros, err := ParseInterval(s, column.Interval); err == nil {
			if again, err := ParseInterval(string(appendInterval(nil, micros)), column.Interval); again != micros && err == nil {
				t.Errorf("%q is %d, and then %d", s, micros, again)
			}
		}
	})
}
