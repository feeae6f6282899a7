package function

import (
	"fmt"
	"math"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// makeTimeFunctions make times and intervals of numbers.
func makeTimeFunctions() []*Function {
	const (
		date  = "year INT, month INT, day INT"
		clock = "hour INT, minute INT, seconds DOUBLE"
	)
	count := func(name string, micros int64, want string) *Function {
		return &Function{
			Name: "to_" + name, Signature: "n NUMBER -> INTERVAL", Doc: "An interval of n " + name + ".",
			Example: "EPOCH(TO_" + strings.ToUpper(name) + "(1500))", Want: want,
			bind: bindFunc(func(c *call) *expr.Expr { return c.call("*", unit{micros: micros}.interval(), c.args[0]) }),
		}
	}
	instant := column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits}
	return []*Function{{
		Name: "make_date", Signature: date + " -> DATE", bind: fallible3(makeDate),
		Doc:     "The date with those fields. One that does not exist is an error.",
		Example: "MAKE_DATE(2026, 3, 1)", Want: "2026-03-01",
	}, {
		Name: "make_time", Signature: clock + " -> TIME(6)",
		Doc:     "The time of day with those fields.",
		Example: "MAKE_TIME(8, 15, 42.5)", Want: "08:15:42.500000",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.returning(column.Type{Kind: column.Time, Precision: column.MaxFractionDigits}, fallible3(func(hour, minute int64, seconds float64) (int64, error) {
				t, err := makeClock(hour, minute, seconds)
				return timeOfDay(t), err
			}))
		}),
	}, {
		Name: "make_timestamp", Signature: date + ", " + clock + " -> TIMESTAMP(6) | microseconds INT -> TIMESTAMP(6)",
		Doc:     "The time with those fields, or, with one argument, the UTC time for a number of microseconds since 1970.",
		Example: "MAKE_TIMESTAMP(2026, 3, 1, 8, 15, 42.5)", Want: "2026-03-01 08:15:42.500000",
		bind: byOverload{eachRow(makeTimestamp), sinceEpoch(1)},
	}, {
		Name: "make_timestamp_ms", Signature: "milliseconds INT -> TIMESTAMP(3)", bind: alias("epoch_ms"),
		Doc:     "The UTC time for a number of milliseconds since 1970.",
		Example: "MAKE_TIMESTAMP_MS(1772352000123)", Want: "2026-03-01 08:00:00.123",
	}, {
		Name: "make_timestamp_ns", Signature: "nanoseconds NUMBER -> TIMESTAMP(6)", bind: bindFunc(bindSinceEpochNanos),
		Doc:     "The UTC time for a number of nanoseconds since 1970, rounded down to microseconds.",
		Example: "MAKE_TIMESTAMP_NS(1772352000123456789)", Want: "2026-03-01 08:00:00.123456",
	}, {
		Name: "make_timestamptz",
		Signature: date + ", " + clock + " -> TIMESTAMP_LTZ(6) | " + date + ", " + clock + ", zone STRING -> TIMESTAMP_LTZ(6) | " +
			"microseconds INT -> TIMESTAMP_LTZ(6)",
		Doc:     "The instant with those fields in a zone, by default `time-zone`. A single argument is a number of microseconds since 1970.",
		Example: "MAKE_TIMESTAMPTZ(2026, 3, 1, 9, 0, 0, 'Asia/Tokyo')", Want: "2026-03-01 00:00:00.000000",
		bind: byOverload{
			bindFunc(func(c *call) *expr.Expr { return c.cast(c.call("make_timestamp", c.args...), instant) }),
			bindFunc(func(c *call) *expr.Expr {
				utc := c.call("to_utc_timestamp", c.call("make_timestamp", c.args[:6]...), c.args[6])
				return c.call("make_timestamptz", c.call("epoch_us", utc))
			}),
			bindFunc(func(c *call) *expr.Expr {
				return c.call("to_timestamp_ltz", c.args[0], intConst(column.MaxFractionDigits))
			}),
		},
	},
		count("days", text.Day, "1.296E8"),
		count("hours", text.Hour, "5400000.0"),
		count("minutes", text.Minute, "90000.0"),
		count("seconds", text.Second, "1500.0"),
		count("milliseconds", millisecond, "1.5"),
		count("microseconds", 1, "0.0015"),
	}
}

func makeDate(year, month, day int64) (int64, error) {
	if year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > int64(text.DaysIn(int(year), int(month))) {
		return 0, fmt.Errorf("there is no date %04d-%02d-%02d; give a year up to 9999, a month, and a day of that month", year, month, day)
	}
	return text.DaysOf(int(year), int(month), int(day)), nil
}

// makeClock returns the microseconds since midnight. It takes a leap second, and 24:00:00.
func makeClock(hour, minute int64, seconds float64) (int64, error) {
	t := hour*text.Hour + minute*text.Minute + int64(math.Round(seconds*float64(text.Second)))
	if inRange := 0 <= hour && hour <= 24 && 0 <= minute && minute < 60 && 0 <= seconds && seconds <= 60; !inRange || t > text.Day {
		return 0, fmt.Errorf("there is no time of day %02d:%02d:%02v; to go past its end, add an interval", hour, minute, seconds)
	}
	return t, nil
}

func makeTimestamp(args []*column.Vector, row int, out *column.Vector) error {
	days, err := makeDate(args[0].Ints[row], args[1].Ints[row], args[2].Ints[row])
	if err != nil {
		return err
	}
	clock, err := makeClock(args[3].Ints[row], args[4].Ints[row], args[5].Floats[row])
	if out.Ints[row] = days*text.Day + clock; err == nil && !inTimeRange(out.Ints[row]) {
		return fmt.Errorf("the end of 9999 is %w; use an earlier time", errTimeRange)
	}
	return err
}

const nanosPerMicro = 1000

// bindSinceEpochNanos stays in integers, since a DOUBLE holds today's nanoseconds only to the nearest 256.
func bindSinceEpochNanos(c *call) *expr.Expr {
	c.args[0] = c.cast(c.args[0], column.BigInt.Type())
	return total(unary(func(nanos int64) int64 { return floorDiv(nanos, nanosPerMicro) })).bind(c)
}
