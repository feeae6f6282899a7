package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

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
