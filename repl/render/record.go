package render

import (
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/olekukonko/tablewriter/tw"
	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine"
)

// record is one row whole: each value has all its digits and lines.
type record struct {
	number int64
	names  []string // escaped
	values []string // not escaped
}

func (f frame) record(rows rowValues, row int, number int64) record {
	r := record{number: number}
	for i, name := range f.names[:f.named] {
		r.names, r.values = append(r.names, name), append(r.values, string(rows.appendValue(nil, row, i)))
	}
	for name, value := range f.restOf(rows, row) {
		shown := value.String()
		if value.Type == gjson.Null {
			shown = "NULL"
		}
		r.names, r.values = append(r.names, Escape(name)), append(r.values, shown)
	}
	return r
}

// recordLine is a line of a record on the screen.
type recordLine struct {
	margin, text string
	// source is the field's name and the value's line that begin here, before wrapping.
	source string
}

// lines gives each field a line, and more for a value that has several or is too wide. A dotted bar marks a wrapped one.
func (r record) lines(columns int) (lines []recordLine) {
	margin := min(widest(r.names), columns/3)
	for i, name := range r.names {
		value := strings.TrimSuffix(strings.ReplaceAll(r.values[i], "\r\n", "\n"), "\n")
		for line := range strings.SplitSeq(value, "\n") {
			bar, source := " │ ", name+"\n"+line
			for _, part := range wrapText(line, columns-margin-cellMargin) {
				lines = append(lines, recordLine{padded(name, margin, tw.AlignLeft) + bar, part, source})
				name, bar, source = "", " ┆ ", ""
			}
		}
	}
	return lines
}

func (r record) title() string { return "── record " + humanize.Comma(r.number) + " ──" }

func (l recordLine) draw(p Palette, sought *search) string {
	return p.Faint(sought.mark(l.margin, p)) + sought.mark(l.text, p)
}

// drawRecords is the drawing of `.mode record` in a live view.
func (v *viewport) drawRecords(rows rowValues, columns int) (d drawing) {
	for row := range rows.len {
		r := v.frame.record(rows, row, v.top+int64(row)+1)
		lines := []string{v.styleRow(clip(r.title(), columns), rows, row)}
		for _, line := range r.lines(columns) {
			if text := line.draw(v.palette, v.sought); rows.open[row] {
				lines = append(lines, v.palette.open(text))
			} else {
				lines = append(lines, text)
			}
		}
		d.rows = append(d.rows, lines)
	}
	return d
}

// recordsPage prints every row as a record. Only a terminal has its lines wrapped.
type recordsPage struct {
	console *Console
	frame   frame
	printed int64
}

func (p *recordsPage) restart(int64) { p.printed = 0 }

func (p *recordsPage) full() bool { return false }

func (p *recordsPage) write(encoded []byte) error {
	columns, palette := math.MaxInt32, Plain
	if p.console.IsTerminal() {
		columns, _ = p.console.Size()
		palette = p.console.palette
	}
	var tuples [][]byte
	for row, count := range changesIn(encoded) {
		for range count {
			tuples = append(tuples, row)
		}
	}
	var text []byte
	rows := p.frame.decode(tuples, nil)
	for row := range rows.len {
		p.printed++
		r := p.frame.record(rows, row, p.printed)
		text = append(text, r.title()+"\n"...)
		for _, line := range r.lines(columns) {
			text = append(text, strings.TrimRight(line.draw(palette, nil), " ")+"\n"...)
		}
	}
	_, err := p.console.Write(text)
	return err
}

func (p *recordsPage) commit(*engine.Batch) error { return nil }

func (p *recordsPage) close(failed bool) error {
	if failed || p.printed > 0 {
		return nil
	}
	return p.console.Text("0 rows")
}
