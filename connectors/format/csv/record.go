package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// cell is the text of one field.
type cell struct {
	text   string
	quoted bool
}

// put stores a cell in a row of its field, or says why it does not fit.
func (d *decoder) put(f *field, row int, c cell) error {
	if c.text == d.null && !c.quoted || f.kind != column.String && f.kind != column.Bytes && strings.TrimSpace(c.text) == "" {
		f.vector.SetNull(row)
		return nil
	}
	err := f.parse(f.vector, row, c.text)
	if err != nil && d.ignoreErrors {
		f.vector.SetNull(row)
		return nil
	}
	return err
}

// readRecord reads any one record, which may be a header or bad, and returns the offset of the next.
func (d *decoder) readRecord(p int) (int, error) {
	p += format.Padding(d.segment.Text(p, d.segment.Len))
	next, cause := d.split(p)
	offset := d.segment.Offset + p
	if cause == nil && d.isPadding() {
		return next, nil
	}
	if d.atHeader {
		d.atHeader = false
		if d.header || cause == nil && d.matchesNames() {
			return next, nil
		}
	} else if columns := d.headerAt(p, next); columns != nil {
		return next, d.passHeader(offset, columns)
	}
	if !d.segment.IsUTF8(p, next) {
		cause = format.ErrNotUTF8
	}
	if cause == nil {
		cause = d.putCells(d.segment.Text(p, next))
	}
	if cause != nil {
		return next, d.rows.Reject(offset, cause)
	}
	return next, d.rows.Add(offset)
}

// headerAt is laterHeader for the record between two offsets, which has been split.
func (d *decoder) headerAt(p, next int) []int {
	if !d.mayBeNoData(d.cells[0].text) {
		return nil
	}
	r, _ := d.cutRow(nil, d.segment.Text(p, next), 0, true)
	return d.laterHeader(r, d.settings.index, d.typed)
}

// passHeader skips a later header if it changes nothing. If it keeps the width, the rows below it would pass for good ones.
func (d *decoder) passHeader(offset int, columns []int) error {
	switch {
	case d.inOrder(preamble{columns: columns}):
		return nil
	case d.schema.Transport == format.Senders:
		return d.rows.Reject(offset, errors.New("this header has other columns than the table, or another order, and all senders must agree"))
	case len(columns) == len(d.fields) || d.ragged:
		return d.rows.Fail(offset, errHeaderChanges)
	}
	return d.rows.Reject(offset, errHeaderChanges)
}

// split fills cells from the record at p, and returns the offset of the next.
func (d *decoder) split(p int) (_ int, cause error) {
	w := &d.segment
	d.cells = d.cells[:0]
	for {
		c, end := cell{quoted: w.At(p) == d.quote && d.quoting}, p
		if c.quoted {
			if c.text, end = d.readQuoted(p); end == p && cause == nil {
				cause = fmt.Errorf("field %d opens a quote that does not close at its end; inside quotes, write a quote as %c%[2]c", len(d.cells)+1, d.quote)
				if w.Len-p > maxQuotedBytes {
					cause = fmt.Errorf("%w, and keep a field within the limit of %d MiB", cause, maxQuotedBytes>>20)
				}
			}
		}
		if end == p {
			for !d.separates(w.At(end)) {
				end++
			}
			c.text = w.Text(p, end)
			if w.At(end) == '\n' {
				c.text = strings.TrimSuffix(c.text, "\r")
			}
		}
		d.cells = append(d.cells, c)
		p = end + 1
		if w.At(end) == '\n' {
			return p, cause
		}
	}
}

// readQuoted returns a quoted field's text and the offset of the separator after it, or else p.
func (d *decoder) readQuoted(p int) (string, int) {
	w := &d.segment
	end, how := d.closeQuote(w.Text(0, w.Len), p)
	if how != closed {
		return "", p
	}
	return d.unquote(w.Text(p, end), &d.rows.Arena), end
}

// isPadding reports whether the record has no value and is to be skipped, rather than read as a row of NULLs.
func (d *decoder) isPadding() bool {
	if slices.ContainsFunc(d.cells, func(c cell) bool { return c.quoted || strings.TrimSpace(c.text) != "" }) {
		return false
	} else if len(d.cells) != len(d.fields) {
		if len(d.cells) > 1 && !d.atHeader {
			d.schema.Notef("rows with no value, and with too many or too few delimiters, are skipped")
		}
		return true
	}
	if d.skipEmpty && !d.atHeader {
		d.schema.Notef("rows of bare delimiters are skipped; skip_empty_rows => false reads them as NULLs")
	}
	return d.skipEmpty && !d.atHeader
}

func (d *decoder) matchesNames() bool {
	names := xslices.Map(d.cells, func(c cell) string { return c.text })
	spell := func(name string, declared column.Field) bool { return strings.EqualFold(name, declared.Name) }
	written := func(name string) bool { return name != "" }
	return slices.EqualFunc(names, d.schema.Columns, spell) ||
		slices.ContainsFunc(names, written) && slices.EqualFunc(uniqueNames(names), d.schema.Columns, spell)
}

func (d *decoder) putCells(record string) error {
	if len(d.cells) != len(d.fields) {
		if fault, ok := strings.CutPrefix(d.cells[len(d.cells)-1].text, errorMarker); ok {
			return errors.New(strings.Clone(fault))
		} else if d.ragged && d.mayLack(len(d.cells)) && !strings.Contains(record, errorMarker) {
			d.fitCells()
			return d.putCells(record)
		}
		return fmt.Errorf("expected %d fields but found %d%s", len(d.fields), len(d.cells), d.suggestDelimiter(record))
	}
	for i, c := range d.cells {
		if f := &d.fields[i]; f.vector != nil {
			if err := d.put(f, d.rows.Len, c); err != nil {
				return d.schema.BadText(i, c.text, err)
			}
		}
	}
	return nil
}

// fitCells gives a ragged record a cell for each column.
func (d *decoder) fitCells() {
	if len(d.cells) > len(d.fields) {
		d.schema.Notef("fields after the first %d were not in the sample, and are left out; _raw has them", len(d.fields))
	}
	for len(d.cells) < len(d.fields) {
		d.cells = append(d.cells, cell{text: d.null})
	}
	d.cells = d.cells[:len(d.fields)]
}

// suggestDelimiter names another delimiter that would give a record the right number of fields.
func (d *decoder) suggestDelimiter(record string) string {
	for _, other := range []string{";", "\t", "|", ","} {
		if other[0] != d.delimiter && len(d.fields) > 1 && strings.Count(record, other) == len(d.fields)-1 {
			spelled := strings.ReplaceAll(other, "\t", `\t`)
			return fmt.Sprintf("; if the delimiter is '%s', set 'csv.field-delimiter' = '%[1]s'", spelled)
		}
	}
	return ""
}
