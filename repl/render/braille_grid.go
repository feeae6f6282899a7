package render

import (
	"math"
	"strings"
)

// brailleGrid is a grid of Braille cells, each two dots wide and four high, and of one series' colour.
type brailleGrid struct {
	columns, rows int
	cells         []brailleCell
}

type brailleCell struct {
	raised rune
	mark   rune // if set, it covers the dots
	series int
	open   bool
}

func newBrailleGrid(columns, rows int) brailleGrid {
	return brailleGrid{columns, rows, make([]brailleCell, columns*rows)}
}

// line joins two points, each given as shares of the width and the height. A line to an open window is dotted.
func (d brailleGrid) line(from, to [2]float64, series int, open bool) {
	w, h := float64(2*d.columns-1), float64(4*d.rows-1)
	dx, dy := (to[0]-from[0])*w, (to[1]-from[1])*h
	steps := math.Ceil(max(math.Abs(dx), math.Abs(dy), 1))
	for i := 0.0; i <= steps; i++ {
		if open && int(steps-i)%3 != 0 {
			continue
		}
		x, y := int(math.Round(from[0]*w+dx*i/steps)), int(math.Round(from[1]*h+dy*i/steps))
		cell := &d.cells[y/4*d.columns+x/2]
		cell.raised |= [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}[x%2][y%4]
		cell.series, cell.open = series, open
	}
}

func (d brailleGrid) mark(at [2]float64, mark rune) {
	x, y := int(math.Round(at[0]*float64(2*d.columns-1))), int(math.Round(at[1]*float64(4*d.rows-1)))
	d.cells[y/4*d.columns+x/2].mark = mark
}

func (d brailleGrid) row(row int, palette Palette) string {
	const blankBraille = 0x2800
	var text strings.Builder
	for _, cell := range d.cells[row*d.columns:][:d.columns] {
		switch raised := palette.series(cell.series, string(blankBraille+cell.raised)); {
		case cell.mark != 0:
			text.WriteRune(cell.mark)
		case cell.raised == 0:
			text.WriteByte(' ')
		case cell.open:
			text.WriteString(palette.open(raised))
		default:
			text.WriteString(raised)
		}
	}
	return strings.TrimRight(text.String(), " ")
}
