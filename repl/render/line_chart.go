package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/engine/xslices"
)

// seriesMarks tell the series apart where colours cannot: in the legend, and at each one's peak.
var seriesMarks = [len(seriesColours)]rune{'●', '▲', '■', '◆', '+', '×'}

// drawLines returns a legend, the plot with its scale, and the axis.
func (v *viewport) drawLines(rows rowValues, cut bool, columns, lines int) []string {
	p := v.frame.plotOf(rows, cut)
	if p.series == nil {
		return []string{clip("no points to draw", columns)}
	}
	drawn := v.largest(p.series)
	across, up := bounds{math.Inf(1), math.Inf(-1)}, bounds{math.Inf(1), math.Inf(-1)}
	for _, s := range p.series {
		across = across.with(s.points[0].x).with(s.points[len(s.points)-1].x)
		for i := 0; i < len(s.points) && slices.Contains(drawn[:], s); i++ {
			up = up.with(s.points[i].y)
		}
	}
	if 0 < up.lo && up.lo < up.hi/2 || up.lo == up.hi {
		up = up.with(0)
	}
	text := v.legend(rows, drawn[:], len(p.series), columns, max(lines/6, 1))
	labels := valueLabels(up, max(lines-len(text)-2, 2))
	margin := widest(labels)
	dots := newBrailleGrid(max(columns-margin-2, 1), len(labels))
	locate := func(at point) [2]float64 { return [2]float64{across.fraction(at.x), 1 - up.fraction(at.y)} }
	for n, s := range drawn {
		for i := 0; s != nil && i < len(s.points); i++ {
			from, to := s.points[max(i-1, 0)], s.points[i]
			if to.x-from.x > s.longestStep {
				from = to
			}
			dots.line(locate(from), locate(to), n, rows.open[to.row])
		}
		if s != nil && len(p.series) > 1 && v.palette != Colour {
			dots.mark(locate(s.peak), seriesMarks[n])
		}
	}
	for row, label := range labels {
		edge := " ┤"
		if label == "" {
			edge = " │"
		}
		text = append(text, padded(label, margin, tw.AlignRight)+edge+dots.row(row, v.palette))
	}
	rule, below := drawAxis(p.ticks(across, dots.columns), across, dots.columns)
	indent := strings.Repeat(" ", margin+1)
	return append(text, indent+"└"+rule, indent+" "+below)
}

// valueLabels returns the label, or nothing, for each line of a plot.
func valueLabels(up bounds, lines int) []string {
	labels := make([]string, lines)
	ticks := scale{kind: numbers}.ticks(up.lo, up.hi, lines/3)
	for i, t := range ticks {
		line := int(math.Round((1-up.fraction(t.at))*float64(4*lines-1))) / 4
		if i == 0 || i == len(ticks)-1 || 1 < line && line < lines-2 {
			labels[line] = t.label
		}
	}
	return labels
}

func (p plot) ticks(across bounds, columns int) (ticks []tick) {
	const tickColumns = 12
	if p.scale.kind != categories {
		return p.scale.ticks(across.lo, across.hi, columns/tickColumns)
	}
	for x := across.lo; x <= across.hi; x++ {
		ticks = append(ticks, tick{x, clip(p.categories[int(x)], 2*tickColumns)})
	}
	return ticks
}

// drawAxis returns a rule and the labels below it: those of both ends, and of the ticks between them that have room.
func drawAxis(ticks []tick, across bounds, columns int) (rule, labels string) {
	const gap = 2
	marks, last := []rune(strings.Repeat("─", columns)), ""
	if marks[0], labels = '┬', clip(ticks[0].label, columns); len(ticks) == 1 {
		return string(marks), labels
	}
	last = clip(ticks[len(ticks)-1].label, columns/2)
	marks[columns-1], labels = '┬', clip(labels, columns-width(last)-1)
	for _, t := range ticks[1 : len(ticks)-1] {
		at := int(math.Round(across.fraction(t.at)*float64(2*columns-1))) / 2
		if start := at - width(t.label)/2; start >= width(labels)+gap && start+width(t.label)+gap <= columns-width(last) {
			marks[at], labels = '┬', padded(labels, start, tw.AlignLeft)+t.label
		}
	}
	return string(marks), padded(labels, columns-width(last), tw.AlignLeft) + last
}

// legend names each series that is drawn, with its latest value, and counts the others. It shortens names until it fits some lines.
func (v *viewport) legend(rows rowValues, drawn []*series, all, columns, lines int) (text []string) {
	const shortestName = 3
	colours := xslices.Filter(xslices.Range(0, len(drawn)), func(n int) bool { return drawn[n] != nil })
	slices.SortFunc(colours, func(a, b int) int { return strings.Compare(drawn[a].name, drawn[b].name) })
	between := " "
	if slices.ContainsFunc(colours, func(n int) bool { return strings.TrimRight(drawn[n].name, "0123456789") != drawn[n].name }) {
		between = ": " // or a label such as 404 would run into its value
	}
	limit := min(widest(xslices.Map(colours, func(n int) string { return drawn[n].name })), columns)
	for ; text == nil || len(text) > lines && limit >= shortestName; limit-- {
		entries := xslices.Map(colours, func(n int) string {
			s := drawn[n]
			latest := rows.cell(s.points[len(s.points)-1].row, s.column, true)
			return v.palette.series(n, clip(fmt.Sprintf("%c %s%s%s", seriesMarks[n], clip(s.name, limit), between, latest), columns))
		})
		if all > len(colours) {
			entries = append(entries, clip(fmt.Sprintf("+%d smaller not drawn", all-len(colours)), columns))
		}
		text = flow(columns, "  ", entries)
	}
	return text
}
