package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine/text"
)

// viewport is the part of a result that is on the screen. It knows no terminal.
type viewport struct {
	frame        frame
	format       Format
	overflowHint string // tells how to print what the screen cuts
	palette      Palette
	rounds       bool        // long fractions
	compact      bool        // a table has no box
	highlights   *highlights // or nil
	sought       *search     // or nil
	sortedBy     int         // the column in whose rising order the rows are, or -1

	top    int64
	column int
	// newestLast is set if new rows come at the end, and follows while it keeps to them.
	newestLast, follows bool
	// cursor is the row that Enter opens. Until selects is set it is not shown, and is the first row or the newest.
	cursor  int64
	selects bool

	// rows and columns count those that it last showed.
	rows    int64
	columns int
	// widths, and those of the fractions within them, only grow, so that a table does not jitter.
	widths, fractions []int
	// gained has the column of each field that has come in a column.Rest.
	gained map[string]int
	// coloured has the name of the series that last had each colour.
	coloured [len(seriesColours)]string
}

func newViewport(console *Console, l layout, o Options) *viewport {
	v := &viewport{frame: l.frame, format: o.Format, overflowHint: o.overflowHint(), sortedBy: -1}
	if v.newestLast, v.follows = o.Format == Line, o.Format == Line; console.IsTerminal() {
		v.palette, v.rounds = console.palette, true
	}
	return v
}

// view is what a viewport shows at one moment.
type view struct {
	lines []string
	// rows and columns say which it has, as in "first 6 of 50 rows". The second is empty if it has all.
	rows, columns string
	whole         bool
}

func (v view) extent() string { return strings.TrimSuffix(v.rows+", "+v.columns, ", ") }

// drawing is some rows in one format. A row may take several lines.
type drawing struct {
	head, foot []string
	rows       [][]string
}

// frameLines counts the lines that hold no row.
func (v *viewport) frameLines() int {
	switch {
	case v.format == Record:
		return 0
	case v.format == Table && !v.compact:
		return 4
	}
	return 1
}

// wantedLines returns how many lines would show all of a result.
func (v *viewport) wantedLines(s snapshot) int {
	if v.format == Table || v.format == Bars && !v.frame.roles.overTime {
		return v.frameLines() + int(min(s.total(), printedRows))
	}
	return math.MaxInt16
}

// room returns the most rows that some lines can show.
func (v *viewport) room(lines int) int64 {
	switch v.format {
	case Line:
		return keptRows
	case Record:
		lines = lines/(v.frame.named+1) + 1
	}
	return int64(min(max(lines-v.frameLines(), 1), printedRows))
}

// draw reads only the rows that it has room for.
func (v *viewport) draw(s snapshot, columns, lines int) (shown view) {
	room := v.room(lines)
	if v.follows {
		v.top = s.followedTop(room)
	} else if v.selects {
		v.selectRow(v.cursor, s)
		v.top = max(min(v.top, v.cursor), v.cursor-room+1)
	}
	v.top = max(min(v.top, s.to()-room), s.from)
	rows := v.frame.read(s, v.top, min(v.top+room, s.to()))
	v.rows, v.columns = int64(rows.len), len(v.frame.names)
	if !v.selects {
		if v.cursor = v.top; v.follows {
			v.cursor += max(v.rows-1, 0)
		}
	}
	switch v.format {
	case Line:
		shown.lines = v.drawLines(rows, s.total() > v.rows, columns, lines)
	case Bars:
		shown.lines = v.fit(v.drawBars(rows, columns), lines)
	case Record:
		shown.lines = v.fit(v.drawRecords(rows, columns), lines)
	default:
		shown.lines = v.fit(v.drawTable(rows, columns), lines)
	}
	shown.whole = v.rows == s.total() && v.columns == len(v.frame.names)
	shown.rows, shown.columns = rowExtent(v.top, v.top+v.rows, s.total()), columnExtent(v.column, v.columns, len(v.frame.names))
	return shown
}

// fit leaves out rows until a drawing fits some lines: first those below the cursor, then those above. It cuts the cursor's own if it must.
func (v *viewport) fit(d drawing, lines int) []string {
	lines = max(lines-len(d.head)-len(d.foot), 1)
	for excess := len(slices.Concat(d.rows...)) - lines; excess > 0; v.rows = int64(len(d.rows)) {
		switch last := len(d.rows) - 1; {
		case last == 0:
			d.rows[0], excess = append(d.rows[0][:lines-1], "…"), 0
		case v.top+int64(last) > v.cursor:
			d.rows, excess = d.rows[:last], excess-len(d.rows[last])
		default:
			d.rows, excess, v.top = d.rows[1:], excess-len(d.rows[0]), v.top+1
		}
	}
	return slices.Concat(d.head, slices.Concat(d.rows...), d.foot)
}

func (v *viewport) isSelected(row int) bool { return v.selects && v.cursor == v.top+int64(row) }

// styleRow marks the line of a row that is selected or open.
func (v *viewport) styleRow(line string, rows rowValues, row int) string {
	if v.isSelected(row) {
		return v.palette.Selected(line)
	} else if rows.open[row] {
		return v.palette.open(line)
	}
	return line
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
		return fmt.Sprintf("%d of %d columns", shown, total)
	}
	return fmt.Sprintf("%d–%d of %d columns", first+1, first+shown, total)
}
