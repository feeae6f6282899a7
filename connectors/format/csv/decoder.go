package csv

import (
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// decoder hops from one separator to the next. It leaves whatever is unusual to readSlowly.
type decoder struct {
	*settings
	rows    *format.Rows
	windows format.Windows
	fields  []field
	// atHeader is set until the first record of a file has been read.
	atHeader bool

	separatorMarker, quoteMarker scan.Marker
	window                       format.Window
	separators, quotes           scan.Marks
	cells                        []cell
}

// field is a declared column. If it is not wanted, its kind is Null and it has no vector.
type field struct {
	kind      column.Kind
	separator byte // what must follow it
	vector    *column.Vector
	parse     text.Parser
}

func (s *settings) NewDecoder() format.Decoder {
	d := &decoder{
		settings:        s,
		rows:            format.NewRows(s.schema.WantedTypes()),
		windows:         format.Windows{Framing: s.dialect},
		fields:          make([]field, len(s.schema.Columns)),
		separatorMarker: scan.Marker{Class: scan.Class{A: s.delimiter, B: '\n'}},
		quoteMarker:     scan.Marker{Class: scan.Class{A: s.quote, B: s.quote}},
	}
	for i, c := range s.schema.Wanted {
		v := d.rows.Columns[i]
		d.fields[c] = field{kind: v.Type.Kind, vector: v, parse: format.NewParser(v.Type, s.schema.Zone, &d.rows.Arena)}
	}
	for i := range d.fields {
		d.fields[i].separator = s.delimiter
	}
	d.fields[len(d.fields)-1].separator = '\n'
	return d
}

func (d *decoder) Decode(in format.Input, emit func(*column.Chunk) error) error {
	if d.ignoreErrors {
		in = in.Ignoring()
	}
	d.atHeader = in.AtStart && !d.noHeader
	start := d.rows.Begin(in, emit)
	return d.rows.End(d.windows.Each(in.Data, start, d.readWindow))
}

func (d *decoder) readWindow(w format.Window) (err error) {
	d.window = w
	d.separators, d.quotes = d.separatorMarker.Mark(w.Window, w.Len), d.quoteMarker.Mark(w.Window, w.Len)
	for p, next := 0, 0; p < w.Len && err == nil; p = next {
		if c := w.At(p); c == '\n' || c == '\r' && w.At(p+1) == '\n' {
			next = p + 1
			continue
		}
		if next = d.readRecord(p); next == p || d.atHeader || !w.IsUTF8(p, next) {
			next, err = d.readSlowly(p)
		} else if d.rows.Keep(w.Offset + p) {
			err = d.rows.Flush()
		}
	}
	return err
}

// readRecord is the hot loop. It returns the offset of the next record, or else start.
func (d *decoder) readRecord(start int) int {
	w, p, row := d.window.Window, start, d.rows.Len
	for i := range d.fields {
		f := &d.fields[i]
		var s string
		var end int
		if w.At(p) == d.quote && d.quoting {
			if s, end = d.readQuoted(p); end == p || w.At(end) != f.separator {
				return start
			}
			if f.vector != nil && d.put(f, row, cell{s, true}) != nil {
				return start
			}
			p = end + 1
			continue
		}
		if end = d.separators.Next(p); w.At(end) != f.separator {
			return start
		}
		if f.vector != nil {
			stop := end
			if f.separator == '\n' && w.At(end-1) == '\r' {
				stop--
			}
			stored := false
			switch {
			case stop == p || stop-p == len(d.null):
			case f.kind == column.String:
				f.vector.Strings[row], stored = w.Text(p, stop), true
			case f.kind.IsInteger():
				n, after := format.ReadInt(w, p)
				f.vector.Ints[row], stored = n, after == stop && f.kind.Holds(n)
			case f.kind == column.Double:
				x, after := format.ReadDouble(w, p)
				f.vector.Floats[row], stored = x, after == stop
			default:
				stored = f.parse(f.vector, row, w.Text(p, stop)) == nil
			}
			if !stored && d.put(f, row, cell{w.Text(p, stop), false}) != nil {
				return start
			}
		}
		p = end + 1
	}
	return p
}

// readQuoted returns a quoted field's text and the offset of the separator after it, or else p.
func (d *decoder) readQuoted(p int) (string, int) {
	w := &d.window
	if q := d.quotes.Next(p + 1); q < w.Len && q-p < longestQuoted && d.separates(w.At(q+1)) {
		return w.Text(p+1, q), q + 1
	}
	end, how := d.closeQuote(w.Text(0, w.Len), p)
	if how != closed {
		return "", p
	}
	return d.unquote(w.Text(p, end), &d.rows.Arena), end
}
