package csv

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// A decoder may start anywhere in a file, and knows nothing of its header. So a file with lines above its header, or
// with a header whose columns are not the table's in order, is first rewritten into the table's layout.

func rewrite(r *bufio.Reader, schema format.Schema, v option.Values) io.Reader {
	s, err := newSettings(schema, v)
	if err != nil || schema.Columns == nil {
		return nil // Open reports the error, and inference takes a file as it is
	}
	var (
		found preamble
		known bool
	)
	start := format.Peek(r, func(start []byte) bool {
		found, known = s.findPreamble(strings.TrimPrefix(column.AsString(start), format.ByteOrderMark), false)
		return known
	})
	if !known && len(start) < r.Size() {
		found, known = s.findPreamble(strings.TrimPrefix(column.AsString(start), format.ByteOrderMark), true)
	}
	beginsPlainly := known && found.above == 0 && s.inOrder(found) && !s.spaced
	if beginsPlainly && !headerChanges.Of(v) && schema.Transport != format.Pipe {
		return nil
	}
	return format.Rewritten(r, &rewriter{settings: s, opened: beginsPlainly})
}

type rewriter struct {
	*settings
	opened bool // the preamble has been dealt with
	begun  bool // a record has been written, so that no decoder takes a later one for the first header
	// sources has the position in the file of each of the table's columns, or -1. It is nil if they are in order.
	sources []int
	// unnamed has the positions that the header leaves empty. A value at one of them makes the record bad.
	unnamed []int
	width   int
	row     row
}

func (w *rewriter) Rewrite(dst, src []byte, atEnd bool) (_ []byte, p int, _ error) {
	s := column.AsString(src)
	if !w.opened {
		body := strings.TrimPrefix(s, format.ByteOrderMark)
		o, ok := w.findPreamble(body, atEnd)
		if !ok {
			return dst, 0, tooLong(s)
		}
		dst, p, w.opened, w.begun = w.open(dst, o), len(s)-len(body)+o.length, true, true
	}
	for p < len(s) {
		unchanged := w.sources == nil && !w.spaced
		if unchanged && w.begun {
			n := w.Whole(src[p : p+w.dataLength(s[p:])])
			if dst, p = append(dst, s[p:p+n]...), p+n; p == len(s) {
				break
			}
		}
		var next int
		if w.row, next = w.cutRow(w.row, s, p+format.Padding(s[p:]), atEnd); next < 0 {
			break
		}
		switch columns := w.laterHeader(w.row, w.index, w.typed); {
		case columns != nil && w.begun:
			dst = w.follow(dst, preamble{header: w.row, columns: columns})
		case unchanged:
			dst = append(dst, s[p:next]...)
		default:
			dst = w.appendRow(dst, w.row)
		}
		p, w.begun = next, w.begun || !w.row.blank()
	}
	return dst, p, tooLong(s[p:])
}

// follow takes the columns of the rows below a later header, and leaves a blank line in its place.
func (w *rewriter) follow(dst []byte, o preamble) []byte {
	if w.sources, w.unnamed = nil, nil; !w.inOrder(o) {
		w.mapColumns(o)
	}
	if len(w.schema.Columns) == 1 { // where a blank line is a NULL
		return dst
	}
	return append(dst, '\n')
}

func tooLong(record string) error {
	if len(record) > format.MaxRecordBytes {
		return fmt.Errorf("the record is longer than the limit of %d MiB", format.MaxRecordBytes>>20)
	}
	return nil
}

// open writes the table's header on the first line, and blank lines in place of what was above the file's.
func (w *rewriter) open(dst []byte, o preamble) []byte {
	if o.title != "" {
		w.schema.Notef("what is above the header is skipped, from %s on; header => false reads every line", text.Quote(o.title))
	}
	if !w.inOrder(o) {
		w.mapColumns(o)
	}
	if len(w.schema.Columns) == 1 { // where a blank line is a NULL
		o.above = 0
	}
	if o.header != nil {
		quote := string(rune(w.quote))
		for i, c := range w.schema.Columns {
			if i > 0 {
				dst = append(dst, w.delimiter)
			}
			if w.needsQuoting(c.Name) {
				c.Name = quote + strings.ReplaceAll(c.Name, quote, quote+quote) + quote
			}
			dst = append(dst, c.Name...)
		}
		dst = append(dst, '\n')
	}
	return append(dst, bytes.Repeat([]byte{'\n'}, o.above)...)
}

func (w *rewriter) mapColumns(o preamble) {
	w.sources, w.width = slices.Repeat([]int{-1}, len(w.schema.Columns)), len(o.header)
	for place, name := range w.names(o.header) {
		switch c := o.columns[place]; {
		case c >= 0:
			w.sources[c] = place
		case strings.TrimSpace(o.header[place]) == "":
			w.unnamed = append(w.unnamed, place)
		default:
			w.schema.ReportUnknown(name)
		}
	}
	for c, place := range w.sources {
		if place < 0 && !w.schema.IsInferred(c) {
			w.schema.Notef("a header lacks the column %s, which is NULL in that file", column.QuoteName(w.schema.Columns[c].Name))
		}
	}
}

// errorMarker starts an extra last field, in which the rewriter passes the decoder the error for a record that it could not reorder.
const errorMarker = " <- "

func (w *rewriter) appendError(dst []byte, r row) []byte {
	if len(r)+1 == len(w.sources) { // one more field, or the decoder would find the right number
		dst = append(dst, w.delimiter)
	}
	if len(r) == w.width {
		return append(dst, errorMarker+"a value has no name in the header\n"...)
	}
	return fmt.Appendf(dst, "%sexpected %d fields but found %d\n", errorMarker, w.width, len(r))
}

func (w *rewriter) appendRow(dst []byte, r row) []byte {
	fits := len(r) == w.width && !slices.ContainsFunc(w.unnamed, func(place int) bool { return strings.TrimSpace(r[place]) != "" })
	switch {
	case r.blank() && len(w.schema.Columns) == 1 && w.width > 1:
		return dst
	case w.sources != nil && fits:
		for _, place := range w.sources {
			if place >= 0 {
				dst = append(dst, r[place]...)
			} else {
				dst = append(dst, w.null...)
			}
			dst = append(dst, w.delimiter)
		}
	default:
		for _, field := range r {
			dst = append(append(dst, field...), w.delimiter)
		}
		if w.sources != nil && r.filled() > 0 {
			dst = w.appendError(dst, r)
		}
	}
	dst[len(dst)-1] = '\n'
	return dst
}
