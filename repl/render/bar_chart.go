package render

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/engine/xslices"
)

// drawBars gives each row a bar from zero to its value. The other columns name it.
func (v *viewport) drawBars(rows rowValues, screen int) (d drawing) {
	at, cells := v.frame.barValue(), v.cells(rows)
	changed := v.findChanges(rows, cells)
	v.measure(cells)
	values, span := make([]float64, rows.len), bounds{}
	for r := range values {
		if x, ok := (scale{kind: numbers}).position(rows.columns[at], r); ok {
			values[r], span = x, span.with(x)
		}
	}
	others := slices.Delete(xslices.Range(0, len(v.frame.names)), at, at+1)
	label := func(row []string) string {
		return xslices.Join(others, "  ", func(i int) string { return padded(row[i], min(v.widths[i], screen/2), v.frame.aligns[i]) })
	}
	labelWidth, valueWidth := min(width(label(v.frame.names)), screen/2), min(v.widths[at], screen/4)
	room := float64(max(screen-labelWidth-valueWidth-4, 0))
	d.head = []string{padded(label(v.frame.names), labelWidth, tw.AlignLeft) + "  " + padded(v.frame.names[at], valueWidth, tw.AlignRight)}
	if v.compact {
		d.head[0] = v.palette.heading(d.head[0])
	}
	gaps := v.frame.gapsBefore(rows)
	for r, row := range cells {
		line := v.styleCell(label(row), labelWidth, tw.AlignLeft, false) + "  " + v.styleCell(row[at], valueWidth, tw.AlignRight, changed(r, at))
		if values[r] == 0 {
			line = strings.TrimRight(line, " ")
		}
		if line = v.styleRow(line, rows, r); values[r] != 0 {
			from, to := span.fraction(min(values[r], 0))*room, span.fraction(max(values[r], 0))*room
			bar := v.palette.series(0, barOf(to-from))
			if rows.open[r] {
				bar = v.palette.open(strings.Repeat("░", width(barOf(to-from))))
			}
			line += " " + strings.Repeat(" ", int(from)) + bar
		}
		if d.rows = append(d.rows, []string{line}); gaps[r] > 0 {
			d.rows[r] = []string{v.palette.Faint(clip("┊ no rows for "+gaps[r].String(), screen)), line}
		}
	}
	return d
}

// gapsBefore returns the time that is missing before each row, if the rows are in order of time.
func (f frame) gapsBefore(rows rowValues) []time.Duration {
	gaps := make([]time.Duration, rows.len)
	p, xs := f.positions(rows)
	if len(xs) > 0 && xs[0] > xs[len(xs)-1] {
		xs = xslices.Map(xs, func(x float64) float64 { return -x })
	}
	if !p.scale.isTime() || !slices.IsSorted(xs) {
		return gaps
	}
	longest, shortest := longestStep(xs, f.roles.grouped), longestStep(xs, true)/stepSlack
	for r := 1; r < len(xs); r++ {
		if step := xs[r] - xs[r-1]; step > longest {
			gaps[r] = time.Duration(min(step-shortest, math.MaxInt64/2000)) * time.Microsecond
		}
	}
	return gaps
}

// barOf draws a length to an eighth of a cell, and never as nothing.
func barOf(cells float64) string {
	eighths := max(int(math.Round(8*cells)), 1)
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
