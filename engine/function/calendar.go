package function

import (
	"errors"

	"github.com/streamsql/streamsql/engine/text"
)

// The range of a timestamp: the years 0000 to 9999.
const (
	firstTimestamp = -719528 * text.Day
	lastTimestamp  = 2932897*text.Day - 1
	monthsInRange  = 10000 * 12
)

var errTimeRange = errors.New("outside the years 0000 to 9999")

func inTimeRange(t int64) bool { return firstTimestamp <= t && t <= lastTimestamp }

func floorDiv(n, d int64) int64 {
	quotient, _ := text.FloorDiv(n, d)
	return quotient
}

func floorMod(n, d int64) int64 {
	_, rest := text.FloorDiv(n, d)
	return rest
}

func dayOf(t int64) int64     { return floorDiv(t, text.Day) }
func timeOfDay(t int64) int64 { return floorMod(t, text.Day) }

// monthOf counts the months from January of the year 0.
func monthOf(t int64) int64 {
	year, month, _ := text.Civil(dayOf(t))
	return int64(year)*12 + int64(month) - 1
}

// startOfMonth is the inverse of monthOf.
func startOfMonth(months int64) int64 {
	year, month := text.FloorDiv(months, 12)
	return text.DaysOf(int(year), int(month)+1, 1) * text.Day
}

// addMonths keeps the day of the month, or takes the last of a shorter month.
func addMonths(t, months int64) int64 {
	year, month, day := text.Civil(dayOf(t))
	years, rest := text.FloorDiv(int64(month-1)+max(-2*monthsInRange, min(months, 2*monthsInRange)), 12)
	year, month = year+int(years), int(rest)+1
	return text.DaysOf(year, month, min(day, text.DaysIn(year, month)))*text.Day + timeOfDay(t)
}

// monthsBetween counts whole months.
func monthsBetween(from, to int64) int64 {
	if to < from {
		return -monthsBetween(to, from)
	}
	months := monthOf(to) - monthOf(from)
	return months - int64(bit(addMonths(from, months) > to))
}

// isoWeekday is 1 for Monday and 7 for Sunday.
func isoWeekday(days int64) int64 { return floorMod(days+3, 7) + 1 }

func dayOfYear(days int64) int64 {
	year, _, _ := text.Civil(days)
	return days - text.DaysOf(year, 1, 1) + 1
}

// isoWeek numbers weeks from the one that holds the year's first Thursday.
func isoWeek(days int64) (year, week int64) {
	thursday := days - isoWeekday(days) + 4
	return monthOf(thursday*text.Day) / 12, (dayOfYear(thursday) + 6) / 7
}
