package function

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// unit is a length of time, in months or in microseconds.
type unit struct {
	name           string
	months, micros int64
	origin         int64 // where one of them starts, in the same measure
}

const (
	millisecond = text.Second / 1000
	week        = 7 * text.Day
	sunday      = 3 * text.Day     // 1970-01-04
	monday      = 10959 * text.Day // 2000-01-03
	january     = 2000 * 12        // as monthOf counts
)

var units = [...]unit{
	{name: "millennium", months: 12000, origin: 12},
	{name: "century", months: 1200, origin: 12},
	{name: "decade", months: 120},
	{name: "year", months: 12},
	{name: "quarter", months: 3},
	{name: "month", months: 1},
	{name: "week", micros: week, origin: sunday},
	{name: "day", micros: text.Day},
	{name: "hour", micros: text.Hour},
	{name: "minute", micros: text.Minute},
	{name: "second", micros: text.Second},
	{name: "millisecond", micros: millisecond},
	{name: "microsecond", micros: 1},
}

// unitName reads a constant that names a unit, in the singular or the plural, or one of others.
func (c *call) unitName(arg int, others ...string) string {
	var names []string
	for _, u := range units {
		names = append(names, u.name)
	}
	if singular := strings.TrimSuffix(strings.ToLower(constant[string](c, arg, "unit")), "s"); slices.Contains(names, singular) {
		return singular
	}
	return c.choice(arg, "unit", append(names, others...)...)
}

func (c *call) unit(arg int) unit {
	name := c.unitName(arg)
	return units[max(slices.IndexFunc(units[:], func(u unit) bool { return u.name == name }), 0)]
}

func (u unit) interval() *expr.Expr {
	if u.months > 0 {
		return expr.Const(column.MonthInterval.Type(), u.months)
	}
	return expr.Const(column.Interval.Type(), u.micros)
}

func (u unit) floor(t int64) int64 {
	if u.months > 0 {
		month := monthOf(t)
		return startOfMonth(month - floorMod(month-u.origin, u.months))
	}
	return t - floorMod(t-u.origin, u.micros)
}

func (u unit) ceil(t int64) int64 {
	if u.months > 0 {
		return addMonths(u.floor(t-1), u.months)
	}
	return u.floor(t-1) + u.micros
}

// aligning moves the time in an argument to the start of a unit on its own clock.
func (c *call) aligning(arg int, u unit, up bool) *expr.Expr {
	t, zone := c.args[arg].Type, c.zoneOf(c.args[arg])
	if t.Kind == column.Time && (u.months > 0 || u.micros > text.Day) {
		return c.fail("a TIME has no date to round; use hours or less")
	}
	stored, withinDay := microsIn(t.Kind), u.months == 0 && u.micros < text.Day
	return c.as(t, kernel(func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			instant := args[arg].Ints[row] * stored
			wall := text.WallClock(instant, zone)
			aligned := u.floor(wall)
			if up {
				aligned = u.ceil(wall)
			}
			switch {
			case t.Kind == column.Date:
				aligned = dayOf(aligned)
			case t.Kind == column.Time:
				aligned = timeOfDay(aligned)
			case withinDay: // keeps apart the two hours that share a name when clocks go back
				aligned += instant - wall
			default:
				aligned = text.Instant(aligned, zone)
			}
			out.Ints[row] = aligned
		}
	}))
}

func timeToUnit(up bool) rule {
	return func(c *call) *expr.Expr { return c.aligning(0, c.unit(1), up) }
}

func bindDateTrunc(c *call) *expr.Expr {
	u := c.unit(0)
	if u.micros != week {
		return c.call("floor", c.args[1], stringConst(u.name))
	}
	return c.call("time_bucket", u.interval(), c.args[1])
}

func bindTimeBucket(c *call) *expr.Expr {
	width := constant[int64](c, 0, "width")
	u := unit{micros: width, origin: monday}
	if c.kind(0) == column.MonthInterval {
		u = unit{months: width, origin: january}
	}
	if width <= 0 || u.months > monthsInRange || u.micros > lastTimestamp {
		return c.fail("the width of TIME_BUCKET must be positive, and under 8000 years")
	}
	switch {
	case c.form == 1:
		return c.call("+", c.call("time_bucket", c.args[0], c.call("-", c.args[1], c.args[2])), c.args[2])
	case c.form == 2 && u.months > 0:
		u.origin = monthOf(constant[int64](c, 2, "origin"))
	case c.form == 2:
		u.origin = constant[int64](c, 2, "origin")
	}
	if t := c.args[1].Type; t.Kind != column.Date && u.months == 0 {
		t.Precision = max(t.Precision, precisionOf(u.micros), precisionOf(u.origin))
		c.args[1] = c.cast(c.args[1], t)
	}
	return c.aligning(1, u, false)
}

// precisionOf returns the digits of a second's fraction that some microseconds need.
func precisionOf(micros int64) (digits int) {
	for text.Truncate(micros, digits) != micros {
		digits++
	}
	return digits
}

func bindExtract(c *call) *expr.Expr {
	name := c.unitName(0, "dow", "isodow", "doy", "isoyear", "epoch")
	field, t := clockField(name), c.args[1]
	switch {
	case field == nil && t.Type.Kind == column.Time:
		return c.fail("a TIME has no %s", name)
	case field == nil:
		ofDay := calendarField(name)
		field = func(t int64) int64 { return ofDay(dayOf(t)) }
	}
	if name != "epoch" || t.Type.Kind == column.Date {
		t = c.onWallClock(t)
	}
	return afterFirst(unary(field)).bind(c.over(stringConst(name), t))
}

func clockField(name string) func(t int64) int64 {
	switch name {
	case "hour":
		return func(t int64) int64 { return timeOfDay(t) / text.Hour }
	case "minute":
		return func(t int64) int64 { return floorMod(t, text.Hour) / text.Minute }
	case "second":
		return func(t int64) int64 { return floorMod(t, text.Minute) / text.Second }
	case "millisecond":
		return func(t int64) int64 { return floorMod(t, text.Second) / millisecond }
	case "microsecond":
		return func(t int64) int64 { return floorMod(t, text.Second) }
	case "epoch":
		return func(t int64) int64 { return floorDiv(t, text.Second) }
	}
	return nil
}

func calendarField(name string) func(days int64) int64 {
	switch name {
	case "millennium":
		return func(days int64) int64 { return (yearOf(days) + 999) / 1000 }
	case "century":
		return func(days int64) int64 { return (yearOf(days) + 99) / 100 }
	case "decade":
		return func(days int64) int64 { return yearOf(days) / 10 }
	case "year":
		return yearOf
	case "isoyear":
		return func(days int64) int64 { return yearOf(isoThursday(days)) }
	case "quarter":
		return func(days int64) int64 { return (monthOfYear(days) + 2) / 3 }
	case "month":
		return monthOfYear
	case "week":
		return func(days int64) int64 { return weekOfYear(isoThursday(days)) }
	case "dow":
		return weekday
	case "isodow":
		return isoWeekday
	case "doy":
		return dayOfYear
	}
	return dayOfMonth
}

// bindIntervalPart gives the count of a unit that is left once the next greater one is taken out.
func bindIntervalPart(c *call) *expr.Expr {
	type part struct{ size, within int64 }
	parts := map[string]part{
		"epoch": {text.Second, 0}, "day": {text.Day, 0}, "hour": {text.Hour, text.Day}, "minute": {text.Minute, text.Hour},
		"second": {text.Second, text.Minute}, "millisecond": {millisecond, text.Second}, "microsecond": {1, text.Second},
	}
	if c.kind(1) == column.MonthInterval {
		parts = map[string]part{"year": {12, 0}, "month": {1, 12}}
	}
	name := c.unitName(0, "epoch")
	p, ok := parts[name]
	if !ok {
		return c.fail("an %s has no %s", c.kind(1), name)
	}
	return afterFirst(unary(func(length int64) int64 {
		if p.within > 0 {
			length %= p.within
		}
		return length / p.size
	})).bind(c)
}
