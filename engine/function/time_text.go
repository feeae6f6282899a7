package function

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

const standardPattern = "yyyy-MM-dd HH:mm:ss"

func timeTextFunctions() []*Function {
	const pattern = "pattern STRING = '" + standardPattern + "'"
	return []*Function{{
		Name: "date_format", Signature: "time DATETIME, pattern STRING -> STRING | time TIMESTAMP, pattern STRING -> STRING",
		Doc:     "Formats a time with a Java pattern such as 'yyyy-MM-dd'.",
		Example: "DATE_FORMAT(TIMESTAMP '2026-03-01 08:15:42', 'EEE d MMM, HH:mm')", Want: "Sun 1 Mar, 08:15",
		bind: checkingPattern(false, bindFormatTime(func(source string, zone *time.Location) (kernel, error) {
			p, err := parseDatePattern(source)
			return p.formatter(zone), err
		})),
	}, {
		Name: "strftime", Signature: "time DATETIME, format STRING -> STRING | format STRING, time DATETIME -> STRING",
		Doc:     "Formats a time with strftime codes such as `%Y-%m-%d`.",
		Example: "STRFTIME(TIMESTAMP '2026-03-01 08:15:42', '%d/%m/%Y %H:%M')", Want: "01/03/2026 08:15",
		bind: byOverload{
			checkingFormat(bindFormatTime(strftime)),
			bindFunc(func(c *call) *expr.Expr { return c.call("strftime", c.args[1], c.args[0]) }),
		},
	}, {
		Name: "strptime", Signature: "s STRING, format STRING -> TIMESTAMP(6)", bind: bindStrptime(false),
		Doc:     "Parses a time with strftime codes such as `%Y-%m-%d`. Text that does not fit is an error. A time with an offset is moved to `time-zone`.",
		Example: "STRPTIME('01/Mar/2026:08:15', '%d/%b/%Y:%H:%M')", Want: "2026-03-01 08:15:00.000000",
	}, {
		Name: "try_strptime", Signature: "s STRING, format STRING -> TIMESTAMP(6)", bind: bindStrptime(true),
		Doc:     "STRPTIME, but NULL for text that does not fit.",
		Example: "TRY_STRPTIME('-', '%d/%b/%Y') IS NULL", Want: "TRUE",
	}, {
		Name:      "to_timestamp",
		Signature: "s STRING, " + pattern + " -> TIMESTAMP(3) | seconds NUMBER -> TIMESTAMP_LTZ(3) | time DATETIME -> TIMESTAMP(3)",
		Doc: "Reads a time in ISO 8601 or by one of Java's patterns, or gives NULL. A time with an offset is moved to `time-zone`. " +
			"A number is seconds since 1970.",
		Example: "TO_TIMESTAMP('01.03.2026 10:00', 'dd.MM.yyyy HH:mm')", Want: "2026-03-01 10:00:00.000",
		bind: byOverload{
			bindParseTime(func(t text.Moment, zone *time.Location) int64 { return text.Truncate(t.Local(zone), 3) }),
			bindFunc(func(c *call) *expr.Expr { return c.call("to_timestamp_ltz", c.args[0], intConst(0)) }),
			bindFunc(castToResult),
		},
	}, {
		Name: "to_date", Signature: "s STRING, pattern STRING = 'yyyy-MM-dd' -> DATE | time DATETIME -> DATE",
		Doc:     "Reads a date as TO_TIMESTAMP does, but does not move it to another zone.",
		Example: "TO_DATE('20260301', 'yyyyMMdd')", Want: "2026-03-01",
		bind: byOverload{bindParseTime(func(t text.Moment, _ *time.Location) int64 { return dayOf(t.Wall) }), bindFunc(castToResult)},
	}, {
		Name: "to_timestamp_ltz",
		Signature: "n NUMBER, precision INT = 3 -> TIMESTAMP_LTZ(3) | s STRING, " + pattern + " -> TIMESTAMP_LTZ(3) | " +
			"s STRING, pattern STRING, zone STRING -> TIMESTAMP_LTZ(3) | time DATETIME -> TIMESTAMP_LTZ(3)",
		Doc: "The instant that is n seconds (precision 0), milliseconds (3), microseconds (6) or nanoseconds (9) after 1970, " +
			"or the instant in a string, which gives NULL if it is not a time. Text with no offset is in the zone, by default `time-zone`.",
		Example: "TO_TIMESTAMP_LTZ(1772352000, 0)", Want: "2026-03-01 08:00:00.000",
		bind: byOverload{
			bindFunc(bindSinceEpoch),
			bindParseTime(instantToMillis),
			bindFunc(func(c *call) *expr.Expr {
				return kernel(identity).bind(c.withArgs(c.readInZone(c.args[0], c.args[1], c.args[2])))
			}),
			bindFunc(castToResult),
		},
	}, {
		Name: "unix_timestamp", Signature: "-> BIGINT | s STRING, " + pattern + " -> BIGINT | time DATETIME -> BIGINT",
		Doc:     "The seconds from 1970 to the batch's time, or to a time in `time-zone`. Text is read as by TO_TIMESTAMP.",
		Example: "UNIX_TIMESTAMP('2026-03-01 08:00:00')", Want: "1772352000",
		bind: byOverload{
			bindFunc(func(c *call) *expr.Expr { return c.call("unix_timestamp", c.call("now")) }),
			bindParseTime(func(t text.Moment, zone *time.Location) int64 { return floorDiv(t.Instant(zone), text.Second) }),
			bindFunc(func(c *call) *expr.Expr {
				instant := c.args[0].Type.WithKind(column.TimestampLTZ)
				return c.call("extract", stringConst("epoch"), c.cast(c.args[0], instant))
			}),
		},
	}, {
		Name: "from_unixtime", Signature: "seconds NUMBER, " + pattern + " -> STRING",
		Doc:     "Formats seconds since 1970 as a time in `time-zone`.",
		Example: "FROM_UNIXTIME(86400)", Want: "1970-01-02 00:00:00",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("date_format", c.call("to_timestamp", c.args[0]), c.args[1]) }),
	}, {
		Name: "epoch", Signature: "time DATETIME -> DOUBLE | length INTERVAL -> DOUBLE",
		Doc:     "The seconds since 1970, taking a TIMESTAMP to be in UTC, or the seconds in an interval.",
		Example: "EPOCH(INTERVAL '90' MINUTE)", Want: "5400.0",
		bind: withMicrosArg(unary(func(micros int64) float64 { return float64(micros) / float64(text.Second) })),
	}, {
		Name: "epoch_ms", Signature: "time DATETIME -> BIGINT | length INTERVAL -> BIGINT | milliseconds INT -> TIMESTAMP(3)",
		Doc:     "As EPOCH, in whole milliseconds. Given a number, it does the reverse.",
		Example: "EPOCH_MS(1500)", Want: "1970-01-01 00:00:01.500",
		bind: byOverload{withMicrosArg(unary(wholeMillis)), withMicrosArg(unary(wholeMillis)), sinceEpoch(millisecond)},
	}, {
		Name: "epoch_us", Signature: "time DATETIME -> BIGINT | length INTERVAL -> BIGINT", bind: total(withMicrosArg(kernel(identity))),
		Doc:     "As EPOCH, in microseconds. MAKE_TIMESTAMP does the reverse.",
		Example: "EPOCH_US(TIMESTAMP '2026-03-01 08:00:00.123456')", Want: "1772352000123456",
	}, {
		Name: "epoch_ns", Signature: "time DATETIME -> BIGINT | length INTERVAL -> BIGINT",
		Doc:     "As EPOCH, in nanoseconds, which overflow after 2262. MAKE_TIMESTAMP_NS does the reverse.",
		Example: "EPOCH_NS(TIMESTAMP '2026-03-01 08:00:00.123456')", Want: "1772352000123456000",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("*", c.call("epoch_us", c.args[0]), intConst(nanosPerMicro)) }),
	}, {
		Name: "to_utc_timestamp", Signature: "time TIMESTAMP, zone STRING -> TIMESTAMP", bind: inZone(text.Instant),
		Doc:     "Converts a local time in the given zone to UTC.",
		Example: "TO_UTC_TIMESTAMP(TIMESTAMP '2026-03-01 09:00:00', 'Asia/Tokyo')", Want: "2026-03-01 00:00:00",
	}, {
		Name: "from_utc_timestamp", Signature: "time TIMESTAMP, zone STRING -> TIMESTAMP", bind: inZone(text.WallClock),
		Doc:     "Converts a time in UTC to the local time in the given zone.",
		Example: "FROM_UTC_TIMESTAMP(TIMESTAMP '2026-03-01 00:00:00', '+05:30')", Want: "2026-03-01 05:30:00",
	}, {
		Name: "timezone", Signature: "zone STRING, time DATETIME -> DATETIME", bind: bindFunc(bindAtTimeZone),
		Doc: "Converts a TIMESTAMP_LTZ to the local time in a zone, or a TIMESTAMP that is local to that zone to an instant. " +
			"Write `time AT TIME ZONE zone`.",
		Example: "TIMESTAMPTZ '2026-03-01 08:00:00+00' AT TIME ZONE 'Asia/Tokyo'", Want: "2026-03-01 17:00:00",
	}, {
		Name: "convert_tz", Signature: "time STRING, from STRING, to STRING -> STRING",
		Doc:     "Moves a time, written as text, from one zone to another. An offset in the text overrides the first zone.",
		Example: "CONVERT_TZ('2026-03-01 00:00:00', 'UTC', 'America/Los_Angeles')", Want: "2026-02-28 16:00:00",
		bind: bindFunc(func(c *call) *expr.Expr {
			utc := c.readInZone(c.args[0], stringConst(standardPattern), c.args[1])
			return c.cast(c.cast(c.call("from_utc_timestamp", utc, c.args[2]), column.TimestampOf(0)), c.result)
		}),
	}}
}

// bindFormatTime binds a function that formats its first argument by the pattern in its second.
func bindFormatTime(compile func(pattern string, zone *time.Location) (kernel, error)) bindFunc {
	return func(c *call) *expr.Expr {
		zone := c.zoneOf(c.args[0])
		return withMicrosArg(byPattern(1, func(pattern string) (kernel, error) { return compile(pattern, zone) }))(c)
	}
}

// withMicrosArg gives b a first argument that counts microseconds.
func withMicrosArg(b binder) bindFunc {
	return func(c *call) *expr.Expr {
		switch c.kind(0) {
		case column.MonthInterval:
			return c.fail("%s cannot take months, which have no fixed length", c.function.upperName())
		case column.Date:
			c.args[0] = c.onWallClock(c.args[0])
		}
		return b.bind(c)
	}
}

func wholeMillis(micros int64) int64 { return floorDiv(micros, millisecond) }

func strftime(format string, zone *time.Location) (kernel, error) {
	step := text.Second
	if strings.Contains(format, "f") { // which may be the code for microseconds
		step = 1
	}
	return formattingTimes(step, func(dst []byte, t int64) []byte {
		return timefmt.AppendFormat(dst, time.UnixMicro(t).In(zone), format)
	}), nil
}

func bindStrptime(lenient bool) bindFunc {
	return checkingFormat(bindFunc(func(c *call) *expr.Expr { return strptime(c.zone(), lenient)(c) }))
}

// paddedDays lets %d read a day that is padded with a space, as syslog's is. timefmt allows that only for %e.
var paddedDays = strings.NewReplacer("%%", "%%", "%d", "%e")

func strptime(local *time.Location, lenient bool) bindFunc {
	return byPattern(1, func(format string) (kernel, error) {
		zone, codes := time.UTC, paddedDays.Replace(format)
		for _, code := range []string{"%z", "%:z", "%Z", "%s"} {
			if strings.Contains(format, code) {
				zone = local
			}
		}
		return parsingTimes(func(s string) (int64, error) {
			t, err := timefmt.Parse(s, codes)
			if fits := err == nil && inTimeRange(t.UnixMicro()) && !overflowsMonth(s, codes, t); !fits && lenient {
				return 0, errNull
			} else if !fits {
				return 0, fmt.Errorf("%s does not fit the format %s; TRY_STRPTIME gives NULL instead", text.Quote(s), text.Quote(format))
			}
			if name, offset := t.Zone(); offset == 0 && !slices.Contains([]string{"", "UTC", "GMT", "WET"}, name) {
				return 0, fmt.Errorf("the zone %s in %s does not give an offset; read it as literal text, and use TO_UTC_TIMESTAMP", name, text.Quote(s))
			}
			return text.WallClock(t.UnixMicro(), zone), nil
		}), nil
	})
}

// overflowsMonth reports whether s names a day that its month lacks. timefmt accepts 30 February, and returns 2 March.
func overflowsMonth(s, format string, t time.Time) bool {
	if t.Day() > 3 || t.AddDate(0, 0, -t.Day()).Day() == 31 {
		return false
	}
	first, err := timefmt.Parse(s+" 1", format+" %d") // a second day overrides the first, and leaves the month as written
	return err == nil && first.Month() == t.Month()-1
}

func castToResult(c *call) *expr.Expr { return c.cast(c.args[0], c.result) }

// momentConverter turns a parsed time into a function's result. The zone applies if the text had no offset.
type momentConverter func(text.Moment, *time.Location) int64

func instantToMillis(t text.Moment, zone *time.Location) int64 {
	return text.Truncate(t.Instant(zone), 3)
}

// NoPattern is the expr.Expr.Variant of a call that parses a time and was given no pattern, and so accepts more formats.
const NoPattern = "no pattern"

// bindParseTime binds a function that parses its first argument by the pattern in its second.
func bindParseTime(value momentConverter) bindFunc {
	return checkingPattern(true, bindFunc(func(c *call) *expr.Expr {
		zone, guesses := c.zone(), len(c.given) == 1
		if guesses {
			c.variant = NoPattern
		}
		return byPattern(1, func(source string) (kernel, error) {
			p, err := parseReadingPattern(source)
			return p.reader(value, zone, guesses), err
		})(c)
	}))
}

// reader returns a kernel that parses by the pattern, then as ISO 8601 and then, if guesses is set, by guessTime.
func (p datePattern) reader(value momentConverter, zone *time.Location, guesses bool) kernel {
	return parsingTimes(func(s string) (int64, error) {
		t, ok := p.read(s)
		if !ok {
			t, ok = text.ParseMoment(s)
		}
		if ok || !guesses {
			return orNull(value(t, zone), ok)
		}
		t, err := guessTime(s)
		return value(t, zone), err
	})
}

// readInZone returns a call that parses s by a pattern and gives the time in UTC. Text with no offset is taken to be in zone.
func (c *call) readInZone(s, pattern, zone *expr.Expr) *expr.Expr {
	if isStringLiteral(zone) {
		if _, err := text.LoadZone(zone.Value.Strings[0]); err != nil {
			return c.fail("%s: %w", c.function.upperName(), err)
		}
	}
	f, _ := Lookup("to_utc_timestamp")
	inner := &call{builder: c.builder, function: f, args: []*expr.Expr{s, pattern, zone}, result: column.TimestampOf(3)}
	return fold(checkingPattern(true, byPattern(1, func(source string) (kernel, error) {
		p, err := parseReadingPattern(source)
		return varyingPattern(2, func(name string) (kernel, error) {
			zone, err := text.LoadZone(name)
			return p.reader(instantToMillis, zone, false), err
		}), err
	}))(inner))
}

// sinceEpoch makes a timestamp of a count since 1970, in units of so many microseconds.
func sinceEpoch(unit int64) kernel {
	return fallible1(func(n int64) (int64, error) {
		if t, fits := product(n, unit).Int64(); fits && inTimeRange(t) {
			return t, nil
		}
		return 0, epochRangeError(float64(n), strconv.FormatInt(n, 10), unit)
	})
}

func bindSinceEpoch(c *call) *expr.Expr {
	precision := constant[int64](c, 1, "precision")
	if precision == 9 {
		c.result.Precision = column.MaxFractionDigits
		return bindSinceEpochNanos(c)
	} else if precision < 0 || precision > column.MaxFractionDigits {
		return c.fail("the precision of TO_TIMESTAMP_LTZ is %d; use 0 for seconds, 3 for milliseconds, 6 for microseconds or 9 for nanoseconds", precision)
	}
	c.result.Precision = max(c.result.Precision, int(precision))
	unit, digits := pow10(column.MaxFractionDigits-int(precision)), c.result.Precision
	if c.kind(0).IsInteger() {
		return sinceEpoch(unit).bind(c)
	}
	return fallible1(func(n float64) (int64, error) {
		if t := math.Round(n * float64(unit)); fitsInt64(t) && inTimeRange(int64(t)) {
			return text.Truncate(int64(t), digits), nil
		}
		return 0, epochRangeError(n, string(text.AppendFloat(nil, n, column.Double)), unit)
	}).bind(c.withArgs(c.cast(c.args[0], column.Double.Type()), c.args[1]))
}

// epochRangeError explains a count since 1970 that is out of range, and suggests the finer unit that it is probably in.
func epochRangeError(n float64, shown string, unit int64) error {
	remedy := "use CASE to leave such numbers out"
	switch n = math.Abs(n); {
	case n <= float64(lastTimestamp/millisecond) && unit > millisecond:
		remedy = "if it counts milliseconds, use TO_TIMESTAMP_LTZ(n, 3)"
	case n <= float64(lastTimestamp) && unit > 1:
		remedy = "if it counts microseconds, use TO_TIMESTAMP_LTZ(n, 6)"
	case n < math.MaxInt64:
		remedy = "if it counts nanoseconds, use TO_TIMESTAMP_LTZ(n, 9)"
	}
	return fmt.Errorf("%s gives a time %w; %s", shown, errTimeRange, remedy)
}

func bindAtTimeZone(c *call) *expr.Expr {
	zone, t := c.args[0], c.args[1]
	if t.Type.Kind == column.Time {
		return c.mismatch()
	}
	wall, instant := t.Type, t.Type
	wall.Kind, instant.Kind = column.Timestamp, column.TimestampLTZ
	if t.Type.Kind == column.TimestampLTZ {
		return c.call("from_utc_timestamp", c.inUTC(t, wall), zone)
	}
	return c.inUTC(c.call("to_utc_timestamp", c.cast(t, wall), zone), instant)
}

// inUTC casts between a TIMESTAMP and a TIMESTAMP_LTZ as if the session's zone were UTC.
func (c *call) inUTC(t *expr.Expr, to column.Type) *expr.Expr {
	if c.Location() == time.UTC || c.err != nil {
		return c.cast(t, to)
	}
	return fold(c.withArgs(t).returning(to, total(kernel(identity))))
}

func inZone(move func(int64, *time.Location) int64) bindFunc {
	return byPattern(1, func(name string) (kernel, error) {
		zone, err := text.LoadZone(name)
		return unary(func(t int64) int64 { return move(t, zone) }), err
	})
}
