package render

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	cellMargin = 3  // a bar and two spaces
	narrowest  = 23 // a column is left out rather than cut to less than a timestamp
)

// measure widens the columns for some cells, and pads the numbers among those so that their points line up.
func (v *viewport) measure(cells [][]string) {
	if gained := make([]int, len(v.frame.names)-len(v.widths)); len(gained) > 0 {
		v.widths, v.fractions = append(v.widths, gained...), append(v.fractions, gained...)
		widen(v.widths, v.frame.names)
	}
	for i, align := range v.frame.aligns {
		if align != tw.AlignRight {
			continue
		}
		for _, row := range cells {
			v.fractions[i] = max(v.fractions[i], fractionWidth(row[i]))
		}
		for _, row := range cells {
			if row[i] != "NULL" {
				row[i] += strings.Repeat(" ", v.fractions[i]-fractionWidth(row[i]))
			}
		}
	}
	for _, row := range cells {
		widen(v.widths, row)
	}
}

// fractionWidth measures a number's point and the digits behind it.
func fractionWidth(number string) int {
	if whole := strings.TrimRight(number, "0123456789"); strings.HasSuffix(whole, ".") {
		return len(number) - len(whole) + 1
	}
	return 0
}

// styleCell returns a cell at exactly a width, with its matches and any change marked.
func (v *viewport) styleCell(cell string, to int, align tw.Align, changed bool) string {
	cell = clip(cell, to)
	styled := v.sought.mark(cell, v.palette)
	if changed {
		styled = v.palette.changed(styled)
	}
	return string(appendPadded(nil, styled, to-width(cell), align))
}

func (v *viewport) drawTable(rows rowValues, screen int) (d drawing) {
	cells := v.cells(rows)
	changed := v.findChanges(rows, cells)
	v.measure(cells)
	left, between, right := "│ ", " │ ", " │"
	if v.compact {
		left, between, right = " ", "  ", " "
	}
	widths := fitWidths(v.widths[v.column:], width(between), screen-width(left+right))
	v.columns = len(widths)
	join := func(cell func(column, width int) string) string {
		return xslices.Join(xslices.Range(0, len(widths)), between, func(i int) string { return cell(v.column+i, widths[i]) })
	}
	names := join(func(i, width int) string { return padded(v.frame.names[i], width, v.frame.aligns[i]) })
	if d.head = []string{left + v.palette.heading(names)}; !v.compact {
		rule := func(left, between, right string) string {
			return left + xslices.Join(widths, between, func(w int) string { return strings.Repeat("─", w+2) }) + right
		}
		d.head, d.foot = []string{rule("┌", "┬", "┐"), left + names + right}, []string{rule("└", "┴", "┘")}
		if rows.len > 0 {
			d.head = append(d.head, rule("├", "┼", "┤"))
		}
	}
	for r, row := range cells {
		line := left + join(func(i, width int) string { return v.styleCell(row[i], width, v.frame.aligns[i], changed(r, i)) }) + right
		if v.isSelected(r) {
			line = "▸" + line[len(prefixOfWidth(line, 1)):]
		}
		if rows.open[r] {
			line = labelledOpen(line, right, screen)
		}
		d.rows = append(d.rows, []string{v.styleRow(line, rows, r)})
	}
	return d
}

// labelledOpen tells an open row from the others where dimming does not show, as in copied text.
func labelledOpen(line, border string, screen int) string {
	if labelled := line + " open"; width(unstyled(labelled)) <= screen {
		return labelled
	}
	return strings.TrimSuffix(line, border) + strings.Repeat(" ", width(border)-1) + "┆"
}

// fitWidths cuts the widest columns, then leaves out the last, until they fit some room with a gap between each two.
func fitWidths(widths []int, gap, room int) []int {
	needed := func(limit int) int {
		total := -gap
		for _, w := range widths {
			total += min(w, limit) + gap
		}
		return total
	}
	room = max(room, 1)
	widths = slices.Clone(widths[:min(len(widths), room)])
	for len(widths) > 1 && needed(narrowest) > room {
		widths = widths[:len(widths)-1]
	}
	limit := min(slices.Max(widths), room)
	for limit > 1 && needed(limit) > room {
		limit--
	}
	for i, w := range widths {
		widths[i] = min(w, limit)
	}
	return widths
}

// clip cuts escaped text to a width.
func clip(text string, limit int) string {
	if limit <= 0 {
		return ""
	}
	clipped := text
	for n := limit; n > 0 && width(clipped) > limit; n-- { // the two measures differ on some emoji
		clipped = runewidth.Truncate(text, n, "…")
	}
	return clipped
}
