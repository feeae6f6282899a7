package render

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// scale is what the positions along an axis mean. A time's are microseconds.
type scale struct {
	kind scaleKind
	zone *time.Location // in which a time is labelled
}

type scaleKind uint8

const (
	categories scaleKind = iota // which have an order and no distance
	numbers
	dates
	clockTimes
	timestamps
)

const second, minute, hour, day = float64(text.Second), float64(text.Minute), float64(text.Hour), float64(text.Day)

func (s scale) isTime() bool { return s.kind >= dates }

// scaleOf returns the scale of a column. Text has that of a time if it all spells times, as DATE_FORMAT's may.
func scaleOf(rows rowValues, i int) scale {
	switch kind := rows.columns[i].Type.Usual().Kind; {
	case kind.IsNumeric():
		return scale{kind: numbers}
	case kind == column.Date:
		return scale{dates, time.UTC}
	case kind == column.Time:
		return scale{clockTimes, time.UTC}
	case kind == column.Timestamp:
		return scale{timestamps, time.UTC}
	case kind == column.TimestampLTZ:
		return scale{timestamps, rows.zone}
	case kind == column.String:
		for _, s := range []scale{{timestamps, time.UTC}, {clockTimes, time.UTC}} {
			if s.placesAll(rows, i) {
				return s
			}
		}
	}
	return scale{}
}

func (s scale) placesAll(rows rowValues, i int) (placed bool) {
	for row := range rows.len {
		_, ok := s.position(rows.columns[i], row)
		if placed = placed || ok; !ok && !rows.columns[i].IsNull(row) {
			return false
		}
	}
	return placed
}

// position returns where a value lies, and reports whether it can be drawn.
func (s scale) position(v *column.Vector, row int) (x float64, ok bool) {
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
		return 0, false
	case kind == column.Date:
		return float64(v.Ints[row]) * day, true
	case kind.Layout() == column.Ints:
		return float64(v.Ints[row]), true
	case kind.Layout() == column.Floats:
		x = v.Floats[row]
	case kind == column.Variant && variant.Value(v.Strings[row]).IsNumber():
		x = variant.Value(v.Strings[row]).Float()
	default:
		return s.parse(column.AsString(text.Append(nil, v, row, time.UTC)))
	}
	return x, s.kind == numbers && !math.IsNaN(x) && !math.IsInf(x, 0)
}

func (s scale) parse(value string) (float64, bool) {
	switch s.kind {
	case numbers:
		x, err := text.ParseFloat(value, column.Double)
		return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	case clockTimes:
		micros, err := text.ParseTime(value)
		return float64(micros), err == nil
	}
	moment, ok := text.ParseMoment(value)
	return float64(moment.Wall), ok
}

// bounds is the range of a chart along one axis.
type bounds struct{ lo, hi float64 }

func (b bounds) with(x float64) bounds { return bounds{min(b.lo, x), max(b.hi, x)} }

// fraction returns where x lies from lo, which is 0, to hi, which is 1. Halving keeps the range finite.
func (b bounds) fraction(x float64) float64 {
	if b.hi/2 == b.lo/2 {
		return 0
	}
	return (x/2 - b.lo/2) / (b.hi/2 - b.lo/2)
}

// stepSlack allows for months, which differ in length.
const stepSlack, unusualStep = 1.5, 5

// longestStep returns how far apart two neighbours among some sorted positions may be, before data counts as missing between them.
// Buckets are evenly spaced, so one that is left out is a gap. Other positions have a gap where they are several times further apart than usual.
func longestStep(positions []float64, buckets bool) float64 {
	var steps []float64
	for i := 1; i < len(positions); i++ {
		if step := positions[i] - positions[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return math.Inf(1)
	}
	slices.Sort(steps)
	if median := steps[(len(steps)-1)/2]; !buckets && median > stepSlack*steps[0] {
		return unusualStep * median
	}
	return stepSlack * steps[0]
}

// tick is a labelled position.
type tick struct {
	at    float64
	label string
}

// ticks returns both ends of a range, and between them round positions at most so many times.
func (s scale) ticks(lo, hi float64, most int) []tick {
	step, offset := roundStep((hi/2-lo/2)/float64(max(most, 1))*2), 0.0
	if s.isTime() {
		_, seconds := s.time(lo).Zone()
		step, offset = s.roundDuration((hi-lo)/float64(max(most, 1))), float64(seconds)*second
	} else if lo == math.Trunc(lo) && hi == math.Trunc(hi) { // as counts are
		step = max(step, 1)
	}
	positions := []float64{lo}
	for n, first := 1.0, math.Floor((lo+offset)/step); n <= float64(most) && (first+n)*step-offset < hi; n++ {
		positions = append(positions, (first+n)*step-offset)
	}
	if hi > lo {
		positions = append(positions, hi)
	}
	layout, ticks := s.layout(positions), make([]tick, len(positions))
	for i, x := range positions {
		switch ticks[i].at = x; {
		case !s.isTime():
			ticks[i].label = string(text.Readable{Rounds: true}.AppendNumber(nil, x))
		case i == 0 && s.kind == timestamps && !strings.Contains(layout, time.DateOnly):
			ticks[i].label = s.time(x).Format(time.DateOnly + " " + layout)
		default:
			ticks[i].label = s.time(x).Format(layout)
		}
	}
	return ticks
}

func (s scale) time(micros float64) time.Time { return time.UnixMicro(int64(micros)).In(s.zone) }

// layout returns the shortest that loses nothing of some times. It leaves out the date if they lie within a day.
func (s scale) layout(positions []float64) string {
	if !s.isTime() {
		return ""
	}
	var hours, seconds, fractions bool
	for _, x := range positions {
		t := s.time(x)
		hours, seconds, fractions = hours || t.Hour()+t.Minute() > 0, seconds || t.Second() > 0, fractions || t.Nanosecond() > 0
	}
	layout, span := "15:04", positions[len(positions)-1]-positions[0]
	switch {
	case fractions && span < minute:
		layout = "15:04:05.000"
	case seconds && span < day:
		layout = time.TimeOnly
	case !hours && s.kind != clockTimes:
		return time.DateOnly
	}
	if span >= day {
		return time.DateOnly + " " + layout
	}
	return layout
}

// roundStep returns the first of 1, 2, 5, 10, 20 and so on, at any power of ten, that is not below x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= x {
			return multiple * power
		}
	}
	return 10 * power
}

// roundDuration is roundStep for microseconds, in the steps of a clock's face.
func (s scale) roundDuration(x float64) float64 {
	if s.kind == dates || x > 12*hour {
		return roundStep(max(x/day, 1)) * day
	}
	for _, seconds := range []float64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600} {
		if x > second/2 && seconds*second >= x {
			return seconds * second
		}
	}
	return roundStep(max(x, 1000))
}
