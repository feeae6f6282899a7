package text

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// ParseDuration reads a length of time that is not negative, as Go writes it
// (1m30s) or as Flink does (90 s, 5 min, 1 day, or bare milliseconds).
func ParseDuration(s string) (time.Duration, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	if d, err := time.ParseDuration(s); err == nil {
		return d, d >= 0
	}
	number := strings.TrimRightFunc(s, unicode.IsLetter)
	unit := unitOf(s[len(number):])
	n, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil || unit == 0 || n < 0 || n > int64(math.MaxInt64/unit) {
		return 0, false
	}
	return time.Duration(n) * unit, true
}

func unitOf(word string) time.Duration {
	switch word {
	case "", "ms", "milli", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}
