package render

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// roles says what each column of a result is in a chart.
type roles struct {
	// axis is the column that a line runs along, or -1 if it steps by row.
	axis int
	// overTime is set if that is a time, and grouped if the result is known to have one row for each of its values and labels.
	overTime, grouped bool
	// labels name a line, and values are what is drawn.
	labels, values []int
}

func isTime(t column.Type) bool {
	kind := t.Usual().Kind
	return kind == column.Date || kind == column.Time || kind.IsTimestamp()
}

// rolesOf takes the axis from the key if there is one, and prefers a time. The rest of the key are labels, even if they are numbers.
func rolesOf(columns []column.Field, key []int) (r roles) {
	all := xslices.Range(0, len(columns))
	candidates := slices.Sorted(slices.Values(key))
	if len(key) == 0 || isTime(columns[0].Type) {
		candidates = all
	}
	r.axis = candidates[max(slices.IndexFunc(candidates, func(i int) bool { return isTime(columns[i].Type) }), 0)]
	r.overTime, r.grouped = isTime(columns[r.axis].Type), slices.Contains(key, r.axis)
	numbers := xslices.Filter(all, func(i int) bool { return columns[i].Type.Usual().Kind.IsNumeric() })
	if len(columns) == 1 {
		return roles{axis: -1, values: numbers}
	}
	numbers = slices.DeleteFunc(numbers, func(i int) bool { return i == r.axis })
	if r.values = xslices.Filter(numbers, func(i int) bool { return !r.grouped || !slices.Contains(key, i) }); len(r.values) == 0 {
		r.values, r.grouped = numbers, false // as after DISTINCT, whose key is every column
	}
	r.labels = xslices.Filter(all, func(i int) bool {
		return i != r.axis && !slices.Contains(r.values, i) && !isTime(columns[i].Type) && (!r.grouped || slices.Contains(key, i))
	})
	return r
}

// overSpelledTime makes an axis of a label that spells times, as STRFTIME's does, unless the axis has times already.
func (r roles) overSpelledTime(rows rowValues) roles {
	hasTimes := func(i int) bool { return scaleOf(rows, i).isTime() }
	if i := slices.IndexFunc(r.labels, hasTimes); i >= 0 && !hasTimes(r.axis) {
		r.labels = slices.Clone(r.labels)
		r.axis, r.labels[i] = r.labels[i], r.axis
		slices.Sort(r.labels)
	}
	return r
}

// barValue returns the column that gives a bar its length, or -1.
func (f frame) barValue() int {
	if values := f.roles.values; len(values) > 0 {
		return values[len(values)-1]
	}
	return slices.IndexFunc(f.fields[:f.named], func(c column.Field) bool { return c.Type.Usual().Kind.IsNumeric() })
}

// check says why a result cannot be drawn in a format.
func (f frame) check(format Format) error {
	switch {
	case !format.isChart():
	case f.signs:
		return errors.New("a chart shows a whole result, not its changes; SET 'emit' = 'auto', or use .mode table")
	case f.barValue() < 0:
		return errors.New("a chart needs a column of numbers; select one, or use .mode table")
	case format == Line && len(f.roles.values) == 0:
		return errors.New("a line runs along one column, and needs numbers in another; select those, or use .mode table")
	}
	return nil
}
