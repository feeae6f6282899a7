package option

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine/text"
)

// Text declares an option that takes any text.
func Text(spec Spec) Option[string] {
	return New(spec, "text", func(s string) (string, bool) { return s, true })
}

// Bool declares an option that is true or false.
func Bool(spec Spec) Option[bool] {
	return New(spec, "true or false", func(s string) (bool, bool) {
		yes := strings.EqualFold(s, "true")
		return yes, yes || strings.EqualFold(s, "false")
	})
}

// Enum declares an option that takes one of some words, in any letter case.
func Enum(spec Spec, words ...string) Option[string] {
	return New(spec, "one of "+strings.Join(words, ", "), func(s string) (string, bool) {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, s) })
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
	return New(spec, expects, func(s string) (int64, bool) {
		n, err := strconv.ParseInt(s, 10, 64)
		return n, err == nil && least <= n && n <= most
	})
}

// Float declares an option that takes a number from least to most.
func Float(spec Spec, least, most float64) Option[float64] {
	return New(spec, "a number from "+humanize.Ftoa(least)+" to "+humanize.Ftoa(most), func(s string) (float64, bool) {
		f, err := strconv.ParseFloat(s, 64)
		return f, err == nil && least <= f && f <= most
	})
}

// Size declares an option that takes a number of bytes.
func Size(spec Spec) Option[int64] {
	return New(spec, "a size such as 64MB", func(s string) (int64, bool) {
		n, err := humanize.ParseBytes(s)
		return int64(n), err == nil && 0 < n && n <= math.MaxInt64
	})
}

// Duration declares an option that takes a length of time.
func Duration(spec Spec) Option[time.Duration] {
	return New(spec, "a duration such as 30s", text.ParseDuration)
}
