package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/streamsql/streamsql/engine/text"
)

const (
	cellMargin = 3  // a bar and two spaces
	narrowest  = 23 // a column is left out rather than cut to less than a timestamp
)

// viewport is the part of a result that is on the screen. It knows no terminal.
type viewport struct {
	frame        frame
	format       Format
	overflowHint string // tells how to print what the screen cuts
	palette      Palette
	highlights   *highlights // or nil

	top     int64
	column  int
	follows bool // it keeps to the last rows
	// widths only grow, so that a table does not jitter.
	widths []int
	// gained has the column of each field that has come in a column.Rest.
	gained map[string]int
}

func newViewport(console *Console, l layout, o Options) *viewport {
	v := &viewport{frame: l.frame, format: o.Format, overflowHint: o.overflowHint(), follows: o.Format == Line}
	if console.IsTerminal() {
		v.palette = console.palette
	}
	return v
}

// view is what a viewport shows at one moment.
type view struct {
	lines   []string
	rows    int64 // how many it has room for
	columns int
	extent  string // such as "first 6 of 50 rows"
	whole   bool
}

// frameLines counts the lines that hold no row.
func (v *viewport) frameLines() int {
	if v.format == Table {
		return 4
	}
	return 1
}

// draw reads only the rows that it has room for.
func (v *viewport) draw(source withOpenRows, columns, lines int) (view, error) {
	shown := view{rows: int64(max(lines-v.frameLines(), 1)), columns: len(v.frame.names)}
	if v.format == Line {
		shown.rows = screenRows
	}
	held := source.span()
	if v.follows {
		v.top = source.followedTop(shown.rows)
	}
	v.top = max(min(v.top, held.to-shown.rows), held.from)
	end := min(v.top+shown.rows, held.to)
	rows, err := source.cells(v.top, end)
	if err != nil {
		return view{}, err
	}
	v.spreadRest(rows)
	shown.columns = len(v.frame.names)
	open := func(row int) bool { return source.isOpen(v.top + int64(row)) }
	switch marked := v.highlights.find(rows, v.top); v.format {
	case Bars:
		shown.lines = v.drawBars(rows, open, marked, columns)
	case Line:
		shown.lines = v.drawLines(rows, open, columns, lines)
	default:
		shown.lines, shown.columns, err = v.drawTable(rows, open, marked, columns)
	}
	shown.whole = end-v.top == held.total && shown.columns == len(v.frame.names)
	shown.extent = rowExtent(v.top, end, held.total) + columnExtent(v.column, shown.columns, len(v.frame.names))
	return shown, err
}

func rowExtent(from, to, total int64) string {
	all := text.Count(total, "row")
	switch {
	case to-from == total:
		return all
	case from == 0:
		return fmt.Sprintf("first %s of %s", humanize.Comma(to), all)
	case to == total:
		return fmt.Sprintf("last %s of %s", humanize.Comma(to-from), all)
	}
	return fmt.Sprintf("%s–%s of %s", humanize.Comma(from+1), humanize.Comma(to), all)
}

func columnExtent(first, shown, total int) string {
	switch {
	case shown == total:
		return ""
	case first == 0:
		return fmt.Sprintf(", %d of %d columns", shown, total)
	}
	return fmt.Sprintf(", %d–%d of %d columns", first+1, first+shown, total)
}

func (v *viewport) measure(rows [][]string) {
	if len(v.widths) < len(v.frame.names) {
		v.widths = append(v.widths, make([]int, len(v.frame.names)-len(v.widths))...)
		widen(v.widths, v.frame.names)
	}
	for _, row := range rows {
		widen(v.widths, row)
	}
}

func (v *viewport) drawTable(rows [][]string, open func(row int) bool, marked func(row, column int) bool, screen int) (lines []string, columns int, err error) {
	v.measure(rows)
	widths := fitWidths(v.widths[v.column:], screen)
	table := frame{aligns: v.frame.aligns[v.column:][:len(widths)]}
	for i, w := range widths {
		table.names = append(table.names, padded(v.frame.names[v.column+i], w, table.aligns[i]))
	}
	for r, row := range rows {
		rows[r] = row[v.column:][:len(widths)]
		for i, cell := range rows[r] {
			if rows[r][i] = clip(cell, widths[i]); marked(r, v.column+i) && !open(r) {
				rows[r][i] = v.palette.changed(rows[r][i])
			}
		}
	}
	text, err := table.draw(rows)
	lines = strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	for r := 0; err == nil && r < len(rows); r++ {
		if open(r) {
			line := &lines[len(lines)-1-len(rows)+r]
			*line = v.palette.open(labelledOpen(*line, screen))
		}
	}
	return lines, len(widths), err
}

// labelledOpen tells an open row from the others where dimming does not show, as in copied text.
func labelledOpen(line string, screen int) string {
	if labelled := line + " open"; width(labelled) <= screen {
		return labelled
	}
	return strings.TrimSuffix(line, "│") + "┆"
}

// fitWidths cuts the widest columns, then leaves out the last, until a table is no wider than the screen.
func fitWidths(widths []int, screen int) []int {
	needed := func(limit int) int {
		total := 1
		for _, w := range widths {
			total += min(w, limit) + cellMargin
		}
		return total
	}
	widths = slices.Clone(widths[:min(len(widths), screen)])
	for len(widths) > 1 && needed(narrowest) > screen {
		widths = widths[:len(widths)-1]
	}
	limit := min(slices.Max(widths), screen)
	for limit > 1 && needed(limit) > screen {
		limit--
	}
	for i, w := range widths {
		widths[i] = min(w, limit)
	}
	return widths
}

// clip cuts escaped text to a width.
func clip(text string, limit int) string {
	clipped := text
	for n := limit; n > 0 && width(clipped) > limit; n-- { // the two measures differ on some emoji
		clipped = runewidth.Truncate(text, n, "…")
	}
	return clipped
}
