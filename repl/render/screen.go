package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"

	"github.com/streamsql/streamsql/engine"
)

const (
	screenRows   = 1000 // the most rows of a table that a terminal is given
	frameLines   = 5    // three rules, the header and the footer
	cellMargin   = 3    // a bar and two spaces
	narrowest    = 23   // a column is left out rather than cut to less than a timestamp
	hiddenAdvice = "; --format csv prints everything"
)

// screenPage prints a table on a terminal, cut to its width. If live, it shows the rows that fit
// in place, and leaves them there; when input ends, it prints all that it has kept.
type screenPage struct {
	console *Console
	frame   frame
	live    bool
	tail    bool // keep the last rows, not the first
	finite  bool
	options Options

	rows    []string
	total   int64
	counted bool // total is known beforehand
	caption string
	ended   bool
}

func (p *screenPage) restart(rows int64) { p.rows, p.total, p.counted = nil, rows, true }

func (p *screenPage) full() bool { return p.counted && len(p.rows) >= screenRows }

func (p *screenPage) write(encoded []byte) error {
	n := bytes.Count(encoded, []byte(rowEnd))
	if !p.counted {
		p.total += int64(n)
	}
	for line := range bytes.Lines(encoded) {
		if p.tail && n <= screenRows || !p.tail && len(p.rows) < screenRows {
			p.rows = append(p.rows, string(line[:len(line)-1]))
		}
		n--
	}
	p.rows = p.rows[max(0, len(p.rows)-screenRows):]
	return nil
}

func (p *screenPage) commit(b *engine.Batch) error {
	if !p.live {
		return nil
	}
	p.caption, p.ended = " · "+p.options.batchCaption(b), b.Final
	snapshot := *p // rows is only ever appended to, so the console may draw this at any time
	return p.console.show(snapshot.drawScreenful)
}

func (p *screenPage) close(failed bool) error {
	if p.live {
		if err := p.console.show(nil); err != nil {
			return err
		}
	}
	if failed && (!p.live || p.total == 0) {
		return nil
	}
	columns, lines := p.console.size()
	if !p.live || p.ended || p.finite {
		lines, p.caption = screenRows+frameLines+1, ""
	}
	text, err := p.drawScreenful(columns, lines)
	if err == nil {
		_, err = p.console.Write(text)
	}
	return err
}

// drawScreenful draws as much as fits above the cursor's own line.
func (p *screenPage) drawScreenful(columns, lines int) ([]byte, error) {
	n := min(len(p.rows), max(lines-frameLines-1, 1))
	shown := p.rows[:n]
	if p.tail {
		shown = p.rows[len(p.rows)-n:]
	}
	rows := make([][]string, n)
	for i, line := range shown {
		rows[i] = strings.Split(line, cellEnd)
	}
	fitted := p.frame.fit(rows, columns)
	text, err := fitted.draw(rows)
	if footer := p.footer(n, len(fitted.names)); footer != "" {
		text = append(append(text, runewidth.Truncate(footer, columns, "…")...), '\n')
	}
	return text, err
}

// footer says what the table leaves out.
func (p *screenPage) footer(rows, columns int) string {
	text := humanize.Comma(p.total) + " " + english.PluralWord(int(min(p.total, 2)), "row", "")
	whole := int64(rows) == p.total && columns == len(p.frame.names)
	switch {
	case whole && p.caption == "":
		return ""
	case int64(rows) == p.total:
	case p.tail:
		text = fmt.Sprintf("last %s of %s", humanize.Comma(int64(rows)), text)
	default:
		text = fmt.Sprintf("first %s of %s", humanize.Comma(int64(rows)), text)
	}
	if columns < len(p.frame.names) {
		text += fmt.Sprintf(", %d of %d columns", columns, len(p.frame.names))
	}
	if p.caption == "" {
		return text + hiddenAdvice
	}
	return text + p.caption
}

// fit cuts the widest cells of rows, then the last columns, until a line is no
// wider than the screen, and returns the frame of what is left.
func (f frame) fit(rows [][]string, screen int) frame {
	widths := make([]int, len(f.names))
	widen(widths, f.names)
	for _, row := range rows {
		widen(widths, row)
	}
	needed := func(limit int) int {
		total := 1
		for _, w := range widths {
			total += min(w, limit) + cellMargin
		}
		return total
	}
	for len(widths) > 1 && needed(narrowest) > screen {
		widths = widths[:len(widths)-1]
	}
	limit := min(slices.Max(widths), screen)
	for limit > 1 && needed(limit) > screen {
		limit--
	}
	cut := func(cells []string) []string {
		cells = cells[:len(widths)]
		for i, cell := range cells {
			for n := limit; width(cells[i]) > limit; n-- { // the two measures differ on some emoji
				cells[i] = runewidth.Truncate(cell, n, "…")
			}
		}
		return cells
	}
	for i, row := range rows {
		rows[i] = cut(row)
	}
	return frame{names: cut(slices.Clone(f.names)), aligns: f.aligns[:len(widths)]}
}
