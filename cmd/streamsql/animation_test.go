package main

import (
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

// The size of a terminal's cell, and of the space around the terminal, in pixels.
const cellWidth, cellHeight, margin = 9, 17, 16

// animation turns the frames of a terminal into an SVG image that plays them in a loop.
type animation struct {
	columns, lines int
	frames         []frame
	length         time.Duration
	poster         int // the frame for viewers that do not animate
}

type frame struct {
	lines      []string // as SVG
	start, end time.Duration
}

// add shows a screen for some time.
func (a *animation) add(screen [][]cell, d time.Duration) {
	f := frame{lines: make([]string, a.lines), start: a.length, end: a.length + d}
	for row, line := range screen[:min(len(screen), a.lines)] {
		f.lines[row] = drawLine(line, row)
	}
	a.frames, a.length = append(a.frames, f), f.end
}

// drawLine gives each run of one style its place and width, so that columns line up in any font.
func drawLine(line []cell, row int) string {
	var svg strings.Builder
	for from, to := 0, 0; from < len(line); from = to {
		if to++; line[from].text == " " { // viewers drop a run's leading spaces
			continue
		}
		style := line[from].style
		for to < len(line) && line[to].style == style {
			to++
		}
		text := lineText(line[from:to])
		fmt.Fprintf(&svg, `<text x="%d" y="%d" textLength="%d"`, margin+from*cellWidth, margin+(row+1)*cellHeight-4, runewidth.StringWidth(text)*cellWidth)
		if style != "" {
			fmt.Fprintf(&svg, ` class="%s"`, strings.TrimSpace(strings.ReplaceAll(style, ";", " s")))
		}
		fmt.Fprintf(&svg, ">%s</text>", html.EscapeString(strings.ReplaceAll(text, " ", "\u00a0"))) // SVG collapses plain spaces
	}
	return svg.String()
}

// svg writes each line once for all the frames in which it stays the same.
func (a *animation) svg() string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" fill="#e6edf3" font-size="15"
 font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace">
<style>.s1{font-weight:bold}.s2{fill:#9198a1}.s33{fill:#e3b341}.s36{fill:#56d4dd}</style>
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
`, a.columns*cellWidth+2*margin, a.lines*cellHeight+2*margin)
	for row := range a.lines {
		for from, to := 0, 0; from < len(a.frames); from = to {
			line := a.frames[from].lines[row]
			for to < len(a.frames) && a.frames[to].lines[row] == line {
				to++
			}
			if line == "" {
				continue
			}
			display := "none"
			if from <= a.poster && a.poster < to {
				display = "inline"
			}
			total := a.length.Seconds()
			fmt.Fprintf(&svg, `<g display="%s"><animate attributeName="display" calcMode="discrete" values="none;inline;none" keyTimes="0;%.4f;%.4f" dur="%.1fs" repeatCount="indefinite"/>%s</g>`+"\n",
				display, a.frames[from].start.Seconds()/total, a.frames[to-1].end.Seconds()/total, total, line)
		}
	}
	return svg.String() + "</svg>\n"
}
