package option

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Text declares an option that takes any text.
func Text(spec Spec) Option[string] {
	return New(spec, "text", func(text string) (string, bool) { return text, true })
}

// Bool declares an option that is true or false.
func Bool(spec Spec) Option[bool] {
	return New(spec, "true or false", func(text string) (bool, bool) {
		yes := strings.EqualFold(text, "true")
		return yes, yes || strings.EqualFold(text, "false")
	})
}

// Enum declares an option that takes one of some words, in any letter case.
func Enum(spec Spec, words ...string) Option[string] {
	return New(spec, "one of "+strings.Join(words, ", "), func(text string) (string, bool) {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		if i < 0 {
			return "", false
		}
		return words[i], true
	})
}

// Int declares an option that takes a whole number from least to most.
func Int(spec Spec, least, most int64) Option[int64] {
	expects := "a whole number"
	if least > math.MinInt64 {
		expects += " from " + strconv.FormatInt(least, 10)
	}
	if most < math.MaxInt64 {
		expects += " to " + strconv.FormatInt(most, 10)
	}
	return New(spec, expects, func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil && least <= n && n <= most
	})
}

// Float declares an option that takes a number from least to most.
func Float(spec Spec, least, most float64) Option[float64] {
	return New(spec, "a number from "+humanize.Ftoa(least)+" to "+humanize.Ftoa(most), func(text string) (float64, bool) {
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil && least <= f && f <= most
	})
}

// Size declares an option that takes a number of bytes.
func Size(spec Spec) Option[int64] {
	return New(spec, "a size such as 64MB", func(text string) (int64, bool) {
		n, err := humanize.ParseBytes(text)
		return int64(n), err == nil && 0 < n && n <= math.MaxInt64
	})
}

// Duration declares an option that takes a length of time.
func Duration(spec Spec) Option[time.Duration] {
	return New(spec, "a duration such as 30s", ParseDuration)
}

// ParseDuration reads a length of time that is not negative, as Go writes it
// (1m30s) or as Flink does (90 s, 5 min, 1 day, or bare milliseconds).
func ParseDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if d, err := time.ParseDuration(text); err == nil {
		return d, d >= 0
	}
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	unit := unitOf(text[len(number):])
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
