package text

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/streamsql/streamsql/engine/column"
)

// ParseInterval reads an interval of a kind as people write it (1 hour 30 minutes, 1 day 02:30:00), as Go does (1h30m, 1.5µs)
// or as Append does (-1 02:30:00.000). It rounds to microseconds. Its error is an *Error.
func ParseInterval(s string, kind column.Kind) (int64, error) {
	rest, ago := strings.CutSuffix(strings.ToLower(trim(s)), " ago")
	var total int64
	var fraction float64
	negative, joined := false, false
	for more := true; more; more = rest != "" {
		unsigned, minus := cutSign(rest)
		if !joined || len(unsigned) < len(rest) { // the sign of -1h30m covers both parts, and that of -1 hour 30 minutes only one
			negative = minus
		}
		part, ok := cutIntervalPart(unsigned, kind)
		if !ok {
			return 0, invalid(s, kind)
		}
		if part.whole > (math.MaxInt64/2-max(total, -total))/part.unit-1 {
			return 0, outOfRange(s, kind.Type())
		}
		sign := int64(1)
		if negative != ago {
			sign = -1
		}
		total, fraction = total+sign*part.whole*part.unit, fraction+float64(sign*part.unit)*part.fraction
		rest = strings.TrimLeft(part.rest, " ,")
		joined = part.continues || len(rest) == len(part.rest)
	}
	if kind == column.MonthInterval && fraction != math.Round(fraction) {
		return 0, invalid(s, kind)
	}
	return total + int64(math.Round(fraction)), nil
}

// intervalPart is an amount of some unit, and the text after it.
type intervalPart struct {
	whole, unit int64
	fraction    float64
	rest        string
	continues   bool // the next part shares its sign
}

func cutIntervalPart(s string, kind column.Kind) (part intervalPart, ok bool) {
	digits, rest := cutDigits(s)
	if kind == column.Interval && strings.HasPrefix(rest, ":") {
		return cutClock(digits, rest)
	}
	var decimals string
	if after, found := strings.CutPrefix(rest, "."); found {
		decimals, rest = cutDigits(after)
		part.fraction, _ = strconv.ParseFloat(s[len(digits):len(s)-len(rest)], 64)
	}
	part.whole, _ = strconv.ParseInt(digits, 10, 64) // too many digits give the largest, which is out of range
	word := strings.TrimLeft(rest, " ")
	part.rest = strings.TrimLeftFunc(word, unicode.IsLetter)
	switch word = word[:len(word)-len(part.rest)]; {
	case kind == column.MonthInterval:
		part.unit = monthsIn(word)
	case word == "":
		_, afterHours := cutDigits(part.rest)
		part.unit, part.continues = Day, true
		ok = strings.HasPrefix(afterHours, ":")
		return part, ok && digits != ""
	case word == "ns" || strings.TrimSuffix(word, "s") == "nanosecond":
		part.whole, part.unit, part.fraction = part.whole/1000, 1, (float64(part.whole%1000)+part.fraction)/1000
	default:
		part.unit = microsIn(word)
	}
	return part, part.unit > 0 && len(digits)+len(decimals) > 0
}

// cutClock reads hours, which may be more than 23, and then :mm[:ss[.ffffff]].
func cutClock(hours, rest string) (part intervalPart, ok bool) {
	part.rest = strings.TrimLeft(rest, ":.0123456789")
	belowHour, err := ParseTime("00" + rest[:len(rest)-len(part.rest)])
	part.whole, _ = strconv.ParseInt(hours, 10, 64)
	part.unit, part.fraction = Hour, float64(belowHour)/float64(Hour)
	return part, err == nil && hours != ""
}

func microsIn(word string) int64 {
	switch word {
	case "us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds":
		return 1
	case "msec", "msecs":
		return Second / 1000
	case "hr", "hrs":
		return Hour
	case "w", "week", "weeks":
		return 7 * Day
	}
	return int64(unitOf(word) / time.Microsecond)
}

func monthsIn(word string) int64 {
	switch strings.TrimSuffix(word, "s") {
	case "mon", "month":
		return 1
	case "quarter":
		return 3
	case "y", "yr", "year":
		return monthsPerYear
	}
	return 0
}
