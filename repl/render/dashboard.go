package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine/xslices"
)

// Dashboard is a live view of several queries. Each prints to its pane through Options.Pane.
type Dashboard struct{ view *liveView }

// NewDashboard takes the screen of a console that is a terminal, until it is closed.
func NewDashboard(console *Console, titles []string) Dashboard {
	l := newLiveView(console, titles...)
	l.isDashboard = true
	l.start()
	return Dashboard{l}
}

// Panes returns one for each title.
func (d Dashboard) Panes() []*Pane { return d.view.panes }

// Close leaves the last screen in place, unless the dashboard failed to start. The queries must have ended.
func (d Dashboard) Close(failed bool) error { return d.view.close(failed) }

// Panes stand side by side if each then has roomyWidth, or if that spares them from having less than roomyHeight.
const (
	roomyWidth, roomyHeight = 80, 7
	leastWidth, leastHeight = 36, 4
	paneGap                 = "   "
)

// grid returns the panes of each row. If not all fit, it returns the screenful that has the focus.
func (l *liveView) grid(columns, lines int) [][]*Pane {
	n, roomyRows := len(l.panes), max(lines/roomyHeight, 1)
	across := max(min(columns/roomyWidth, (n+1)/2), (n+roomyRows-1)/roomyRows)
	across = max(min(across, columns/leastWidth), 1)
	perScreen := across * max(lines/leastHeight, 1)
	first := l.focus / perScreen * perScreen
	return slices.Collect(slices.Chunk(l.panes[first:min(first+perScreen, n)], across))
}

// shareLines gives each row of panes the lines that it wants, or an equal share of those that the more modest rows leave.
func shareLines(wanted []int, lines int) []int {
	order, given := xslices.Range(0, len(wanted)), make([]int, len(wanted))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(wanted[a], wanted[b]) })
	for served, i := range order {
		given[i] = min(wanted[i], lines/(len(order)-served))
		lines -= given[i]
	}
	return given
}

func (l *liveView) composeDashboard(columns, lines int) (text []string) {
	grid := l.grid(columns, lines-1)
	heights := shareLines(xslices.Map(grid, func(row []*Pane) int {
		return slices.Max(xslices.Map(row, func(p *Pane) int { return p.wantedLines(columns / len(row)) }))
	}), max(lines-1, 0))
	for r, row := range grid {
		band := make([]string, heights[r])
		each := (columns - len(paneGap)*(len(row)-1)) / len(row)
		for i, p := range row {
			for y, line := range l.drawPane(p, each, heights[r]) {
				band[y] += strings.Repeat(" ", max(i*(each+len(paneGap))-width(unstyled(band[y])), 0)) + line
			}
		}
		text = append(text, band...)
	}
	var hidden string
	if n := len(l.panes) - len(slices.Concat(grid...)); n > 0 {
		hidden = humanize.Comma(int64(n)) + " more at Tab"
	}
	return append(text, l.footer(columns, hidden))
}

func (p *Pane) hasRows() bool { return p.viewport != nil && p.failure == "" && p.shown.total() > 0 }

// message returns what a pane without rows shows.
func (p *Pane) message(columns int) (lines []string) {
	text := strings.Join(p.status.Waits, "; ")
	switch {
	case p.failure != "":
		text = p.failure
	case p.ended:
		text = "0 rows"
	case text == "":
		text = "waiting for the first row"
	}
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, wrapText(line, columns)...)
	}
	return lines
}

// wantedLines counts a pane's title, its rows, and a blank line below them.
func (p *Pane) wantedLines(columns int) int {
	if !p.hasRows() {
		return len(p.message(columns)) + 2
	}
	return p.viewport.wantedLines(p.shown) + 2
}

func (l *liveView) drawPane(p *Pane, columns, lines int) []string {
	body, remarks := p.message(columns), p.status.losses()
	if p.hasRows() {
		shown := p.viewport.draw(p.shown, columns, lines-1)
		body, remarks = shown.lines, slices.Concat(remarks, []string{shown.rows}, p.remarks(l.stopped), []string{shown.columns})
	}
	if p.failure != "" {
		remarks = []string{"FAILED"}
	} else if p.ended {
		remarks = append(remarks, "ended")
	}
	text := slices.Insert(body, 0, l.drawTitle(p, remarks, columns))
	return text[:min(len(text), lines)]
}

// drawTitle returns a rule that has a pane's title at its left, and some remarks at its right.
func (l *liveView) drawTitle(p *Pane, remarks []string, columns int) string {
	const rules = 7 // the least that they and the spaces beside them take
	palette, about := l.console.palette, firstThatFit(columns-min(width(p.title), columns/2)-rules, remarks)
	if about != "" {
		about = " " + about + " ─"
	}
	title := " " + clip(p.title, max(columns-width(about)-4, 1)) + " "
	rule := palette.Faint(strings.Repeat("─", max(columns-width(title)-width(about)-1, 0)) + about)
	if l.hasKeys && p == l.focused() {
		return "▸" + palette.Selected(title) + rule
	}
	return palette.Faint("─") + palette.heading(title) + rule
}
