package csv

import (
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
)

// longestRun bounds the work that one bad value wastes.
const longestRun = 256

// readRun reads the records that follow the line break at ends[0], up to the first
// that needs attention, into the next rows. It returns how many it has read.
func (d *decoder) readRun(ends []int32) int {
	if d.atHeader || ends == nil {
		return 0
	}
	n := d.countRegular(ends, min(longestRun, column.ChunkRows-d.rows.Len))
	for i := 0; i < len(d.fields) && n > 0; i++ {
		if f := &d.fields[i]; f.vector != nil {
			n = d.readColumn(f, d.cut(ends[i:], n, i == len(d.fields)-1))
		}
	}
	return n
}

// countRegular counts the leading records that have the right number of fields, up to a limit.
func (d *decoder) countRegular(ends []int32, limit int) int {
	w, width := &d.window, len(d.fields)
	if d.index.regular && !d.skipEmpty {
		return min(limit, (len(ends)-1)/width)
	}
	for n := range limit {
		if len(ends) <= width {
			return n
		}
		start, end := int(ends[0])+1, int(ends[width])
		if w.At(end) != '\n' || d.skipEmpty && end-start <= width {
			return n
		}
		for _, end := range ends[1:width] {
			if w.At(int(end)) == '\n' {
				return n
			}
		}
		ends = ends[width:]
	}
	return limit
}

// span is where a field's text lies in the window, without its quotes.
type span struct{ start, end int32 }

// cut returns a column's spans in n records. The first starts after ends[0].
func (d *decoder) cut(ends []int32, n int, last bool) []span {
	d.spans = column.Resized(d.spans, n)
	w, width, spans := d.window.Window, len(d.fields), d.spans
	cutQuotes(w, spans, ends, width, d.indexedQuote())
	if last {
		for i := range spans {
			spans[i].end -= oneIf(w.At(int(max(ends[i*width+1]-1, 0))) == '\r') // an empty first line has no byte before it
		}
	}
	return spans
}

// cutQuotes stands alone so that its loop keeps everything in registers.
//
//go:noinline
func cutQuotes(w scan.Window, spans []span, ends []int32, width int, quote byte) {
	k := 0
	for i := range spans {
		end, start := ends[k+1], ends[k]+1
		quoted := oneIf(w.At(int(start)) == quote)
		spans[i], k = span{start + quoted, end - quoted}, k+width
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

// readColumn reads spans into a field's next rows, and returns how many fit.
func (d *decoder) readColumn(f *field, spans []span) int {
	for i := 0; ; i++ {
		i += d.readPlain(f, spans[i:], d.rows.Len+i)
		if i == len(spans) {
			return i
		}
		start, end := int(spans[i].start), int(spans[i].end)
		c := cell{text: d.window.Text(start, end)}
		if c.quoted = d.quoting && d.window.At(end) == d.quote; c.quoted {
			c.text, _ = d.readQuoted(start - 1)
		}
		if d.put(f, d.rows.Len+i, c) != nil {
			return i
		}
	}
}

// readPlain has the hot loops. It stops at a span that may be NULL or is unusually spelled.
func (d *decoder) readPlain(f *field, spans []span, row int) int {
	w, null := d.window.Window, int32(len(d.null))
	switch {
	case f.kind.IsInteger():
		values := f.vector.Ints[row:][:len(spans)]
		for i, s := range spans {
			n, end := format.ReadInt(w, int(s.start))
			values[i] = n
			if s.mayBeNull(null) || end != int(s.end) || !f.kind.Holds(n) {
				return i
			}
		}
	case f.kind == column.Double && d.schema.Spelling.PlainPoints():
		values := f.vector.Floats[row:][:len(spans)]
		for i, s := range spans {
			x, end := format.ReadDouble(w, int(s.start))
			values[i] = x
			if s.mayBeNull(null) || end != int(s.end) {
				return i
			}
		}
	case f.kind == column.String:
		values := f.vector.Strings[row:][:len(spans)]
		for i, s := range spans {
			if s.mayBeNull(null) || d.index.doubled && strings.IndexByte(w.Text(int(s.start), int(s.end)), d.quote) >= 0 {
				return i
			}
			values[i] = w.Text(int(s.start), int(s.end))
		}
	default:
		for i, s := range spans {
			if s.mayBeNull(null) || f.parse(f.vector, row+i, w.Text(int(s.start), int(s.end))) != nil {
				return i
			}
		}
	}
	return len(spans)
}

func (s span) mayBeNull(literalLength int32) bool {
	return s.end == s.start || s.end-s.start == literalLength
}
