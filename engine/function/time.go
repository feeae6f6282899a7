package function

import (
	"fmt"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

func timeFunctions() []*Function {
	present := func(name string, t column.Type, doc string, aliases ...string) *Function {
		return &Function{
			Name: name, Aliases: aliases, Signature: "-> " + t.String(), Doc: doc, Example: strings.ToUpper(name) + " IS NULL", Want: "FALSE",
			bind: bindFunc(func(c *call) *expr.Expr { return c.cast(c.call("now"), t) }),
		}
	}
	named := func(name, pattern, doc, want string) *Function {
		return &Function{
			Name: name, Signature: "time DATETIME -> STRING", Doc: doc, Example: strings.ToUpper(name) + "(DATE '2026-03-01')", Want: want,
			bind: bindFunc(func(c *call) *expr.Expr { return c.call("date_format", c.args[0], stringConst(pattern)) }),
		}
	}
	part := func(name, field, doc, want string, aliases ...string) *Function {
		return &Function{
			Name: name, Aliases: aliases, Signature: "time DATETIME -> BIGINT | length INTERVAL -> BIGINT", Doc: doc,
			Example: strings.ToUpper(name) + "(TIMESTAMP '2026-03-01 08:15:42')", Want: want,
			bind: bindFunc(func(c *call) *expr.Expr { return c.call("extract", stringConst(field), c.args[0]) }),
		}
	}
	return []*Function{{
		Name: "now", Aliases: []string{"current_timestamp", "current_row_timestamp"}, Signature: "-> TIMESTAMP_LTZ(3)",
		Doc:     "The time of the batch.",
		Example: "NOW() = CURRENT_TIMESTAMP", Want: "TRUE",
		bind: volatile(expr.PerBatch, batchTime),
	}, {
		Name: "proctime", Signature: "-> TIMESTAMP_LTZ(3)", bind: volatile(expr.PerBatch, batchTime),
		Doc:     "The time of the batch, as a column by which to window or join in processing time.",
		Example: "PROCTIME() IS NULL", Want: "FALSE",
	},
		present("localtimestamp", column.TimestampOf(3), "The time of the batch, as a local time in `time-zone`."),
		present("current_date", column.Date.Type(), "The date of the batch in `time-zone`.", "today"),
		present("current_time", column.Time.Type(), "The batch's time of day in `time-zone`."),
		present("localtime", column.Time.Type(), "The same as CURRENT_TIME."),
		{
			Name: "extract", Aliases: []string{"date_part", "datepart"},
			Signature: "field STRING, time DATETIME -> BIGINT | field STRING, length INTERVAL -> BIGINT",
			Doc: "A field of a time: a unit, or DOW (Sunday is 1), ISODOW (Monday is 1), DOY, " +
				"ISOYEAR or EPOCH (whole seconds since 1970).",
			Example: "EXTRACT(DAY FROM DATE '2026-03-14')", Want: "14",
			bind: total(byOverload{bindFunc(bindExtract), bindFunc(bindIntervalPart)}),
		},
		part("year", "year", "The year.", "2026"),
		part("quarter", "quarter", "The quarter, from 1 to 4.", "1"),
		part("month", "month", "The month, from 1 to 12.", "3"),
		part("week", "week", "The ISO week, from 1 to 53.", "9", "weekofyear"),
		part("day", "day", "The day of the month.", "1"),
		part("dayofmonth", "day", "The same as DAY.", "1"),
		part("dayofyear", "doy", "The day of the year, from 1 to 366.", "60"),
		part("dayofweek", "dow", "The day of the week, from 1 for Sunday to 7.", "1"),
		part("isodow", "isodow", "The day of the week, from 1 for Monday to 7.", "7"),
		part("isoyear", "isoyear", "The year to which the ISO week belongs.", "2026"),
		part("hour", "hour", "The hour, from 0 to 23.", "8"),
		part("minute", "minute", "The minute.", "15"),
		part("second", "second", "The second.", "42"),
		named("dayname", "EEEE", "The name of the weekday, in English.", "Sunday"),
		named("monthname", "MMMM", "The name of the month, in English.", "March"),
		{
			Name: "date", Signature: "time DATETIME -> DATE | s STRING -> DATE", bind: bindFunc(castToResult),
			Doc:     "The date of a time, as CAST gives it.",
			Example: "DATE(TIMESTAMP '2026-03-01 08:15:42')", Want: "2026-03-01",
		}, {
			Name: "date_trunc", Aliases: []string{"datetrunc"}, Signature: "unit STRING, time DATETIME -> DATETIME", bind: bindFunc(bindDateTrunc),
			Doc:     "Rounds a time down to a unit. Weeks start on Monday.",
			Example: "DATE_TRUNC('hour', TIMESTAMP '2026-03-01 08:15:42')", Want: "2026-03-01 08:00:00",
		}, {
			Name: "time_bucket", bind: bindFunc(bindTimeBucket),
			Signature: "width INTERVAL, time DATETIME -> DATETIME | width INTERVAL, time DATETIME, offset INTERVAL -> DATETIME | " +
				"width INTERVAL, time DATETIME, origin TIMESTAMP -> DATETIME",
			Doc: "The start of the bucket that holds a time. " +
				"Buckets are counted from Monday 2000-01-03, or from 2000-01-01 if they are months.",
			Example: "TIME_BUCKET(INTERVAL '10' MINUTE, TIMESTAMP '2026-03-01 08:15:42')", Want: "2026-03-01 08:10:00",
		}, {
			Name: "date_bin", Signature: "width INTERVAL, time DATETIME, origin DATETIME -> DATETIME", bind: bindFunc(bindDateBin),
			Doc:     "The start of the bin that holds a time. Bins are counted from the origin, and keep their width when clocks change.",
			Example: "DATE_BIN(INTERVAL '15' MINUTE, TIMESTAMP '2026-03-01 08:15:42', TIMESTAMP '2026-01-01 00:05:00')", Want: "2026-03-01 08:05:00",
		}, {
			Name: "date_add", Signature: "time DATETIME, length INTERVAL -> DATETIME", bind: alias("+"),
			Doc:     "Adds an interval to a time.",
			Example: "DATE_ADD(DATE '2026-03-01', INTERVAL '90' MINUTE)", Want: "2026-03-01 01:30:00",
		}, {
			Name: "date_diff", Aliases: []string{"datediff"}, Signature: "unit STRING, start DATETIME, end DATETIME -> BIGINT", bind: bindFunc(bindDateDiff),
			Doc:     "How many boundaries of a unit lie between two times. Weeks are the days divided by 7.",
			Example: "DATE_DIFF('hour', TIMESTAMP '2026-03-01 08:59:00', TIMESTAMP '2026-03-01 09:01:00')", Want: "1",
		}, {
			Name: "timestampadd", Signature: "unit STRING, n INT, time DATETIME -> DATETIME",
			Doc:     "Moves a time by n units.",
			Example: "TIMESTAMPADD(WEEK, 1, DATE '2026-03-01')", Want: "2026-03-08",
			bind: bindFunc(func(c *call) *expr.Expr { return c.call("+", c.args[2], c.call("*", c.unit(0).interval(), c.args[1])) }),
		}, {
			Name: "timestampdiff", Aliases: []string{"date_sub", "datesub"},
			Signature: "unit STRING, start DATETIME, end DATETIME -> INT", bind: bindFunc(bindTimestampDiff),
			Doc:     "The whole units from start to end. Units under a second give a BIGINT.",
			Example: "TIMESTAMPDIFF(DAY, DATE '2026-02-01', DATE '2026-03-01')", Want: "28",
		}, {
			Name: "last_day", Signature: "day TIMESTAMP -> DATE",
			Doc:     "The last day of a date's month.",
			Example: "LAST_DAY(DATE '2028-02-10')", Want: "2028-02-29",
			bind: unary(func(t int64) int64 { return dayOf(startOfMonth(monthOf(t)+1)) - 1 }),
		}, {
			Name: "overlaps", Signature: "start1 DATETIME, end1 ANY, start2 DATETIME, end2 ANY -> BOOLEAN", bind: bindFunc(bindOverlaps),
			Doc:     "Whether two periods share an instant, their ends included. An end may be given as an interval.",
			Example: "(TIME '02:55:00', INTERVAL '1' HOUR) OVERLAPS (TIME '03:30:00', INTERVAL '2' HOUR)", Want: "TRUE",
		}}
}

func batchTime(c *expr.Context, _ []*column.Vector, rows []int32, out *column.Vector) {
	now := text.Truncate(c.Now, out.Type.Precision)
	for _, row := range rows {
		out.Ints[row] = now
	}
}

// onWallClock casts a DATE or TIMESTAMP_LTZ to a TIMESTAMP in the session's zone, unless it is already stored as one.
func (s *builder) onWallClock(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == column.Time || (e.Type.Kind == column.TimestampLTZ && s.Location() == time.UTC) {
		return e
	}
	return s.cast(e, e.Type.WithKind(column.Timestamp))
}

// zoneOf returns the zone in which a time's fields are read: the session's for a TIMESTAMP_LTZ, and otherwise UTC.
func (c *call) zoneOf(e *expr.Expr) *time.Location {
	if e.Type.Kind == column.TimestampLTZ {
		return c.zone()
	}
	return time.UTC
}

func bindTimestampDiff(c *call) *expr.Expr {
	u, times := c.unit(0), c.unify(c.args[1:]...)
	if u.months > 0 || times[0].Type.Kind == column.Date {
		times[0], times[1] = c.onWallClock(times[0]), c.onWallClock(times[1])
	}
	if u.months == 0 && u.micros < text.Second {
		c.result = column.BigInt.Type()
	}
	t := c.result
	return skipFirstArg(fallible2(func(start, end int64) (n int64, err error) {
		if u.months > 0 {
			return monthsBetween(start, end) / u.months, nil
		}
		n = (end - start) / u.micros
		if !t.Kind.Holds(n) {
			err = fmt.Errorf("a difference of %d %ss overflows INT; use a longer unit, or EPOCH(end - start)", n, u.name)
		}
		return n, err
	})).bind(c.withArgs(c.args[0], times[0], times[1]))
}

func bindOverlaps(c *call) *expr.Expr {
	period := func(start, end *expr.Expr) (first, last *expr.Expr) {
		if isInterval(end.Type.Kind) {
			end = c.call("+", start, end)
		}
		return c.call("least", start, end), c.call("greatest", start, end)
	}
	first1, last1 := period(c.args[0], c.args[1])
	first2, last2 := period(c.args[2], c.args[3])
	return c.call("and", c.call(">=", last1, first2), c.call(">=", last2, first1))
}
