package function

import (
	"fmt"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// bindDateDiff counts the boundaries of a unit between two times, as the difference of their ordinals.
func bindDateDiff(c *call) *expr.Expr {
	u, times := c.unit(0), c.unify(c.args[1:]...)
	divided := func(e *expr.Expr, by int64) *expr.Expr {
		if by == 1 {
			return e
		}
		return c.call("div", e, intConst(by))
	}
	between := func(ordinal func(t *expr.Expr) *expr.Expr) *expr.Expr {
		return c.call("-", ordinal(times[1]), ordinal(times[0]))
	}
	switch {
	case u.months > 0:
		return between(func(t *expr.Expr) *expr.Expr {
			if u.months >= 12 {
				return divided(c.call("year", t), u.months/12)
			}
			return c.call("+", c.call("*", c.call("year", t), intConst(12/u.months)), c.call(u.name, t))
		})
	case u.micros >= text.Day:
		return divided(between(func(t *expr.Expr) *expr.Expr {
			return c.call("extract", stringConst("epoch"), c.cast(t, column.Date.Type()))
		}), u.micros/text.Second)
	case u.micros >= text.Second:
		return divided(between(func(t *expr.Expr) *expr.Expr {
			return c.call("extract", stringConst("epoch"), c.call("floor", t, stringConst(u.name)))
		}), u.micros/text.Second)
	case u.micros == millisecond:
		return between(func(t *expr.Expr) *expr.Expr { return c.call("epoch_ms", t) })
	}
	return between(func(t *expr.Expr) *expr.Expr { return c.call("epoch_us", t) })
}

// bindDateBin is TIME_BUCKET, except that its origin may vary and its bins ignore changes of a zone's clocks.
func bindDateBin(c *call) *expr.Expr {
	if c.kind(0) == column.MonthInterval {
		return c.fail("DATE_BIN cannot take months, which have no fixed length; use TIME_BUCKET")
	}
	t := column.TimestampOf(column.MaxFractionDigits)
	if c.kind(1) == column.TimestampLTZ {
		t.Kind = column.TimestampLTZ
	}
	isConstant := func(e *expr.Expr) bool { return e.Op == expr.Literal && !e.IsNull() }
	steadyClock := c.kind(1) == column.Timestamp || (c.kind(1) == column.TimestampLTZ && c.Location() == time.UTC)
	if steadyClock && isConstant(c.args[0]) && c.args[0].Value.Ints[0] > 0 && isConstant(c.args[2]) {
		return c.call("time_bucket", c.args...)
	}
	return c.withArgs(c.args[0], c.cast(c.args[1], t), c.cast(c.args[2], t)).returning(t, fallible3(func(width, t, origin int64) (int64, error) {
		if width <= 0 {
			return 0, fmt.Errorf("the width of DATE_BIN is %v; it must be positive", time.Duration(width)*time.Microsecond)
		}
		start := unit{micros: width, origin: origin}.floor(t)
		if !inTimeRange(start) {
			return 0, fmt.Errorf("the bin starts %w; use a shorter width", errTimeRange)
		}
		return start, nil
	}))
}
