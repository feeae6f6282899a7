package function

import (
	"fmt"
	"math"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// bindTimeShift binds a time plus or minus an interval. A timestamp moved by a constant counts as total although it fails at the
// very ends of the calendar, because the planner must be free to move the conditions of interval joins.
func bindTimeShift(sign int64) bindFunc {
	return func(c *call) *expr.Expr {
		t, by := c.args[0].Type, c.args[1]
		if by.Type.Kind == column.MonthInterval {
			if t.Kind == column.Time {
				return c.fail("a TIME has no month to move; use an interval of hours, minutes or seconds")
			}
			return c.returning(t, totalIf(t.Kind.IsTimestamp() && by.Op == expr.Literal, shiftMonths(sign, t.Kind, c.zone())))
		}
		step := intervalGranularity(by)
		if t.Kind == column.Date && step%text.Day != 0 {
			t.Kind = column.Timestamp
			c.args[0] = c.cast(c.args[0], t)
		}
		t.Precision = max(t.Precision, precisionOf(step))
		return c.returning(t, totalIf(t.Kind.IsTimestamp() && by.Op == expr.Literal, shiftMicros(sign, t.Kind)))
	}
}

// bindDays binds a date plus or minus a number of days.
func bindDays(c *call) *expr.Expr {
	return c.call(c.function.Name, c.args[0], c.call("*", expr.Const(column.Interval.Type(), text.Day), c.args[1]))
}

// intervalGranularity returns a length that divides every value of an interval, so that adding it needs no more precision than that.
func intervalGranularity(interval *expr.Expr) int64 {
	switch {
	case interval.IsNull():
		return 0
	case interval.Op == expr.Literal:
		return interval.Value.Ints[0]
	case interval.IsCall("*") && interval.Args[1].Type.Kind.IsInteger(), interval.IsCall("-") && len(interval.Args) == 1:
		return intervalGranularity(interval.Args[0])
	}
	return 1
}

func shiftMicros(sign int64, kind column.Kind) kernel {
	if kind == column.Time {
		return binary(func(t, by int64) int64 { return timeOfDay(t + sign*(by%text.Day)) })
	}
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, by, result, unit := args[0].Ints, args[1].Ints, out.Ints, microsPerUnit(kind)
		for _, row := range rows {
			t := a[row]*unit + sign*by[row] // if this wraps around, it is out of range too
			result[row] = t
			if !inTimeRange(t) {
				c.Fail(row, shiftFault(args, row))
			} else if kind == column.Date {
				result[row] = t / text.Day
			}
		}
	}
}

func shiftMonths(sign int64, kind column.Kind, zone *time.Location) kernel {
	if kind != column.TimestampLTZ {
		zone = time.UTC
	}
	unit := microsPerUnit(kind)
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			if t := addMonths(text.WallClock(args[0].Ints[row]*unit, zone), sign*args[1].Ints[row]); inTimeRange(t) {
				out.Ints[row] = text.Instant(t, zone) / unit
			} else {
				c.Fail(row, shiftFault(args, row))
			}
		}
	}
}

// microsPerUnit returns the microseconds in one stored unit of a kind of time: a day for DATE, and otherwise 1.
func microsPerUnit(kind column.Kind) int64 {
	if kind == column.Date {
		return text.Day
	}
	return 1
}

func shiftFault(args []*column.Vector, row int32) error {
	return fmt.Errorf("%s moved by %s is %w; use a shorter interval", formatValue(args[0], row), formatValue(args[1], row), errTimeRange)
}

func intervalSum(op operator) bindFunc {
	return func(c *call) *expr.Expr {
		if c.kind(0) != c.kind(1) {
			return c.fail("months have no fixed length, so they do not combine with days or less; add each interval to a time in turn")
		}
		return integerArithmetic(op).bind(c)
	}
}

func scaleInterval(op operator) bindFunc {
	return func(c *call) *expr.Expr {
		if c.kind(1).IsInteger() {
			return integerArithmetic(op).bind(c)
		}
		t := c.result
		return fallible2(func(length int64, n float64) (int64, error) {
			scaled := float64(length) * n
			if op == divide {
				scaled = float64(length) / n
			}
			if !fitsInt64(scaled) {
				return 0, op.fault(fmt.Sprintf("interval %s %v", op, n), n == 0, t)
			}
			return int64(math.Round(scaled)), nil
		}).bind(c.withArgs(c.args[0], c.cast(c.args[1], column.Double.Type())))
	}
}

// bindTimeDifference binds one time minus another.
func bindTimeDifference(c *call) *expr.Expr {
	c.withArgs(c.comparable(c.args...)...)
	unit := microsPerUnit(c.kind(0))
	return c.returning(column.Interval.Type(), binary(func(end, start int64) int64 { return (end - start) * unit }))
}
