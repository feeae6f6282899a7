package function

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// maxGapBuckets keeps one row from a wrong clock from bringing years of empty buckets.
const maxGapBuckets = 1_000_000

// gapVariant marks a series that has that limit.
const gapVariant = "gap"

func seriesFunctions() []*Function {
	const signature = "stop INT -> ARRAY<BIGINT> | start INT, stop INT, step INT = 1 -> ARRAY<BIGINT> | " +
		"start DATETIME, stop DATETIME, step INTERVAL -> ARRAY"
	return []*Function{{
		Name: "range", Signature: signature, bind: bindFunc(bindSeries),
		Doc:     "The numbers or times from start, or 0, up to but not including stop. In FROM, it is a table with a row for each.",
		Example: "RANGE(1, 7, 2)", Want: "[1, 3, 5]",
	}, {
		Name: "generate_series", Signature: signature, bind: bindFunc(bindSeries),
		Doc:     "As RANGE, but it includes stop.",
		Example: "GENERATE_SERIES(1, 7, 2)", Want: "[1, 3, 5, 7]",
	}}
}

// bindSeries makes a call of start, stop and step.
func bindSeries(c *call) *expr.Expr {
	if len(c.args) == 1 {
		c.withArgs(intConst(0), c.args[0], intConst(1))
	}
	element, step := column.BigInt.Type(), c.args[2]
	if isInterval(step.Type.Kind) {
		bounds := c.unify(c.args[:2]...)
		if element = bounds[0].Type; element.Kind == column.Time {
			return c.mismatch()
		} else if element.Kind == column.Date {
			element = column.TimestampOf(0)
		}
		element.Precision = max(element.Precision, c.call("+", c.cast(bounds[0], element), step).Type.Precision)
	} else {
		step = c.cast(step, element)
	}
	c.withArgs(c.cast(c.args[0], element), c.cast(c.args[1], element), step)
	if step.Type.Kind == column.MonthInterval && element.Kind == column.TimestampLTZ && c.Location() != time.UTC { // months are those of the wall clock
		return c.cast(c.call(c.function.Name, c.onWallClock(c.args[0]), c.onWallClock(c.args[1]), step), column.ArrayOf(element))
	}
	inclusive := c.function.Name != "range"
	if step.Type.Kind == column.MonthInterval {
		return c.returning(column.ArrayOf(element), buildArray(monthSeries(inclusive)))
	}
	return c.returning(column.ArrayOf(element), buildArray(func(args []*column.Vector, row int, elements *column.Vector) error {
		start, step, first := args[0].Ints[row], args[2].Ints[row], elements.Len
		n, err := seriesLength(start, args[1].Ints[row], step, inclusive)
		if n > int64(maxRangeElements-first) {
			return fmt.Errorf("a list of %d, with those of the rows beside it, exceeds %d elements; use the series in FROM", n, maxRangeElements)
		}
		elements.Resize(first + int(n))
		for i := range n {
			elements.Ints[first+int(i)] = start + i*step
		}
		return err
	}))
}

var errZeroStep = errors.New("the step of a series cannot be zero")

func seriesLength(start, stop, step int64, inclusive bool) (int64, error) {
	if step == 0 {
		return 0, errZeroStep
	}
	stride := uint64(step)
	if step < 0 {
		start, stop, stride = stop, start, -stride
	}
	if stop < start || (stop == start && !inclusive) {
		return 0, nil
	}
	distance := uint64(stop) - uint64(start)
	if !inclusive {
		distance--
	}
	if distance/stride >= math.MaxInt64 {
		return 0, errors.New("the series has more elements than a BIGINT can count")
	}
	return int64(distance/stride) + 1, nil
}

// monthSeries adds the step to each element in turn, as DuckDB and PostgreSQL do. So after a short month, the day stays early.
func monthSeries(inclusive bool) func([]*column.Vector, int, *column.Vector) error {
	return func(args []*column.Vector, row int, elements *column.Vector) error {
		stop, step := args[1].Ints[row], min(max(args[2].Ints[row], -monthsInRange), monthsInRange)
		if step == 0 {
			return errZeroStep
		}
		for t := args[0].Ints[row]; (t == stop && inclusive) || (t != stop && (t < stop) == (step > 0)); t = addMonths(t, step) {
			at := elements.Extend()
			elements.Ints[at] = t
		}
		return nil
	}
}

// Series is a call of RANGE or GENERATE_SERIES with equal steps, taken apart so that it can be read without building its list.
type Series struct{ Start, Step, Length *expr.Expr }

// SeriesOf returns the series that e is, if it is one.
func SeriesOf(e *expr.Expr) (Series, bool) {
	if (!e.IsCall("range") && !e.IsCall("generate_series")) || e.Args[2].Type.Kind == column.MonthInterval {
		return Series{}, false
	}
	inclusive, limited := e.Name != "range", e.Variant == gapVariant
	count := fallible3(func(start, stop, step int64) (int64, error) {
		n, err := seriesLength(start, stop, step, inclusive)
		if limited && n > maxGapBuckets {
			return 0, fmt.Errorf("a gap is over %d buckets long; use wider buckets, or leave out rows with stray times in WHERE", maxGapBuckets)
		}
		return n, err
	})
	length := expr.NewCall("series_length", column.BigInt.Type(), &expr.Impl{New: func() expr.Kernel { return expr.Kernel(count) }}, e.Args...)
	length.Variant = e.Name + e.Variant
	return Series{e.Args[0], e.Args[2], expr.Fold(length)}, true
}

// Element returns the element at an index from 0. The arithmetic may wrap around, since its result lies between the bounds.
func (s Series) Element(index *expr.Expr) *expr.Expr {
	at := func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		start, step, index, result := args[0].Ints, args[1].Ints, args[2].Ints, out.Ints
		for _, row := range rows {
			result[row] = start[row] + index[row]*step[row]
		}
	}
	return expr.NewCall("series_element", s.Start.Type, &expr.Impl{New: func() expr.Kernel { return at }, Total: true}, s.Start, s.Step, index)
}

// IsLongSeries reports whether e is a series with constant bounds that is too long to be kept as a constant.
func IsLongSeries(e *expr.Expr) bool {
	s, ok := SeriesOf(e)
	return ok && s.Length.Op == expr.Literal && !s.Length.IsNull() && s.Length.Value.Ints[0] > maxFoldedElements
}

// AsGap returns a series that, when it is unnested, fails if it is longer than a gap between time buckets may be.
func AsGap(series *expr.Expr) *expr.Expr {
	if _, ok := SeriesOf(series); !ok {
		return series
	}
	gap := series.WithArgs(series.Args)
	gap.Variant = gapVariant
	return gap
}
