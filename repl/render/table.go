package render

import (
	"bytes"
	"io"
	"strings"
	"time"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/engine/column"
)

// A table's rows travel as lines of cells parted by tabs, which escaping has removed from the cells.
const (
	cellEnd = "\t"
	rowEnd  = "\n"
)

// frame is a result without its rows.
type frame struct {
	// fields are its columns: so many that are named, and then any column.Rest.
	fields []column.Field
	named  int
	signs  bool // the first is _op
	key    []int
	roles  roles
	zone   *time.Location

	names    []string // escaped
	aligns   []tw.Align
	markdown bool
}

// draw returns the lines of a table, each with its newline.
func (f frame) draw(rows [][]string) ([]byte, error) {
	var out bytes.Buffer
	var style tw.Renderer = renderer.NewBlueprint()
	if f.markdown {
		style = renderer.NewMarkdown()
	}
	aligns := tw.CellAlignment{PerColumn: f.aligns}
	table := tablewriter.NewTable(&out, tablewriter.WithRenderer(style),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignmentConfig(aligns), tablewriter.WithRowAlignmentConfig(aligns))
	table.Header(f.names)
	for _, row := range rows {
		if err := table.Append(row); err != nil {
			return nil, err
		}
	}
	err := table.Render()
	return out.Bytes(), err
}

// width returns the columns of a terminal that escaped text takes up.
func width(text string) int {
	for i := range len(text) {
		if text[i] >= 0x80 {
			return twwidth.WidthNoCache(text)
		}
	}
	return len(text)
}

// appendPadded appends a cell, with the spaces that bring it to a width.
func appendPadded(dst []byte, cell string, spaces int, align tw.Align) []byte {
	if align != tw.AlignRight {
		dst = append(dst, cell...)
	}
	for range spaces {
		dst = append(dst, ' ')
	}
	if align == tw.AlignRight {
		dst = append(dst, cell...)
	}
	return dst
}

// padded returns a cell at exactly a width.
func padded(cell string, to int, align tw.Align) string {
	cell = clip(cell, to)
	return string(appendPadded(nil, cell, to-width(cell), align))
}

// Tablewriter takes 40µs a row and holds them all, so it draws the start of a long table,
// and the other rows are padded to match. Columns are as wide as the first sampleBytes of
// rows need; a wider cell after those widens its column from there on, and is never cut.
const (
	drawnRows   = 200
	sampleBytes = 4 << 20
	flushBytes  = 64 << 10
)

// longTable prints a table of any length in bounded memory.
type longTable struct {
	out     io.Writer
	frame   frame
	sample  []byte
	widths  []int  // nil until the table's start is printed
	pending []byte // printed text, not yet written
	bottom  []byte
	widened bool // since bottom was drawn
}

func newLongTable(out io.Writer, f frame, caption string) *longTable {
	return &longTable{out: out, frame: f, pending: []byte(caption)}
}

func (t *longTable) write(rows []byte) error {
	if t.widths != nil {
		return t.continueWith(column.AsString(rows))
	}
	if t.sample = append(t.sample, rows...); len(t.sample) < sampleBytes {
		return nil
	}
	return t.start()
}

func (t *longTable) start() error {
	sample := column.AsString(t.sample)
	t.sample, t.widths = nil, make([]int, len(t.frame.names))
	var first [][]string
	drawn := 0
	for line := range strings.Lines(sample) {
		cells := strings.Split(strings.TrimSuffix(line, rowEnd), cellEnd)
		widen(t.widths, cells)
		if len(first) < drawnRows {
			first, drawn = append(first, cells), drawn+len(line)
		}
	}
	widen(t.widths, t.frame.names)
	text, err := t.draw(first)
	if err != nil {
		return err
	}
	t.pending = append(t.pending, text...)
	return t.continueWith(sample[drawn:])
}

// draw returns the table of some rows at the present widths, and keeps its closing rule for later.
func (t *longTable) draw(rows [][]string) ([]byte, error) {
	wide := t.frame
	wide.names = make([]string, len(t.widths))
	for i, name := range t.frame.names {
		wide.names[i] = padded(name, t.widths[i], t.frame.aligns[i])
	}
	text, err := wide.draw(rows)
	if err != nil || t.frame.markdown {
		return text, err
	}
	last := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
	t.bottom = text[last:]
	return text[:last], nil
}

func widen(widths []int, cells []string) {
	for i, cell := range cells {
		widths[i] = max(widths[i], width(cell))
	}
}

func (t *longTable) continueWith(rows string) error {
	bar := "│"
	if t.frame.markdown {
		bar = "|"
	}
	for line := range strings.Lines(rows) {
		line = strings.TrimSuffix(line, rowEnd)
		for i, align := range t.frame.aligns {
			var cell string
			cell, line, _ = strings.Cut(line, cellEnd)
			n := width(cell)
			if n > t.widths[i] {
				t.widths[i], t.widened = n, true
			}
			t.pending = append(append(t.pending, bar...), ' ')
			t.pending = append(appendPadded(t.pending, cell, t.widths[i]-n, align), ' ')
		}
		if t.pending = append(append(t.pending, bar...), '\n'); len(t.pending) >= flushBytes {
			if err := t.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *longTable) flush() error {
	_, err := t.out.Write(t.pending)
	t.pending = t.pending[:0]
	return err
}

func (t *longTable) close() error {
	if t.widths == nil {
		if err := t.start(); err != nil {
			return err
		}
	}
	if t.widened {
		if _, err := t.draw(nil); err != nil {
			return err
		}
	}
	t.pending = append(t.pending, t.bottom...)
	return t.flush()
}
