package render

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/xslices"
)

// plot is a result as lines.
type plot struct {
	scale scale
	// categories has the label of each position, if the scale has no others.
	categories []string
	series     []*series
}

type series struct {
	name   string // escaped
	column int
	points []point // from left to right
	peak   point   // the furthest from zero
	// longestStep is how far apart two points may be, and still be joined.
	longestStep float64
}

type point struct {
	x, y float64
	row  int
}

// plotOf makes a series of each value for each combination of labels. cut says that rows have been left out before or after these.
func (f frame) plotOf(rows rowValues, cut bool) plot {
	f.roles = f.roles.overSpelledTime(rows)
	p, xs := f.positions(rows)
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(xs)), math.IsNaN)
	if cut && len(f.roles.labels) > 0 && len(sorted) > 0 && sorted[0] < sorted[len(sorted)-1] { // some series would lack their first point
		for row := 0; row < len(xs) && xs[row] == sorted[0]; row++ {
			xs[row] = math.NaN()
		}
	}
	p.series = f.seriesOf(rows, xs, f.roles.likelyIn(rows, xs))
	buckets := f.roles.grouped && p.scale.isTime() || p.scale.kind == categories
	shared := longestStep(sorted, true)
	for _, s := range p.series {
		slices.SortStableFunc(s.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
		s.peak = slices.MaxFunc(s.points, func(a, b point) int { return cmp.Compare(math.Abs(a.y), math.Abs(b.y)) })
		if s.longestStep = shared; !buckets && len(s.points) > 2 {
			s.longestStep = longestStep(xslices.Map(s.points, func(p point) float64 { return p.x }), false)
		}
	}
	return p
}

// positions returns where each row lies along the axis, or NaN.
func (f frame) positions(rows rowValues) (p plot, xs []float64) {
	axis, seen := f.roles.axis, map[string]int{}
	if p.scale.kind = numbers; axis >= 0 {
		p.scale = scaleOf(rows, axis)
	}
	for row := range rows.len {
		x, ok := float64(row+1), true
		if p.scale.kind == categories {
			label := rows.cell(row, axis, true)
			if _, known := seen[label]; !known {
				seen[label], p.categories = len(seen), append(p.categories, label)
			}
			x = float64(seen[label])
		} else if axis >= 0 {
			x, ok = p.scale.position(rows.columns[axis], row)
		}
		if xs = append(xs, x); !ok {
			xs[row] = math.NaN()
		}
	}
	return p, xs
}

// likelyIn finds the labels of rows whose key is not known, as in a file of counts by minute and status. Leading
// whole numbers are labels if the rows need them to have one point at each position, and they make lines, not single points.
func (r roles) likelyIn(rows rowValues, xs []float64) roles {
	type place struct {
		x      float64
		series int
	}
	for guess := r; !r.grouped && len(guess.values) > 0; {
		series, places := map[string]int{}, map[place]bool{}
		for row, x := range xs {
			name := string(rows.appendValues(nil, row, guess.labels))
			if _, known := series[name]; !known {
				series[name] = len(series)
			}
			places[place{x, series[name]}] = true
		}
		if len(places) == len(xs) && len(series) <= len(xs)/2 {
			return guess
		} else if len(places) == len(xs) || !rows.columns[guess.values[0]].Type.Usual().Kind.IsInteger() {
			break
		}
		guess.labels, guess.values = append(slices.Clip(guess.labels), guess.values[0]), guess.values[1:]
	}
	return r
}

func (f frame) seriesOf(rows rowValues, xs []float64, r roles) (all []*series) {
	var key []byte
	for _, i := range r.values {
		named := map[string]*series{}
		for row, x := range xs {
			y, ok := scale{kind: numbers}.position(rows.columns[i], row)
			if !ok || math.IsNaN(x) {
				continue
			}
			key = rows.appendValues(key[:0], row, r.labels)
			s := named[string(key)]
			if s == nil {
				words := xslices.Map(r.labels, func(label int) string { return rows.cell(row, label, true) })
				if len(r.values) > 1 || len(words) == 0 {
					words = append(words, f.names[i])
				}
				s = &series{name: strings.Join(words, " "), column: i}
				named[string(key)], all = s, append(all, s)
			}
			s.points = append(s.points, point{x, y, row})
		}
	}
	return all
}

// largest returns the series with the highest peaks, each at the index of its colour. One keeps its colour for as long as it is drawn.
func (v *viewport) largest(all []*series) (drawn [len(seriesColours)]*series) {
	ranked := slices.Clone(all)
	slices.SortStableFunc(ranked, func(a, b *series) int { return cmp.Compare(math.Abs(b.peak.y), math.Abs(a.peak.y)) })
	var fresh []*series
	for _, s := range ranked[:min(len(ranked), len(drawn))] {
		if n := slices.Index(v.coloured[:], s.name); n >= 0 && drawn[n] == nil {
			drawn[n] = s
		} else {
			fresh = append(fresh, s)
		}
	}
	slices.SortFunc(fresh, func(a, b *series) int { return strings.Compare(a.name, b.name) })
	for _, s := range fresh {
		n := slices.Index(drawn[:], nil)
		drawn[n], v.coloured[n] = s, s.name
	}
	return drawn
}
